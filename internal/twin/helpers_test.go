package twin_test

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"holdout/internal/modelfile"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

// TestMain seeds the property tests, unless -rapid.seed does.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the flag is rapid's own
	os.Exit(m.Run())
}

var noon = time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)

func parse(text string) value.V {
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		panic(fmt.Sprint(text, err))
	}
	return v
}

// readModel gives a model with no operations the standard API.
func readModel(t rapid.TB, text string) *schemas.Model {
	t.Helper()
	text += "learned: {through: {time: 0, rank: 0, source: 0, position: 0}, sources: 0, events: 0, held_out: 0}\n"
	if !strings.Contains(text, "operations:") {
		text += "operations: []\n"
	}
	file, err := modelfile.Parse("model.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	model, err := file.Model()
	if err != nil {
		t.Fatal(err)
	}
	if len(model.Operations) == 0 {
		for i := range model.Entities {
			model.Operations = append(model.Operations, twin.StandardOperations(&model.Entities[i])...)
		}
	}
	return model
}

// system is a program with a base as of noon.
type system struct {
	*twin.Program
	base *twin.Base
}

// newSystem takes a history with a version on each line: the entity, the hour, and the record. A - before
// the record deletes it.
func newSystem(t rapid.TB, modelText, history string) system {
	t.Helper()
	model := readModel(t, modelText)
	program, err := twin.Compile(model)
	if err != nil {
		t.Fatal(err)
	}
	var tables []*table.Table
	for _, e := range model.Entities {
		b := table.NewBuilder(e.Name, e.Key)
		for line := range strings.Lines(history) {
			if rest, ok := strings.CutPrefix(line, e.Name+" "); ok {
				b.Add(version(e.Key, rest))
			}
		}
		tables = append(tables, b.Finish())
	}
	return system{program, program.Base(tables, schemas.Through(noon))}
}

func version(key []string, line string) table.Version {
	hour, record, _ := strings.Cut(line, " ")
	hours, _ := strconv.Atoi(hour)
	record, deleted := strings.CutPrefix(record, "-")
	v := table.Version{Fields: parse(record), Order: schemas.Order{Time: noon.Add(time.Duration(hours-12) * time.Hour).UnixMicro()}}
	if v.Key = v.Fields.Get(key[0]); len(key) > 1 {
		v.Key = value.List(v.Key, v.Fields.Get(key[1]))
	}
	if deleted {
		v.Op = schemas.RowDelete
	}
	return v
}

func (s system) fresh() *twin.Copy { return s.NewCopy(s.base, 1) }

// request reads "METHOD /path?query body".
func request(line string) *schemas.Request {
	method, rest, _ := strings.Cut(line, " ")
	target, body, _ := strings.Cut(rest, " ")
	path, query, _ := strings.Cut(target, "?")
	r := &schemas.Request{Method: method, Origin: "http://copy.test", Path: path, Credentials: []string{"redacted-ann"}}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		pair, _ = url.QueryUnescape(pair)
		name, v, _ := strings.Cut(pair, "=")
		r.Query = append(r.Query, schemas.Pair{Name: name, Value: v})
	}
	var err error
	if r.Body, err = value.ParseJSON([]byte(body)); err != nil && body != "" {
		r.Body = value.Text(body)
	}
	return r
}

func do(c *twin.Copy, line string) twin.Result { return c.Do(request(line), noon) }

func changes(c *twin.Copy) string { return fmt.Sprint(c.Changes()) }

// play runs lines of the form "request → status parts", where the answer must hold each of the parts
// between "…". A call that fails must change nothing.
func play(t *testing.T, c *twin.Copy, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		call, want, _ := strings.Cut(strings.TrimSpace(line), " → ")
		before := changes(c)
		result := do(c, call)
		status, parts, _ := strings.Cut(want, " ")
		right := strconv.Itoa(result.Response.Status) == status && (status != "501" || result.Uncovered != "")
		for part := range strings.SplitSeq(parts, "…") {
			right = right && strings.Contains(result.Response.Body.String(), part)
		}
		if !right {
			t.Errorf("%s\n got %d %s\nwant %s", call, result.Response.Status, result.Response.Body, want)
		}
		if result.Response.Status >= 400 && (changes(c) != before || len(result.Changes) > 0) {
			t.Errorf("%s failed, and left %s", call, changes(c))
		}
	}
}

func playAll(t *testing.T, s system, scripts map[string]string) {
	t.Helper()
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) { play(t, s.fresh(), script) })
	}
}
