package twin_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"holdout/internal/twin"
)

const itemModel = `
entities:
  - {name: item, key: [id], fields: [{name: id, type: integer}, {name: size, type: integer}, {name: kind, type: text}]}
`

// item has a size of 0 for null.
type item struct {
	id, size int
	kind     string
}

func (i item) String() string {
	return strings.Replace(fmt.Sprintf(`{"id":%d,"size":%d,"kind":%q}`, i.id, i.size, i.kind), `"size":0`, `"size":null`, 1)
}

var (
	kinds = rapid.SampledFrom([]string{"a", "B", "b"})
	items = rapid.Custom(func(t *rapid.T) item {
		return item{rapid.IntRange(1, 12).Draw(t, "id"), rapid.IntRange(0, 3).Draw(t, "size"), kinds.Draw(t, "kind")}
	})
)

func ordered(word string, a, b item) int {
	field, reversed := strings.CutPrefix(word, "-")
	order := map[string]int{"id": cmp.Compare(a.id, b.id), "size": cmp.Compare(a.size, b.size), "kind": cmp.Compare(a.kind, b.kind)}[field]
	if field == "size" && (a.size == 0 || b.size == 0) || reversed { // nulls go last either way
		return -order
	}
	return order
}

// stocked gives a copy whose records are partly in its base and partly written, and the same as a map.
func stocked(t *rapid.T) (*twin.Copy, map[int]item) {
	state, history := map[int]item{}, ""
	for _, it := range rapid.SliceOfN(items, 0, 10).Draw(t, "base") {
		state[it.id], history = it, history+"item 1 "+it.String()+"\n"
	}
	c := newSystem(t, itemModel, history).fresh()
	for _, it := range rapid.SliceOfN(items, 0, 10).Draw(t, "writes") {
		_, there := state[it.id]
		switch {
		case there && rapid.Bool().Draw(t, "delete"):
			do(c, fmt.Sprint("DELETE /item/", it.id))
			delete(state, it.id)
		case there:
			do(c, fmt.Sprintf("PATCH /item/%d %s", it.id, it))
			state[it.id] = it
		case do(c, "POST /item "+it.String()).Response.Status == 201:
			state[it.id] = it
		}
		do(c, "GET /item") // so that the next write has a kept list to drop
	}
	return c, state
}

func TestTheStandardListIsAPlainFilterSortAndPage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, state := stocked(t)
		wanted := rapid.SliceOfN(kinds, 0, 2).Draw(t, "kinds")
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"size", "-size", "kind", "-kind", "-id"}), 0, 3).Draw(t, "sort")
		offset, limit := rapid.IntRange(0, 3).Draw(t, "offset"), rapid.IntRange(0, 12).Draw(t, "limit")
		line := fmt.Sprintf("GET /item?offset=%d&limit=%d&sort=%s", offset, limit, strings.Join(words, ","))
		for _, kind := range wanted {
			line += "&kind=" + kind
		}
		rows := slices.DeleteFunc(slices.Collect(maps.Values(state)), func(it item) bool { return len(wanted) > 0 && !slices.Contains(wanted, it.kind) })
		slices.SortFunc(rows, func(a, b item) (order int) {
			for _, word := range words {
				order = cmp.Or(order, ordered(word, a, b))
			}
			return cmp.Or(order, a.id-b.id)
		})
		page := strings.ReplaceAll(fmt.Sprint(rows[min(offset, len(rows)):min(offset+limit, len(rows))]), " ", ",")
		if got, want := do(c, line).Response.Body.String(), fmt.Sprintf(`{"records":%s,"total":%d}`, page, len(rows)); got != want {
			t.Fatalf("%s\n got %s\nwant %s", line, got, want)
		}
	})
}

// Some of these fail after their first step.
var noteWrites = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
	line := rapid.SampledFrom([]string{
		`PUT /notes/A {"note":{"text":"x","after":B}}`, `PUT /notes/A {"note":{"text":"y","after":99}}`, `POST /notes/A/merge/B`,
		`POST /books/A/notes {"text":"x"}`, `PUT /books/A {"name":"B"}`, `DELETE /books/A`,
	}).Draw(t, "write")
	id := rapid.SampledFrom([]string{"1", "2", "3", "4"})
	return strings.NewReplacer("/A", "/"+id.Draw(t, "a"), "B", id.Draw(t, "b")).Replace(line)
}), 0, 12)

var noteReads = []string{
	"GET /notes", "GET /notes/1", "GET /notes/4", "GET /books/1/notes", "GET /books/2/notes",
	"GET /notes/find?field=text&is=x", "GET /notes/find?field=text&is=y", "GET /notes/find?field=after&is=1", "GET /notes/find?field=path&is=a/1",
}

func snapshot(c *twin.Copy) string {
	shown := changes(c)
	for _, line := range noteReads {
		shown += "\n" + do(c, line).Response.Body.String()
	}
	return shown
}

func TestFailedCallsAndResetLeaveNoTrace(t *testing.T) {
	s := newSystem(t, notesModel, notesHistory)
	rapid.Check(t, func(t *rapid.T) {
		all, successes := s.fresh(), s.fresh()
		for _, line := range noteWrites.Draw(t, "writes") {
			if do(all, line).Response.Status < 400 {
				do(successes, line)
			}
			if got, want := snapshot(all), snapshot(successes); got != want {
				t.Fatalf("after %s\n%s\nand without the failures\n%s", line, got, want)
			}
		}
		all.Reset()
		fresh, create := s.fresh(), `POST /books/1/notes {}`
		do(all, create)
		do(fresh, create)
		if got, want := snapshot(all), snapshot(fresh); got != want {
			t.Fatalf("after a reset\n%s\nand on a new copy\n%s", got, want)
		}
	})
}

func TestLearningItsOwnAnswerChangesNothing(t *testing.T) {
	s := newSystem(t, notesModel, notesHistory)
	rapid.Check(t, func(t *rapid.T) {
		c := s.fresh()
		for _, line := range noteWrites.Draw(t, "writes") {
			do(c, line)
		}
		for _, line := range noteReads {
			r := request(line)
			r.Origin = "https://notes.example"
			answer := c.Do(r, noon).Response
			if learned := c.Learn(call(line, answer.Status, answer.Body)); len(learned) > 0 {
				t.Fatalf("%s gave %s, which taught %v", line, answer.Body, learned)
			}
		}
	})
}

// With -race this also shows that the base's lazy indexes are safe to share.
func TestParallelCopiesOfOneBaseKeepToThemselves(t *testing.T) {
	work := func(c *twin.Copy, seed int) string {
		for _, line := range noteWrites.Example(seed) {
			do(c, line)
		}
		_ = slices.Collect(c.Column("note", "path"))
		return snapshot(c)
	}
	shared, alone := newSystem(t, notesModel, notesHistory), newSystem(t, notesModel, notesHistory)
	common := shared.fresh()
	got := make([]string, 8)
	var group sync.WaitGroup
	for seed := range got {
		group.Go(func() {
			got[seed] = work(shared.fresh(), seed)
			do(common, `POST /books/1/notes {}`)
		})
	}
	group.Wait()
	for seed := range got {
		if want := work(alone.fresh(), seed); got[seed] != want {
			t.Errorf("beside others\n%s\nand alone\n%s", got[seed], want)
		}
	}
	if made := len(common.Changes()); made != len(got) {
		t.Errorf("%d calls at once made %d records", len(got), made)
	}
}
