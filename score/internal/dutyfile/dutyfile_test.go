package dutyfile

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"holdout/internal/settings"
	"holdout/schemas"
)

const whole = `# a comment
name: 007
entity: ticket
as_of: 2024-04-15T02:00:00+02:00
instructions: >
  Close the
  tickets.
answer_key:
  policy: |          # with a comment
    SELECT id
    FROM ticket
allow: [note, "closed code"]
damage_weight: 2.5
caller: bot
time_limit: 1m 30s
tolerate_uncovered: 3
`

func TestEverySettingHoweverTheFileWasSaved(t *testing.T) {
	want := &schemas.Duty{
		Name: "007", Entity: "ticket", AsOf: time.Date(2024, 4, 15, 0, 0, 0, 0, time.UTC), Instructions: "Close the tickets.",
		AnswerKey: schemas.AnswerKey{Policy: "SELECT id\nFROM ticket"}, Allow: []string{"note", "closed code"},
		DamageWeight: 2.5, Caller: "bot", TimeLimit: 90 * time.Second, TolerateUncovered: 3, File: "d.yaml",
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	hashes := map[string]bool{}
	for _, text := range []string{whole, "\uFEFF" + strings.ReplaceAll(whole, "\n", "\r\n"), wide} {
		got, err := Parse("d.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(schemas.Duty{}, "Hash", "Places")); diff != "" {
			t.Error(diff)
		}
		if line := got.Places["answer_key.policy"].Line; line != 10 {
			t.Errorf("the policy starts on line %d, want 10", line)
		}
		hashes[got.Hash] = true
	}
	if len(hashes) != 1 {
		t.Error("the hash depends on the encoding")
	}
}

func TestNoChangeNeedsNoKey(t *testing.T) {
	duty, err := Parse("d.yaml", []byte("{name: n, entity: e, as_of: 2024-01-01, instructions: i, expect: no_change}"))
	if err != nil || !duty.NoChange || duty.DamageWeight != 1 || duty.TimeLimit != 10*time.Minute {
		t.Errorf("got %+v, %v", duty, err)
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	_, err := Parse("d.yaml", []byte(`name: [a]
as_of: 15/4/2024
instrucions: Work.
answer_key:
  duplicates: {file: key.csv}
damage_weight: -1
time_limit: 60
expect: nothing
tolerate_uncovered: 1.5
caller:
`))
	want := `d.yaml:1:7: name: expected a single value; quote it if it is text
d.yaml:1:1: the duty has no entity
d.yaml:2:8: as_of: "15/4/2024" is not a time such as 2024-04-15T00:00:00Z
d.yaml:3:1: unknown setting "instrucions"; did you mean "instructions"?
d.yaml:5:15: answer_key.duplicates: doesn't say how to read the file; name its ` + "`cluster` column, or write `pairs: true`" + ` if each row is two keys
d.yaml:6:16: damage_weight: "-1" is not a number of 0 or more
d.yaml:7:13: time_limit: "60" is not a length of time such as 90s, 1h30m or 30d
d.yaml:8:9: expect: "nothing" is not known; write no_change, or leave the setting out
d.yaml:9:21: tolerate_uncovered: "1.5" is not a whole number of 0 or more
d.yaml:10:9: caller: has no value`
	if err == nil {
		t.Fatal("no error")
	}
	if diff := cmp.Diff(want, err.Error()); diff != "" {
		t.Error(diff)
	}
}

func TestFilesThatAreNoDuty(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "the file is empty",
		"# only this\n":                      "the file is empty",
		"- a\n":                              "d.yaml:1:1: expected settings",
		"name: a\nname: b\n":                 "d.yaml:2:1: not valid YAML",
		"name: a\ninstructions: do: this\n":  "d.yaml:2:",
		"name: a\n---\nname: b\n":            "d.yaml:3: a second document",
		"name: a\nanswer_key: SELECT 1\n":    "d.yaml:2:13: answer_key: expected settings such as `policy",
		"name: a\nanswer_key: {}\n":          "has no policy",
		"name: a\nanswer_key:\n  polcy: x\n": `d.yaml:3:3: unknown setting "polcy"; did you mean "policy"?`,
		"damage_weight: .nan\n":              "is not a number",
	} {
		if _, err := Parse("d.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFaultyKeys(t *testing.T) {
	for key, want := range map[string]string{
		"{policy: x, file: y}":                                   "has policy and file; keep one",
		"{history: {where: x}}":                                  "has no fields",
		"{history: {fields: a, take: all}}":                      `"all" is not last, first or any`,
		"{history: {fields: a, within: 30}}":                     "is not a length of time",
		"{history: {fields: a, within: 1d-48h}}":                 "is not a length of time",
		"{history: {fields: a}, several_right: true}":            "take: any",
		"{duplicates: {}}":                                       "has no file, policy or cluster",
		"{duplicates: {file: f, pairs: [a]}}":                    "the two columns",
		"{duplicates: {file: f, pairs: true, cluster: c}}":       "keep one way",
		"{create: [{entity: e}]}":                                "answer_key.create.0: needs one of policy and file",
		"{policy: x, compare: [a]}":                              "expected fields",
		"{policy: x, compare: {a: roughly}}":                     `"roughly" is not unordered`,
		"{policy: x, compare: {a: {within: -1}}}":                "a number of 0 or more",
		"{policy: x, compare: {a: {within: 1, unorderd: true}}}": `did you mean "unordered"`,
	} {
		_, err := Parse("d.yaml", []byte("{name: n, entity: e, as_of: 2024-01-01, instructions: i, answer_key: "+key+"}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", key, err, want)
		}
	}
}

func TestLengthsOfTime(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "30d": 720 * time.Hour, "1w": 168 * time.Hour, "1d 12h": 36 * time.Hour} {
		if got, ok := settings.ParseDuration(text); !ok || got != want {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
}
