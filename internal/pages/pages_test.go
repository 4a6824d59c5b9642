package pages

import (
	"errors"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

func request(w *score.Warehouse, method, host, path string) (int, string) {
	answer, r := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
	r.Host = host
	Handler(w.Reader).ServeHTTP(answer, r)
	return answer.Code, html.UnescapeString(answer.Body.String())
}

// wantPage checks that a page says each text, or doesn't if the text starts with "!".
func wantPage(t *testing.T, w *score.Warehouse, path string, texts ...string) {
	t.Helper()
	status, body := request(w, http.MethodGet, "localhost:8400", path)
	if status != http.StatusOK {
		t.Fatalf("%s: %d %.300s", path, status, body)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(body, text) == absent {
			t.Errorf("%s: saying %q is %v", path, text, absent)
		}
	}
}

func TestDoubtsArePlainToSee(t *testing.T) {
	t.Parallel()
	w := troubledWarehouse(t)
	// The crash of the last night must not hide the fall of the night before.
	wantPage(t, w, "/", "closer did not complete close", "close still scores 70, but other records are wrong", "broke 60 records: ticket 141, ticket 142, ticket 143 and 57 more",
		"The copy's fidelity is stale", "matched only 62% of the latest live events", "gave a false report", "The latest night was", "!real events that it had never seen")
	crashed, err := w.Select(t.Context(), "SELECT run_id FROM runs WHERE status = 'crashed'")
	check(t, err)
	wantPage(t, w, runRoute(crashed.Rows[0][0].String()).url(), "This run is not complete", "The copy's fidelity was stale")
	wantPage(t, w, "/copy", "stale: of an earlier copy", "GET /ticket", "98.5%", "the field priority differs", "19 of 50", "days that it learned from", "These days were measured on an earlier copy")
	wantPage(t, w, "/rules", "moves goes up by one when team changes.")
}

func TestSingleRunsAreComparedAndAnAcceptedFallIsLetGo(t *testing.T) {
	t.Parallel()
	w := score.OpenWarehouse(t.TempDir())
	wantPage(t, w, "/", "No duty has been run yet", "The copy is unproven", "!Nights")
	first, second := newRun("close", 0, 3, nil), newRun("close", 1, 3, func(n int) bool { return n == 2 })
	addNight(t, w, nil, []*schemas.Run{first})
	check(t, w.AddRun(t.Context(), second))
	wantPage(t, w, "/", "close fell from 100 to 66.6", "broke 1 record: ticket 2.")

	third := newRun("close", 2, 3, func(n int) bool { return n == 2 })
	addNight(t, w, []*schemas.Run{first}, []*schemas.Run{third})
	check(t, w.Append(t.Context(), "accept", score.Batch{"baselines": {{"duty": "close", "agent": "closer", "set_id": third.Set}}}))
	wantPage(t, w, "/", "Fall accepted", "!needs attention")
}

func TestAFallFromACrashedRunIsNotCalledUnchanged(t *testing.T) {
	t.Parallel()
	w := score.OpenWarehouse(t.TempDir())
	crashed, fallen := newRun("close", 0, 3, nil), newRun("close", 1, 3, func(int) bool { return true })
	crashed.Status = schemas.RunCrashed
	check(t, errors.Join(w.AddRun(t.Context(), crashed), w.AddRun(t.Context(), fallen)))
	wantPage(t, w, compareRoute(crashed.ID, fallen.ID).url(), "close can't be judged", "!is unchanged")
}

func TestServerAnswersOnlyReadsFromThisMachine(t *testing.T) {
	t.Parallel()
	w := score.OpenWarehouse(t.TempDir())
	for _, c := range []struct {
		method, host, path string
		status             int
	}{
		{"GET", "[::1]:80", "/nights", 200}, {"GET", "127.0.0.1", "/copy", 200},
		{"GET", "evil.example:8400", "/", 403}, {"GET", "localhost.evil.example", "/", 403}, {"GET", "127.0.0.1.evil.example:80", "/", 403}, {"GET", "", "/", 403},
		{"POST", "localhost", "/", 405}, {"GET", "localhost", "/nothing", 404}, {"GET", "localhost", "/run?a=%27%00%ff", 404},
		{"GET", "localhost", "/compare?a=x", 404}, {"GET", "localhost", "/change?a=x&b=9", 404},
	} {
		if status, body := request(w, c.method, c.host, c.path); status != c.status {
			t.Errorf("%+v gave %d: %.200s", c, status, body)
		}
	}
}

func TestFileHoldsOlderPagesOnlyIfAsked(t *testing.T) {
	t.Parallel()
	reader, err := troubledWarehouse(t).Reader(t.Context())
	check(t, err)
	defer reader.Close()
	ids, err := reader.Select(t.Context(), "SELECT run_id FROM runs WHERE duty = 'close' ORDER BY started_at")
	check(t, err)
	oldest, later := ids.Rows[0][0].String(), ids.Rows[1][0].String()
	var out strings.Builder
	_, err = Write(t.Context(), &out, reader, time.Now(), FileOptions{Runs: []string{later}, Compare: [][2]string{{oldest, later}}})
	check(t, err)
	for at, want := range map[route]bool{runRoute(later): true, compareRoute(oldest, later): true, runRoute(oldest): false} {
		if strings.Contains(out.String(), `href="#`+at.anchor()+`"`) != want {
			t.Errorf("a link to %v: want %v", at, want)
		}
	}
	if _, err := Write(t.Context(), io.Discard, reader, time.Now(), FileOptions{Runs: []string{"x"}}); err == nil || !strings.Contains(err.Error(), `there is no run "x"`) {
		t.Error(err)
	}
}

func TestEveryFateIsPutInWords(t *testing.T) {
	open, closed, two := state("Open"), state("Closed"), value.Int(2)
	for want, item := range map[string]schemas.Item{
		`state: Open|state: " x"|state: Closed or Done`:    {Before: open, After: state(" x"), Right: closed, AlsoRight: []value.V{state("Done")}},
		"Not there|state: Open|Not created":                {After: open},
		"Not there|Not created|state: Open":                {Demand: schemas.DemandCreate, Right: open},
		"state: Open|Deleted|state: Open":                  {Before: open, Right: open},
		"On file|On file|Deleted":                          {Demand: schemas.DemandDelete, Before: value.Object(nil, nil), After: value.Object(nil, nil)},
		"On file|Merged into 2|Merged with its duplicates": {Demand: schemas.DemandMerge, Required: true, Survivor: two, Before: value.Object(nil, nil)},
		"On file|Merged into 2|Left as it was":             {Survivor: two, Before: value.Object(nil, nil), Right: value.Object(nil, nil)},
		"Purged|Purged|Purged":                             {Key: value.Text("purged-1")},
	} {
		if before, after, right := fate(&item); before.Text+"|"+after.Text+"|"+right.Text != want {
			t.Errorf("got %s|%s|%s, want %s", before.Text, after.Text, right.Text, want)
		}
	}
}
