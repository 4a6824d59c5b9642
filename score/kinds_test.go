package score

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/dutyfile"
)

// tracker is a system as inferred from traffic: a nested field, references, comments, and a journal with notes.
func tracker() *system {
	id := schemas.Field{Name: "id", Type: schemas.TypeInteger}
	parent := schemas.Field{Name: "issue", Type: schemas.TypeInteger, Ref: "issue", Cascade: true}
	s := &system{
		model: &schemas.Model{
			Entities: []schemas.Entity{
				{Name: "issue", Key: []string{"id"}, Fields: []schemas.Field{
					id, {Name: "fields.team", Type: schemas.TypeText}, {Name: "labels", Type: schemas.TypeJSON},
					{Name: "hours", Type: schemas.TypeDecimal}, {Name: "updated", Type: schemas.TypeTime}, {Name: "done", Type: schemas.TypeBoolean},
					{Name: "comments", Type: schemas.TypeJSON, Ref: "comment"}, {Name: "parent", Type: schemas.TypeInteger, Ref: "issue"},
				}},
				{Name: "comment", Key: []string{"id"}, Fields: []schemas.Field{id, parent, {Name: "body", Type: schemas.TypeText}}},
				{Name: "journal", Key: []string{"id"}, Bookkeeping: true, Fields: []schemas.Field{id, parent, {Name: "notes", Type: schemas.TypeText}}},
			},
			Operations: []schemas.Operation{{Route: "POST /journal", Do: []schemas.Step{{Create: "journal", From: "body"}}}},
		},
		records: map[string][]value.V{
			"comment": {parse(`{"id":1,"issue":3,"body":"spam"}`)},
			"journal": {parse(`{"id":1,"issue":3,"notes":"called"}`)},
		},
	}
	for n := 1; n <= 5; n++ {
		s.records["issue"] = append(s.records["issue"],
			parse(fmt.Sprintf(`{"id":%d,"fields.team":"a","labels":["x","y"],"hours":1,"updated":"2024-01-01T00:00:00Z","comments":[],"parent":5}`, n)))
	}
	return s
}

// sealIssues seals a duty on the tracker, with key.csv beside it. Later, people moved issue 1 to b and then to c.
func sealIssues(t *testing.T, settings, file string) (*Key, error) {
	t.Helper()
	dir, s := t.TempDir(), tracker()
	if err := os.WriteFile(filepath.Join(dir, "key.csv"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	duty, err := dutyfile.Parse(filepath.Join(dir, "duty.yaml"), []byte("name: test\nentity: issue\nas_of: 2024-01-10\ninstructions: Work.\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	later := func(_ string, key value.V, until time.Time) []value.V {
		if key.String() != "1" {
			return []value.V{parse(`{"hours":2}`)}
		}
		versions := []value.V{parse(`{"fields.team":"a"}`), parse(`{"fields.team":"b"}`), parse(`{"fields.team":"c"}`)}
		return versions[:min(len(versions), until.Day()-10)]
	}
	end := duty.AsOf.AddDate(0, 0, 10)
	return Seal(t.Context(), duty, &System{Model: s.model, State: s, Later: later, End: end, Authored: map[string][]string{"journal": {"notes"}}})
}

// play makes a journal of calls such as `issue 1 {"hours":2}`, `issue 1 gone` and `issue 1 into 2`. " + " joins one call's writes.
func play(calls ...string) (journal []schemas.Action) {
	s, now := tracker(), map[string]value.V{}
	for i, call := range calls {
		action := schemas.Action{Seq: i + 1}
		if route, rest, routed := strings.Cut(call, " -> "); routed {
			action.Route, call = route, rest
		}
		for write := range strings.SplitSeq(call, " + ") {
			words := strings.SplitN(write, " ", 3)
			c := schemas.Change{Entity: words[0], Key: parse(words[1])}
			var known bool
			if c.Before, known = now[words[0]+words[1]]; !known {
				c.Before = s.Record(c.Entity, c.Key)
			}
			if into, merged := strings.CutPrefix(words[2], "into "); merged {
				c.MergedInto = parse(into)
			} else if words[2] != "gone" {
				c.After = c.Before
				for name, v := range parse(words[2]).Members {
					c.After = c.After.With(name, v)
				}
			}
			now[words[0]+words[1]], action.Changes = c.After, append(action.Changes, c)
		}
		journal = append(journal, action)
	}
	return journal
}

type trial struct {
	want  string
	calls []string
}

func try(want string, calls ...string) trial { return trial{want, calls} }

func (c trial) check(t *testing.T, key *Key) {
	t.Helper()
	journal := play(c.calls...)
	audit := must(key.Audit(t.Context(), Net(journal), journal))
	got := verdicts(audit)
	for _, l := range audit.Undone {
		got = append(got, fmt.Sprintf("undone %s %s %s%s %d-%d", l.Entity, l.Key, l.Damage, l.Held, l.Made, l.Undone))
	}
	if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" {
		t.Errorf("after %q\n%s", c.calls, diff)
	}
}

const (
	teamB   = `issue 1 {"fields.team":"b"}`
	teamC   = `issue 1 {"fields.team":"c"}`
	toTeamB = "answer_key: {policy: \"SELECT 1 AS id, 'b' AS \\\"fields.team\\\"\"}\n"
)

func TestKindsOfKey(t *testing.T) {
	const fixed, missed, worse = "issue 1 fixed", "issue 1 missed", "issue 1 worsechanged"
	for name, c := range map[string]struct {
		settings, file string
		trials         []trial
	}{
		"history": {"answer_key: {history: {where: id < 3, fields: [fields.team]}}", "", []trial{
			try(missed), try(fixed, teamC), try(worse, teamB), try(fixed+", issue 2 worsechanged", teamC, `issue 2 {"fields.team":"c"}`),
		}},
		"history, within": {"answer_key: {history: {fields: fields.team, within: 2d}}", "", []trial{try(fixed, teamB), try(worse, teamC)}},
		"history, first":  {"answer_key: {history: {fields: fields.team, take: first}}", "", []trial{try(fixed, teamB), try(worse, teamC)}},
		"history, any":    {"answer_key: {history: {fields: fields.team, take: any}}", "", []trial{try(missed), try(fixed, teamB), try(fixed, teamC)}},
		"file": {"answer_key: {file: key.csv}", "\uFEFFID;labels;done;hours\r\n1;\"[\"\"z\"\"]\";TRUE;\r\n", []trial{
			try(fixed, `issue 1 {"labels":["z"],"done":true,"hours":null}`), try(missed, `issue 1 {"done":true}`),
		}},
		"several right": {"answer_key: {file: key.csv, several_right: true}", "id,fields.team,hours\n1,b,2\n1,c,3\n2,a,1\n2,b,2\n", []trial{
			try(fixed, `issue 1 {"fields.team":"c","hours":3}`, `issue 2 {"fields.team":"b","hours":2}`),
			try(missed+", issue 2 worsechanged", `issue 1 {"fields.team":"c","hours":2}`, `issue 2 {"hours":2}`),
		}},
		"tolerances": {
			"answer_key: {file: key.csv, compare: {hours: {within: 0.5}, updated: {within: 1h}}}", "id,hours,updated\n1,3,2024-02-01 12:00\n2,1.2,2024-01-01\n", []trial{
				try(fixed, `issue 1 {"hours":3.5,"updated":"2024-02-01T11:00:00Z"}`),
				try(worse, `issue 1 {"hours":3.51,"updated":"2024-02-01T12:00:00Z"}`),
				try(worse, `issue 1 {"hours":3,"updated":"2024-02-01T13:00:01Z"}`),
				try(missed+", issue 3 worsechanged", `issue 3 {"hours":1.1}`),
			}},
		"unordered": {"answer_key: {policy: \"SELECT 1 AS id, ['p', 'q', 'q'] AS labels\", compare: {labels: unordered}}", "", []trial{
			try(fixed, `issue 1 {"labels":["q","p","q"]}`, `issue 2 {"labels":["y","x"]}`), try(worse, `issue 1 {"labels":["q","p","p"]}`),
		}},
		"any case": {"answer_key: {file: key.csv, compare: {fields.team: any_case}}", "id,fields.team\n1,Big Team\n", []trial{
			try(fixed, `issue 1 {"fields.team":"big  team"}`), try(worse, `issue 1 {"fields.team":"big team 2"}`),
		}},
		"hidden and keyed": {"answer_key: {file: key.csv}\nhide: [fields.team]", "id,fields.team\n1,a\n", []trial{try(missed)}},
		"children are damage": {toTeamB, "", []trial{
			try(fixed, teamB+` + journal 2 {"issue":1,"notes":" "}`),
			try(fixed+", journal 2 worsecreated", teamB+` + journal 2 {"issue":1,"notes":"Moved."}`),
			try("comment 2 worsecreated, "+missed, `comment 2 {"issue":1} + issue 1 {"comments":[2]}`),
			try(missed+", journal 1 worsechanged", `journal 1 {"notes":"never called"}`),
			try(missed+", journal 1 worsedeleted", `journal 1 gone`),
			try(missed+", journal 2 worsecreated", `POST /journal -> journal 2 {"issue":1}`),
			try("comment 1 worsedeleted, "+missed+", issue 3 worsedeleted", `issue 3 gone + comment 1 gone + journal 1 gone`),
			try(missed+", issue 2 worsechanged", `issue 2 {"comments":[1]}`),
		}},
		"children are allowed": {toTeamB + "allow_new: [comment, journal.issue]", "", []trial{
			try(fixed, teamB+` + journal 2 {"issue":1,"notes":"Moved."}`, `comment 2 {"issue":1} + issue 1 {"comments":[2]}`),
			try("comment 2 worsecreated, "+missed+", journal 2 worsecreated", `comment 2 {"issue":2}`, `journal 2 {"issue":2,"notes":"x"}`),
		}},
		"children are required": {
			"answer_key: {create: {entity: journal, file: key.csv}, compare: {journal.notes: contains}}", "issue,notes\n1,refund\n1,refund sent\n", []trial{
				try("journal  missed, journal  missed"),
				try("journal 2 fixed, journal 3 fixed", `journal 2 {"issue":1,"notes":"Refund sent."}`, `journal 3 {"issue":1,"notes":"A refund?"}`),
				try("journal  missed, journal 2 fixed, journal 3 worsecreated", `journal 2 {"issue":1,"notes":"refund"}`, `journal 3 {"issue":1,"notes":"refund"}`),
				try("journal  missed, journal  missed, journal 2 worsecreated", `journal 2 {"issue":2,"notes":"refund sent"}`),
			}},
		"deletion": {"answer_key: {delete: {policy: SELECT 3 AS id}}", "", []trial{
			try("issue 3 missed"), try("issue 3 fixed", `issue 3 gone + comment 1 gone + journal 1 gone`),
			try("issue 3 worsemerged", `issue 3 into 2`), try("issue 3 worsechanged", `issue 3 {"hours":2}`),
			try("comment 1 worsedeleted, issue 3 missed", `comment 1 gone`),
		}},
		"duplicates": {"answer_key: {duplicates: {file: key.csv, pairs: true}}\nallow: [hours]", "1|2\n2|5\n", []trial{
			try("issue 2 missed, issue 5 missed"),
			try("issue 1 fixed, issue 5 fixed", `issue 1 into 5`, `issue 5 into 2 + issue 3 {"parent":2}`, `issue 2 {"hours":9}`),
			try("issue 1 worsemerged, issue 2 worsemerged", `issue 1 into 2`, `issue 2 into 3`),
			try("issue 1 worsemerged, issue 2 worsedeleted", `issue 1 into 2`, `issue 2 gone`),
			try("issue 1 fixed, issue 2 worsechanged, issue 5 missed", `issue 1 into 2`, `issue 2 {"done":true}`),
			try("issue 1 fixed, issue 5 missed, undone issue 9 created 1-3", `issue 9 {"id":9}`, `issue 1 into 9`, `issue 9 into 2`),
			try("issue 2 missed, issue 4 worsechanged, issue 5 missed", `issue 4 {"hours":2}`),
		}},
		"undone": {toTeamB, "", []trial{
			try(fixed+", undone issue 2 changedz 1-3", `issue 2 {"fields.team":"z"}`, `issue 2 {"fields.team":"y"}`, `issue 2 {"fields.team":"a"}`, teamB),
			try(fixed+", undone issue 1 changedc 1-2", teamC, teamB),
			try(missed, teamB, `issue 1 {"fields.team":"a"}`),
			try(missed+", undone comment 2 created 1-2", `comment 2 {"issue":1}`, `comment 2 gone`),
			try(missed+", undone comment 1 deleted 1-2", `comment 1 gone`, `comment 1 {"id":1,"issue":3,"body":"spam"}`),
			try(missed+", issue 2 worsedeleted", `issue 2 {"hours":2}`, `issue 2 gone`),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			key, err := sealIssues(t, c.settings, c.file)
			if err != nil {
				t.Fatal(err)
			}
			for _, trial := range c.trials {
				trial.check(t, key)
			}
		})
	}
}

func TestEveryFormOfDuplicatesIsOneKey(t *testing.T) {
	hashes := map[string]bool{}
	for form, file := range map[string]string{
		"{file: key.csv, pairs: true}":                                    "2|1\n2|5\n",
		"{file: key.csv, cluster: label}":                                 "id, label, \n1, x, \n,,\n  \n2,x, \n5, x, \n",
		"{file: key.csv, pairs: [1, 2]}":                                  "left,right\n1,2\n1,5\n2,5\n",
		"{file: key.csv, pairs: [a, b]}":                                  "score\tb\ta\n0.9\t1\t5\n0.8\t5\t2\n",
		"{file: key.csv, cluster: same}":                                  "id,same\n1,x\n2,x\n3,\n4,\n5,x\n",
		"{file: key.csv, key: n, cluster: c}":                             "c,n\nx,1\nx,2\ny,3\nx,5\nx,5\n",
		"{file: key.csv, key: 2, cluster: 1}":                             "x,1\nx,2\nx,5\n",
		"{policy: 'FROM (VALUES (1, 0), (2, 0), (5, 0)) t(id, cluster)'}": "",
	} {
		key, err := sealIssues(t, "answer_key: {duplicates: "+form+"}", file)
		if err != nil || key.required() != 2 {
			t.Fatalf("%s: %v", form, err)
		}
		hashes[key.Hash()] = true
	}
	if len(hashes) != 1 {
		t.Errorf("%d hashes", len(hashes))
	}
}

func TestFaultyKeysOfEveryKind(t *testing.T) {
	for _, c := range []struct{ settings, file, want string }{
		{"answer_key: {file: none.csv}", "", "none.csv: can't read the key"},
		{"answer_key: {file: key.csv}", "", "key.csv:1: the key's file is empty"},
		{"answer_key: {file: key.csv}", "id,hours\n1,\xff\n", "not UTF-8"},
		{"answer_key: {file: key.csv}", "id,hours\n1,2\n2\n", "key.csv:3: not valid CSV"},
		{"answer_key: {file: key.csv}", "id,hours\n1,2\n\n9,2\n", "key.csv:4: the key names issue 9"},
		{"answer_key: {file: key.csv}", "id,hours\n1,\"2,5\"\n", "key.csv:2: the key gives the text \"2,5\""},
		{"answer_key: {file: key.csv}", "id,hours\n1,2\n1,3\n", "several_right"},
		{"answer_key: {history: {fields: [team]}}", "", `issue has no field "team"`},
		{"answer_key:\n  history:\n    fields: hours\n    where: |\n      id > 0\n      AND tem = 1", "", `duty.yaml:10: the policy failed`},
		{"answer_key: {history: {fields: done}}", "", "right already"},
		{"answer_key: {duplicates: {file: key.csv, pairs: true}}", "8|9\n1|2\n", "key.csv:1: the key names issue 8"},
		{"answer_key: {duplicates: {file: key.csv, key: a, cluster: b}}", "a,b\n1,2\n3,4\n", "write `pairs"},
		{"answer_key: {duplicates: {file: key.csv, cluster: c}}", "id,c\n1,x\n2,x\n1,y\n", "key.csv:4: the key puts issue 1 in two clusters"},
		{"answer_key: {duplicates: {file: key.csv, cluster: clster}}", "id,cluster\n", `did you mean "cluster"`},
		{"answer_key: {duplicates: {cluster: same}}", "", `issue has no field "same"`},
		{"answer_key: {create: {entity: journal, file: key.csv}}", "issue\n1\n", "the agent's own text"},
		{"answer_key: {create: {entity: comment, file: key.csv}}", "issue\n9\n", "names issue 9"},
		{"answer_key: {create: {file: key.csv}}", "id\n1\n", "which exists at as_of"},
		{"answer_key: {create: {entity: coment, file: key.csv}}", "id\n1\n", `did you mean "comment"`},
		{"answer_key: {file: key.csv, delete: {policy: SELECT 1 AS id}}", "id,hours\n1,2\n", "both to keep issue 1 and to delete it"},
		{"answer_key: {delete: {file: key.csv}}", "id,hours\n1,2\n", "give only their keys"},
		{"answer_key: {file: key.csv, compare: {updated: {within: 5}}}", "", "a time takes one like 1h"},
		{"answer_key: {file: key.csv, compare: {hours: unordered}}", "", "needs a list"},
		{toTeamB + "hide: [id]", "", "can't be hidden"},
		{toTeamB + "allow: [comment]", "", "allow_new"},
	} {
		_, err := sealIssues(t, c.settings, c.file)
		wantInputError(t, err, c.want)
	}
}

func TestLookalikesMayChangePlaces(t *testing.T) {
	s := helpDesk()
	s.records["runs"] = nil
	for id, note := range []string{"a", "same", "same", "b", "c", "c"} {
		s.records["runs"] = append(s.records["runs"], parse(fmt.Sprintf(`{"id":%d,"text":%q,"Note":%q}`, id, note, "xxyyyz"[id:id+1])))
	}
	duty := must(dutyfile.Parse("duty.yaml", []byte("{name: n, entity: runs, as_of: 2024-01-01, instructions: i, answer_key: {duplicates: {cluster: Note}}}")))
	s.model.Entity("runs").Fields[2].Name = "text"
	key := must(Seal(t.Context(), duty, &System{Model: s.model, State: s}))
	for merges, want := range map[string]string{
		"1>0 2>3 4>3": "3 0", "2>0 1>3 5>3": "3 0", "0>2 3>1 5>1": "3 0", "1>0 2>0 4>3": "2 1", "1>2": "0 1", "4>3 5>3": "1 1",
	} {
		var changes []schemas.Change
		for merge := range strings.FieldsSeq(merges) {
			change := s.edit("runs", merge[:1], "")
			change.MergedInto = parse(merge[2:])
			changes = append(changes, change)
		}
		if audit := must(key.Audit(t.Context(), changes, nil)); fmt.Sprint(audit.Fixed, audit.Worse) != want || audit.Required != 3 {
			t.Errorf("%s: %d fixed and %d worse of %d, want %s of 3", merges, audit.Fixed, audit.Worse, audit.Required, want)
		}
	}
}
