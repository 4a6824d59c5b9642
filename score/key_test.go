package score

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPolicySeesTypedTablesAsOfTheMoment(t *testing.T) {
	s := helpDesk()
	key := must(seal(t, s, "ticket", "SELECT ID, 'Closed' AS state FROM ticket\nWHERE state <> 'New' AND updated <= $as_of - INTERVAL 5 DAY; -- done", ""))
	if len(key.entries) != 2 || key.required() != 1 {
		t.Errorf("%d entries, %d required; want 2, of which one is right already", len(key.entries), key.required())
	}
	if !slices.Equal(s.loaded, []string{"ticket"}) {
		t.Errorf("loaded %v, want only the entity named", s.loaded)
	}
}

func TestKeyValuesStayExact(t *testing.T) {
	for _, c := range []struct{ entity, policy, want string }{
		{"line", `SELECT n, "order", amount + 0.01 AS amount FROM line WHERE n = 1`, "12345678901234567.11"},
		{"ticket", `SELECT id, '{"n": 12345678901234567890.25}'::JSON AS tags FROM ticket WHERE id = 2 AND updated < $as_of;`, `{"n":12345678901234567890.25}`},
		{"ticket", `SELECT '2' AS id, ['x', 'y'] AS tags`, `["x","y"]`},
		{"ticket", `SELECT 4 AS id, owner AS note FROM ticket WHERE id = 3`, "a\x00b"},
		{"runs", `SELECT id, Note AS note_2 FROM runs`, "upper"},
	} {
		key, err := seal(t, helpDesk(), c.entity, c.policy, "")
		if err != nil {
			t.Errorf("%s: %v", c.policy, err)
		} else if got := key.entries[0].answers[0][0].String(); got != c.want {
			t.Errorf("%s gave %q, want %q", c.policy, got, c.want)
		}
	}
}

func TestHashFollowsContentNotSpelling(t *testing.T) {
	hash := func(policy string) string { return must(seal(t, helpDesk(), "ticket", policy, "")).Hash() }
	first := hash("SELECT id, 'x' AS note, 'Closed' AS state FROM ticket WHERE id < 3")
	if first != hash("FROM (VALUES ('Closed', 2, 'x'), ('Closed', 1, 'x'), ('Closed', 2, 'x')) t(state, id, note)") {
		t.Error("the same key, in another order and with a repeat, has another hash")
	}
	if first == hash("SELECT id, 'y' AS note, 'Closed' AS state FROM ticket WHERE id < 3") {
		t.Error("another key has the same hash")
	}
}

func TestFaultyDutiesAreRefusedWithTheirLine(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key.csv")
	if err := os.WriteFile(file, []byte("id,state\n1,Closed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const good = "SELECT id, 'Closed' AS state FROM ticket"
	for name, c := range map[string]struct{ entity, policy, more, place, cause string }{
		"syntax":         {"ticket", good + "\nWHERE AND", "", "duty.yaml:8:", "syntax error"},
		"unknown name":   {"ticket", good + "\n\nWHERE stat = 1", "", "duty.yaml:9:", `"stat" not found`},
		"unknown table":  {"ticket", "SELECT 1\nFROM tickets", "", "duty.yaml:8:", `did you mean "ticket"`},
		"fails on a row": {"ticket", good + " WHERE state::INT > 1", "", "duty.yaml:7:", "Conversion Error"},
		"unknown column": {"ticket", "SELECT id,\n'x' AS stat FROM ticket", "", "duty.yaml:8:", `did you mean "state"`},
		"derived":        {"ticket", "SELECT id, false AS open FROM ticket", "", "duty.yaml:7:", "no agent can write"},
		"clock":          {"ticket", "SELECT id, $as_of AS updated FROM ticket", "", "duty.yaml:7:", "no agent can write"},
		"column twice":   {"ticket", "SELECT id, 'a' AS note, 'b' AS note FROM ticket", "", "duty.yaml:7:", "twice"},
		"no key column":  {"line", "SELECT n, 1 AS amount FROM line", "", "duty.yaml:7:", `lacks the column "order"`},
		"no field":       {"ticket", "SELECT id FROM ticket", "", "duty.yaml:7:", "names no field"},
		"unknown key":    {"ticket", "SELECT 99 AS id, 'x' AS note", "", "duty.yaml:7:", "ticket 99, which doesn't exist"},
		"null key":       {"ticket", "SELECT NULL AS id, 'x' AS note", "", "duty.yaml:7:", "ticket null"},
		"many faults":    {"ticket", "SELECT range AS id, 'x' AS note FROM range(100, 150)", "", "duty.yaml:7:", "and 40 more"},
		"two values":     {"ticket", "SELECT 1 AS id, state FROM ticket", "", "duty.yaml:7:", "twice, with different values"},
		"wrong type":     {"line", `SELECT "order", n, 'much' AS amount FROM line`, "", "duty.yaml:7:", "whose type is decimal"},
		"number as text": {"ticket", "SELECT id, 7 AS note FROM ticket", "", "duty.yaml:7:", "whose type is text"},
		"no rows":        {"ticket", good + " WHERE false", "", "duty.yaml:7:", "requires nothing"},
		"right already":  {"line", `SELECT "order", n, 0.3 AS amount FROM line WHERE n = 2`, "", "duty.yaml:7:", "right already"},
		"two statements": {"ticket", good + "; " + good, "", "duty.yaml:7:", "not a single SELECT"},
		"a write":        {"ticket", "DELETE FROM ticket RETURNING id, state", "", "duty.yaml:7:", "not a single SELECT"},
		"reads a file":   {"ticket", "FROM read_csv('" + file + "')", "", "duty.yaml:7:", "disabled"},
		"real clock":     {"ticket", good + "\nWHERE updated < now()", "", "duty.yaml:8:", "use $as_of"},
		"real date":      {"ticket", good + " WHERE updated < CURRENT_DATE", "", "duty.yaml:7:", "use $as_of"},
		"parameter":      {"ticket", good + " WHERE updated < $asof", "", "duty.yaml:7:", "$asof"},
		"contradiction":  {"ticket", good, "expect: no_change", "duty.yaml:8:9:", "requires 3"},
		"allow":          {"ticket", good, "allow: [note, ownr]", "duty.yaml:8:15:", `did you mean "owner"`},
		"entity":         {"tiket", good, "", "duty.yaml:2:9:", `did you mean "ticket"`},
		"bookkeeping":    {"journal", good, "", "duty.yaml:2:9:", "by itself"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := seal(t, helpDesk(), c.entity, c.policy, c.more)
			wantInputError(t, err, c.place, c.cause)
		})
	}
}
