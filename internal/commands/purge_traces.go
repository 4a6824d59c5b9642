package commands

import (
	"bytes"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/alert"
	"holdout/internal/purged"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	blotted = "[purged]"
	// No file of text that Holdout keeps comes near maxSearched bytes.
	maxSearched = 256 << 20
)

// traces finds purged records in free text.
type traces struct {
	entity string
	keys   []string
	// texts name a record wherever they stand, in each of their spellings. word is any key, as a word.
	texts []string
	word  *regexp.Regexp
}

func newTraces(entity string, keys []string, records map[string]*purged.Record) *traces {
	t := &traces{entity: entity, keys: slices.Clone(keys)}
	var quoted []string
	for _, key := range keys {
		var texts []string
		if quoted = append(quoted, regexp.QuoteMeta(key)); purged.Distinctive(key) {
			texts = []string{key}
		}
		if record := records[key]; record != nil {
			t.keys, texts = append(t.keys, record.Key.String()), slices.Concat(texts, record.Own, record.Shared)
		}
		for _, text := range texts {
			if inJSON := value.Text(text).AppendJSON(nil); len(text) >= purged.Telling {
				t.texts = append(t.texts, text, string(inJSON[1:len(inJSON)-1]), url.PathEscape(text), url.QueryEscape(text))
			}
		}
	}
	t.texts = slices.Compact(slices.Sorted(slices.Values(t.texts)))
	t.word = regexp.MustCompile(`(?:^|[^\pL\pN])(?:` + strings.Join(quoted, "|") + `)(?:$|[^\pL\pN])`)
	return t
}

// in doesn't find "Caller 24" in "Caller 2403".
func (t *traces) in(text string) bool {
	isDigit := func(s string, i int) bool { return i < len(s) && s[i] >= '0' && s[i] <= '9' }
	for _, trace := range t.texts {
		for rest := text; len(rest) >= len(trace); {
			_, after, found := strings.Cut(rest, trace)
			if found && (!isDigit(trace, len(trace)-1) || !isDigit(after, 0)) {
				return true
			}
			rest = after
		}
	}
	return false
}

// inFreeText also takes a bare key for the record, as the warehouse does.
func (t *traces) inFreeText(text string) bool { return t.in(text) || t.word.MatchString(text) }

func (t *traces) inValue(v value.V) (found bool) {
	purged.Texts(v, "", func(_, text string) { found = found || t.in(text) })
	return found
}

func (t *traces) inCall(call *schemas.Call) bool {
	pairs := slices.Concat(call.Request.Query, call.Request.Headers, call.Response.Headers)
	return t.in(call.Request.Path) || t.inValue(call.Request.Body) || t.inValue(call.Response.Body) ||
		slices.ContainsFunc(pairs, func(pair schemas.Pair) bool { return t.in(pair.Value) })
}

// blot takes the records out of the workspace's small stores, and gives the paths of those that changed.
func (t *traces) blot(ctx context.Context, w *workspace.Workspace) (edited []string, err error) {
	rounds, err := t.dropRounds(w)
	if err != nil {
		return nil, err
	}
	edited = append([]string{}, rounds...)
	boxes, _ := os.ReadDir(w.Path("alerts")) // a missing folder has none
	for _, folder := range boxes {
		box := alert.Box{Dir: w.Path("alerts", folder.Name())}
		changed, err := box.Redact(ctx, t.blotLine, func(r alert.Record) bool { return r.Entity == t.entity && slices.Contains(t.keys, r.Key) })
		if err != nil {
			return nil, err
		}
		if changed {
			edited = append(edited, box.Dir)
		}
	}
	for _, store := range []struct {
		path string
		edit func([]byte) []byte
	}{{w.Path(blockedFile), t.dropLines}, {w.Path(site.DeadLettersFile), t.dropLines}, {w.Path(watchDir, watchState), t.blotJSON}} {
		data, err := workspace.ReadIfThere(store.path)
		if err != nil {
			return nil, err
		}
		if kept := store.edit(data); !bytes.Equal(kept, data) {
			if err := workspace.WriteBytes(store.path, kept); err != nil {
				return nil, err
			}
			edited = append(edited, store.path)
		}
	}
	return edited, nil
}

// blotLine takes a plain key for the record's only beside the entity's name, or it would take every count too.
func (t *traces) blotLine(line string) string {
	if t.in(line) || strings.Contains(line, t.entity) && t.word.MatchString(line) {
		return blotted
	}
	return line
}

// dropLines drops the dead letters and blocked writes that quote a record.
func (t *traces) dropLines(data []byte) (kept []byte) {
	for line := range bytes.Lines(data) {
		v, _ := value.ParseJSON(line)
		hasKey := func(name string) bool { return t.word.MatchString(v.Get(name).String()) }
		if !t.in(string(line)) && !t.inValue(v) && !slices.ContainsFunc([]string{"path", "query", "body"}, hasKey) {
			kept = append(kept, line...)
		}
	}
	return kept
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (t *traces) blotJSON(data []byte) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		if v, err := value.ParseJSON(quoted); err == nil && t.blotLine(v.String()) != v.String() {
			return []byte(`"` + blotted + `"`)
		}
		return quoted
	})
}

// filesIn lists the files that still name a record, but for the encoded stores, which are searched decoded.
func (t *traces) filesIn(dir string) (paths []string, err error) {
	paths = []string{}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || slices.Contains([]string{".bin", ".arrow", ".parquet", ".duckdb"}, filepath.Ext(path)) {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Size() > maxSearched {
			return nil
		}
		data, err := workspace.ReadIfThere(path)
		if t.in(string(data)) {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}
