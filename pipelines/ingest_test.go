package pipelines_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"holdout/ingest"
	"holdout/internal/site"
	"holdout/internal/testenv"
	"holdout/internal/testenv/proving"
	"holdout/pipelines"
	"holdout/schemas"
)

// recordedSecrets finds a recording's credentials where its README says they are, and gives the start of each.
func recordedSecrets(t *testing.T, path string) map[string]bool {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := io.ReadAll(unpacked)
	secrets := map[string]bool{}
	for _, before := range []string{`API-Key","value":"`, `"value":"token `, `Set-Cookie","value":"\w+=`, `api_key\\":\\"`} {
		pattern := strings.NewReplacer(`","`, `", ?"`, `":"`, `": ?"`).Replace(before) + `(\w{24})`
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(data, -1) {
			secrets[string(match[1])] = true
		}
	}
	return secrets
}

func TestNoCredentialOfTheRecordingsIsStored(t *testing.T) {
	for system, atLeast := range map[string]int{"redmine": 1000, "gitea": 4} {
		t.Run(system, func(t *testing.T) {
			dir, env := testenv.Shared(t, "traffic", system), pipelines.Env{Dir: t.TempDir()}
			exports, _ := filepath.Glob(filepath.Join(dir, "export", "*.jsonl"))
			history := filepath.Join(dir, "history.har.gz")
			reports, exportErr := env.Ingest(t.Context(), exports, ingest.Options{As: schemas.SourceExport, At: new(time.Unix(1e9, 0))})
			_, historyErr := env.Ingest(t.Context(), []string{history}, ingest.Options{})
			if err := errors.Join(exportErr, historyErr); err != nil {
				t.Fatal(err)
			}
			for _, report := range reports {
				if fmt.Sprint(report.Key) != "[id]" {
					t.Errorf("%s has the key %v", report.File, report.Key)
				}
			}
			secrets := recordedSecrets(t, history)
			text, calls := proving.StoredText(t, site.Env{Dir: env.Dir})
			for at := range len(text) - 24 {
				if secrets[text[at:at+24]] {
					t.Fatalf("stored: %s", text[max(0, at-60):at+24])
				}
			}
			callers := map[string]bool{}
			for _, call := range calls {
				callers[fmt.Sprint(call.Request.Credentials)] = true
				// Nothing else may be touched: the one credential in these bodies is api_key.
				if body := call.Response.Body.String(); strings.Count(body, schemas.SecretPrefix) != strings.Count(body, `"api_key"`) {
					t.Fatalf("%s: %s", call.Request.Path, body)
				}
			}
			if len(secrets) < atLeast || len(calls) != 3000 || len(callers) != 5 {
				t.Errorf("%d secrets, %d calls, %d callers (four and nobody)", len(secrets), len(calls), len(callers))
			}
		})
	}
}
