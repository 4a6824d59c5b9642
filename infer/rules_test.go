package infer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"holdout/schemas"
	"holdout/schemas/value"
)

var stages = []string{"new", "open", "waiting", "solved", "closed"}

func done(stage string) bool { return stage == "solved" || stage == "closed" }

// expect compares all that was found, defaults aside, so a false rule fails the test too.
func expect(t *testing.T, out *Output, want ...string) {
	t.Helper()
	var got []string
	for _, f := range out.Findings {
		if f.Kind != string(schemas.RuleDefault) {
			says, _, _ := strings.Cut(f.Says, ";")
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Role, f.Field, says)))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFunctionsRunInOrderAndInOneDirection(t *testing.T) {
	out := generate(300, func(w *world, _ int) {
		w.set("urgent", value.Null())
		w.choose("size", 0.3, "1", "2", "3")
		w.choose("risk", 0.3, "1", "2", "3")
		// Any two of size, risk and rank give the third.
		rank := int64(w.text("size")[0] + w.text("risk")[0])
		w.set("rank", value.Int(rank))
		w.set("urgent", value.Bool(rank > 100))
	}).infer(t, 0.25)
	expect(t, out, "derived rank follows from size and risk, by a table of 9 rows", "derived urgent follows from rank, by a table of 5 rows")
}

func TestOneSpecialValueIsATestAndNotATable(t *testing.T) {
	out := generate(200, func(w *world, _ int) {
		w.choose("stage", 0.5, stages...)
		w.set("live", value.Bool(w.text("stage") != "closed"))
	}).infer(t, 0)
	expect(t, out, `derived live is false when stage is "closed", and otherwise true`)
}

func TestBijectionStaysWritable(t *testing.T) {
	out := generate(200, func(w *world, _ int) {
		w.choose("stage", 0.5, stages...)
		w.set("code", value.Text(strings.ToUpper(w.text("stage"))))
	}).infer(t, 0)
	expect(t, out,
		"stage and code determine each other, and the log can't tell which of them people set",
		"code and stage determine each other, and the log can't tell which of them people set")
}

func TestTrapsGiveNoRule(t *testing.T) {
	for name, write := range map[string]func(w *world, step int){
		"near-constant columns": func(w *world, step int) {
			for _, name := range []string{"a", "b", "c"} {
				if step == 0 || w.chance(0.01) {
					w.set(name, value.Bool(w.chance(0.03) || step > 0))
				}
			}
		},
		"a table that memorises": func(w *world, _ int) {
			w.set("note", value.Text(fmt.Sprint(w.Uint64())))
			w.choose("stage", 0.5, stages...)
		},
		"a habit": func(w *world, step int) {
			if w.choose("team", 0.4, "a", "b", "c") && w.chance(0.8) || step == 0 {
				w.set("owner", value.Text("lead of "+w.text("team")))
			}
		},
		"a number that people raise": func(w *world, _ int) {
			w.choose("stage", 0.5, stages...)
			w.add("quantity", w.chance(0.2))
		},
		"a due date that some meet to the minute": func(w *world, step int) {
			if step == 0 {
				w.set("due", value.Time(w.now.Add(time.Duration(97*3+w.IntN(4))*time.Minute)))
			}
		},
		"a schedule that is always met and sometimes moved": func(w *world, step int) {
			if step == 0 || step == 1 && w.chance(0.2) {
				w.set("publish", value.Time(w.now.Add(3*97*time.Minute)))
			}
		},
		"people who often take a ticket themselves": func(w *world, step int) {
			if w.choose("stage", 0.5, stages...) && w.text("stage") == "open" || step == 0 {
				w.set("owner", w.actor)
				if w.chance(0.3) {
					w.set("owner", value.Text("someone else"))
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, generate(400, write).infer(t, 0)) })
	}
}

func TestCounters(t *testing.T) {
	out := generate(400, func(w *world, step int) {
		was := w.text("stage")
		w.choose("stage", 0.6, stages...)
		w.add("moves", w.choose("team", 0.3, "a", "b", "c", "d"))
		w.add("reopens", done(was) && !done(w.text("stage")))
		w.add("waits", was == "open" && w.text("stage") == "waiting")
		w.add("version", step > 0)
		w.add("saves", step > 0)
		w.add("saves", step > 0 && w.chance(0.15))
	}).infer(t, 0.25)
	expect(t, out,
		"derived moves goes up by one when team changes",
		`derived reopens goes up by one when stage changes from "closed" or "solved" to anything but "closed" or "solved"`,
		`derived waits goes up by one when stage changes from "open" to "waiting"`,
		"derived version goes up by one on every write",
		"estimated saves goes up by one on every write")
}

func TestStamps(t *testing.T) {
	out := generate(400, func(w *world, step int) {
		now, was := value.Time(w.now), w.text("odd \"name\"")
		moved := w.choose("odd \"name\"", 0.6, stages...) || step == 0
		stage := w.text("odd \"name\"")
		if step == 0 {
			for _, name := range []string{"closed", "closer", "first"} {
				w.set(name, value.Null())
			}
			w.set("made", now)
			w.set("maker", w.actor)
		}
		w.set("touched", now)
		switch {
		case moved && stage == "closed":
			w.set("closed", now)
			w.set("closer", w.actor)
		case moved && was == "closed":
			w.set("closed", value.Null())
		}
		if moved && stage == "open" && w.record.Get("first").IsNil() {
			w.set("first", now)
		}
		if moved {
			w.set("moved", now)
		}
	}).infer(t, 0.25)
	expect(t, out,
		`derived closed is set to the time when odd "name" changes to "closed", and emptied when odd "name" changes`,
		`derived closer is set to the actor when odd "name" changes to "closed"`,
		`derived first is set to the time when odd "name" changes to "open", if it is empty`,
		"derived made is set to the time on creation",
		"derived maker is set to the actor on creation",
		"derived touched is set to the time on every write",
		`derived moved is set to the time when odd "name" changes`)
}

func TestLeaksAreHiddenAndTheirStampsNotCounted(t *testing.T) {
	end := 0
	out := generate(300, func(w *world, step int) {
		if step == 0 {
			end = 2 + w.IntN(4)
			w.set("ended", value.Time(w.now.Add(time.Duration(97*end)*time.Minute)))
			w.set("ender", value.Text(fmt.Sprint("person ", w.IntN(9))))
		}
		switch {
		case step < end:
			w.choose("stage", 0.5, stages[:3]...)
		case step == end:
			w.set("stage", value.Text("closed"))
			w.set("by", value.Text("user "+strings.TrimPrefix(w.text("ender"), "person ")))
		}
	}).infer(t, 0.25)
	expect(t, out,
		"ended holds the time of a later change from the start, so it is empty until its own value",
		`estimated ended is set to the time when stage changes to "closed"`,
		"ender is fixed from a record's first row, yet tells who will act at ended")
}

func TestDefaultsAndKeys(t *testing.T) {
	out := generate(100, func(w *world, step int) {
		if step == 0 {
			w.set("stage", value.Text("new"))
		}
		w.choose("stage", 0.2, stages...)
		w.choose("colour", 0.2, "red", "green", "blue")
	}).infer(t, 0)
	var got []string
	for _, rule := range out.Model.Entities[0].Rules {
		got = append(got, fmt.Sprint(rule.Kind, " ", rule.Field, " ", rule.Value))
	}
	if diff := cmp.Diff([]string{`default id nextKey("item", "id", "IT-", 5)`, `default stage "new"`}, got); diff != "" {
		t.Error(diff)
	}
}
