package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"holdout/internal/testenv"
)

func inExamples(parts ...string) string {
	return filepath.Join(append([]string{"..", "..", "examples"}, parts...)...)
}

var checkedCount = regexp.MustCompile(`(\d+) of 1000 answers matched`)

// checkCopy has an outside client build the copy in this workspace, and gives how many held-out answers match for it.
func (b binary) checkCopy(t *testing.T, name, recording string, flags ...string) int {
	t.Helper()
	needsTool(t, "python3", "python3", "--version")
	args := append([]string{testenv.Shared(t, "tools", "check-copy"), recording, "--show", "5", "--holdout", "testdata/in-workspace.sh"}, flags...)
	client := exec.Command("python3", args...)
	client.Env = append(os.Environ(), "WORKSPACE="+b.dir)
	out, err := client.CombinedOutput()
	count := checkedCount.FindSubmatch(out)
	if err != nil || count == nil {
		t.Fatalf("check-copy: %v\n%s", err, out)
	}
	keepRecord(t, "outside-"+name, `{"total":1000,"matched":`+string(count[1])+"}")
	n, _ := strconv.Atoi(string(count[1]))
	return n
}

func TestRealServersFromOutside(t *testing.T) {
	for _, c := range []struct {
		name                string
		unaided, overridden int
	}{{"redmine", 968, 997}, {"gitea", 981, 991}} {
		t.Run(c.name+" unaided", func(t *testing.T) {
			recording := testenv.Shared(t, "traffic", c.name)
			t.Parallel()
			b := binary{t.TempDir()}
			outside := b.checkCopy(t, c.name, recording)
			report := b.keepReplay(t, c.name, filepath.Join(recording, "heldout.har.gz"))
			if outside < c.unaided || report.Total != 1000 || math.Abs(float64(report.Matched-outside)) > 10 {
				t.Errorf("of 1000, %d match from outside (floor %d), and replay says %d of %d", outside, c.unaided, report.Matched, report.Total)
			}
			wantNoSecrets(t, b, recording)
			if c.name == "redmine" { // whose copy guesses keys that later answers correct
				b.watchAgrees(t, recording, report.Calls.Resynchronised)
			}
		})
		t.Run(c.name+" with overrides", func(t *testing.T) {
			recording := testenv.Shared(t, "traffic", c.name)
			t.Parallel()
			if outside := (binary{t.TempDir()}).checkCopy(t, c.name+"-overrides", recording, "--overrides", inExamples(c.name, "overrides.yaml")); outside < c.overridden {
				t.Errorf("%d of 1000 match; the floor is %d", outside, c.overridden)
			}
		})
	}
}

var recordedSecret = regexp.MustCompile(`\b[0-9a-f]{40}\b|Redmine=[\w%-]{40}`)

// wantNoSecrets searches what infer and replay stored. The tables and the model are plain bytes, and the
// warehouse is read through SQL; pipelines' tests decode the log.
func wantNoSecrets(t *testing.T, b binary, recording string) {
	t.Helper()
	stored := []byte(b.csv(t, "select * from fidelity"))
	err := filepath.WalkDir(b.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path) //nolint:gosec // the test's own folder
		stored = append(stored, data...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	secrets := map[string]bool{}
	for _, name := range []string{"history.har.gz", "heldout.har.gz"} {
		packed, _ := os.ReadFile(filepath.Join(recording, name))
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			t.Fatal(err)
		}
		har, _ := io.ReadAll(reader)
		for _, secret := range recordedSecret.FindAll(har, 400) {
			secrets[string(secret[len(secret)-40:])] = true
		}
	}
	if len(secrets) < 4 {
		t.Fatalf("only %d secrets were found to look for", len(secrets))
	}
	for secret := range secrets {
		if bytes.Contains(stored, []byte(secret)) {
			t.Errorf("the workspace holds the secret %.6s…", secret)
		}
	}
}
