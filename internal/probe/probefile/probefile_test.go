package probefile_test

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/probefile"
	"holdout/schemas"
)

const (
	example = "../../../examples/probes/probes.yaml"
	target  = "targets:\n  a: {kind: json, url: 'http://a.test', body: {m: '{{prompt}}'}, answer: $.r}\n"
)

func TestTheExampleReadsAlikeFromWindows(t *testing.T) {
	data, _ := os.ReadFile(example)
	suite, err := probefile.Parse("p", data)
	if err != nil || len(suite.Probes) != 4 || len(suite.Probes[0].Checks[0]) != 3 || len(suite.Probes[1].Question.Prompts) != 2 || suite.Origins[1].Region != "asia" {
		t.Fatalf("%+v, %v", suite, err)
	}
	saved, err := probefile.Parse("p", []byte("\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")))
	if err != nil || !reflect.DeepEqual(suite, saved) {
		t.Errorf("%+v, %v", saved, err)
	}
}

func TestLimitsAndAliases(t *testing.T) {
	suite, err := probefile.Parse("p", []byte(target+`limits: {time: 5s, size: 2KiB}
probes:
  - {name: p, ask: q, checks: &rules [{says: 007}], limits: {time: 9s}}
  - {name: q, ask: q, checks: *rules}
`))
	if err != nil {
		t.Fatal(err)
	}
	first, second := suite.Probes[0], suite.Probes[1]
	if first.Question.Limits != (probe.Limits{Time: 9 * time.Second, Silence: time.Minute, Bytes: 2048}) || second.Question.Limits.Time != 5*time.Second || second.Checks[0][0].Value.String() != "007" {
		t.Errorf("%+v", suite.Probes)
	}
}

func TestProblems(t *testing.T) {
	one := func(settings string) string { return target + "probes:\n  - {name: p, " + settings + "}\n" }
	for want, text := range map[string]string{
		"the file is empty":                "# nothing\n",
		"p:1:1: probes is missing":         target,
		"not valid YAML":                   "probes: [",
		`p:4:23: unknown setting "chekcs"`: one("ask: q, chekcs: []"),
		"has no checks":                    one("ask: q, checks: []"),
		"tests nothing":                    one("ask: q, checks: [{says: []}]"),
		"needs some text":                  one("ask: q, checks: [{never_says: '**'}]"),
		"matches any answer":               one("ask: q, checks: [{matches: 'a|'}]"),
		"missing closing )":                one("ask: q, checks: [{says: a, in: '('}]"),
		"is not a number":                  one("ask: q, checks: [{number: $5}]"),
		"is not a date":                    one("ask: q, checks: [{date: 2026-02-30}]"),
		"go with a test of numbers":        one("ask: q, checks: [{says: a, unit: $}]"),
		"is not a path":                    one("ask: q, checks: [{json: '$.a[*]', equals: 1}]"),
		"neither ask nor conversation":     one("checks: [{says: a}]"),
		`there is no target "b"`:           one("target: b, ask: q, checks: [{says: a}]"),
		"can't be asked":                   one("url: 'http://a.test', ask: q"),
		"no other probe of a URL":          one("ask: q, checks: [{says: a}], depends_on: x"),
		"last turn":                        one("conversation: [{ask: a, checks: [{status: 404}]}, {ask: b}]"),
		"up to 4MiB":                       one("url: 'http://a.test', limits: {size: 5MiB}"),
		"Authorization spells out":         one("url: 'http://a.test', headers: {authorization: Bearer abcdefgh}"),
		"query spells out":                 one("url: 'http://a.test/?api_key=abcdefgh'"),
		"holds a login":                    one("url: 'http://ann:abcdefgh@a.test'"),
		"only in its path or query":        one("url: 'http://${HOST}/'"),
		"would not be sent":                strings.Replace(one("ask: q, checks: [{says: a}]"), "{{prompt}}", "hello", 1),
		"{{promt}} is not known":           strings.Replace(one("ask: q, checks: [{says: a}]"), "prompt", "promt", 1),
		"another probe is named":           one("url: 'http://a.test'") + "  - {name: p, url: 'http://b.test'}",
		"a proxy is written like":          one("url: 'http://a.test'") + "origins: {x: {proxy: 'ftp://ann:abcdefgh@a.test'}}",
		"is not a share above 0":           one("url: 'http://a.test'") + "min: 0",
		"p:5:11: ":                         one("url: 'http://a.test'") + "schedule: often",
		`"../x" is not a name`:             target + "probes: [{name: ../x, url: 'http://a.test'}]",
	} {
		_, err := probefile.Parse("p", []byte(text))
		if _, ok := errors.AsType[*schemas.InputError](err); !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "abcdefgh") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := probefile.Parse("p", []byte(one("ask: q, chekcs: []")+"repeats: 0\nmin: 2")); err == nil || strings.Count(err.Error(), "\n") != 2 {
		t.Errorf("want three problems at once, got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	data, _ := os.ReadFile(example)
	f.Add(data)
	f.Add([]byte(target + "probes: [{name: p, ask: &a q, checks: {says: *a}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		suite, err := probefile.Parse("p", data)
		if _, explained := errors.AsType[*schemas.InputError](err); !explained && (err != nil || len(suite.Probes) == 0) {
			t.Errorf("%+v, %v", suite, err)
		}
	})
}
