package commands

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"holdout/ingest"
	"holdout/internal/practice/helpdesk"
	"holdout/internal/site"
	"holdout/internal/testenv/proving"
	"holdout/pipelines"
)

type backfilling struct{ proving.Workspace }

var someBackfill = BackfillOptions{Infer: pipelines.InferOptions{HoldOut: 0.25}, Checkpoint: 1000}

func (p backfilling) backfill() *Backfill {
	p.Helper()
	result, err := Env{p.Site()}.Backfill(p.Context(), someBackfill)
	p.Check(err)
	return result
}

func (p backfilling) ingestText(name, text string, options ingest.Options) {
	p.Helper()
	file := filepath.Join(p.TempDir(), name)
	p.Check(os.WriteFile(file, []byte(text), 0o600))
	p.MustIngest(file, options)
}

// ingestTickets takes the practice history's rows for which keep holds, given their cells.
func (p backfilling) ingestTickets(keep func(id, updated string) bool) (rows int64) {
	p.Helper()
	lines := strings.Split(strings.TrimSpace(string(helpdesk.History(1))), "\n")
	kept := slices.DeleteFunc(slices.Clone(lines[1:]), func(line string) bool {
		cells := strings.Split(line, ",")
		return !keep(cells[0], cells[len(cells)-2])
	})
	p.ingestText("ticket.csv", lines[0]+"\n"+strings.Join(kept, "\n"), ingest.Options{Key: []string{helpdesk.Key}, Time: helpdesk.Time, Actor: new(helpdesk.Actor)})
	return int64(len(kept))
}

func (p backfilling) rows(query string) string {
	p.Helper()
	result, err := p.SQL(p.Context(), query, time.Time{})
	p.Check(err)
	return fmt.Sprint(result.Rows)
}

// sameFromScratch forgets all progress but the model, and demands the same days again.
func (p backfilling) sameFromScratch(got *Backfill) {
	p.Helper()
	const days = "select * exclude (backfill_id, measured_at) from day_operations order by all"
	stored := p.rows(days)
	p.Check(os.RemoveAll(filepath.Join(p.Dir, site.BackfillDir)))
	want := p.backfill()
	want.Work = got.Work
	if diff := cmp.Diff(want, got) + cmp.Diff(p.rows(days), stored); diff != "" {
		p.Errorf("a backfill in steps differs from one at once:\n%s", diff)
	}
}

func every(string, string) bool { return true }

func TestWorkersOfABackfillLeaveWhatInferAndReplayDo(t *testing.T) {
	t.Parallel()
	plain, shared := backfilling{proving.New(t)}, backfilling{proving.New(t)}
	rows := plain.ingestTickets(every)
	shared.ingestTickets(every)
	inferred, replayed := plain.MustInfer(someBackfill.Infer), plain.MustReplay()

	var workers errgroup.Group
	results := make([]*Backfill, 3)
	for i := range results {
		workers.Go(func() (err error) {
			results[i], err = Env{shared.Site()}.Backfill(t.Context(), someBackfill)
			return err
		})
	}
	shared.Check(workers.Wait())
	var read, checked, builders int64
	for _, result := range results {
		// The model's hash covers that of the tables' bytes.
		if result.ModelHash != inferred.ModelHash || result.DataHash != inferred.DataHash || result.HeldOut.Tally != replayed.Tally {
			t.Errorf("got %s, %s and %v; want %s, %s and %v", result.ModelHash, result.DataHash, result.HeldOut, inferred.ModelHash, inferred.DataHash, replayed.Tally)
		}
		if read, checked = read+result.Work.Read, checked+result.Work.Checked; result.Work.Built {
			builders++
		}
	}
	if read != rows || checked != rows || builders != 1 {
		t.Errorf("of %d rows, the workers read %d and replayed %d, and %d built the tables", rows, read, checked, builders)
	}
	cut := inferred.Cut.Format(time.DateOnly)
	want := fmt.Sprintf("[[1 %d %s true]]", rows, cut)
	got := shared.rows(`select count(distinct backfill_id), sum(total), (select max(day)::varchar from days where learned),
		(select bool_and(learned) from days where day <= '` + cut + `') from backfill_days`)
	if got != want {
		t.Errorf("the warehouse has %s, want %s", got, want)
	}
}

func TestASecondBackfillDoesOnlyTheNewWork(t *testing.T) {
	t.Parallel()
	p := backfilling{proving.New(t)}
	const march, lateDay = "2024-03-20", "2024-03-15"
	first := p.ingestTickets(func(_, updated string) bool { return updated < march && !strings.HasPrefix(updated, lateDay) })
	if got := p.backfill().Work; got != (BackfillWork{Read: first, Built: true, Inferred: true, Checked: first}) {
		t.Errorf("the first did %+v", got)
	}
	if got := p.backfill().Work; got != (BackfillWork{}) {
		t.Errorf("with nothing new, it did %+v", got)
	}
	learned := p.Built().Model.Learned

	later := p.ingestTickets(func(_, updated string) bool { return updated >= march })
	if got := p.backfill().Work; got != (BackfillWork{Read: later, Built: true, Checked: later}) {
		t.Errorf("for %d later rows it did %+v", later, got)
	}
	late := p.ingestTickets(every) - first - later
	result := p.backfill()
	if work := result.Work; work.Read != late || work.Checked <= late || work.Checked > first/2 {
		t.Errorf("for %d late rows it did %+v", late, work)
	}
	if now := p.Built().Model.Learned; now.Through != learned.Through || now.HeldOut != learned.HeldOut+int(later+late) {
		t.Errorf("the model has gone from %+v to %+v", learned, now)
	}
	if replayed := p.MustReplay(); replayed.Tally != result.HeldOut.Tally || replayed.Matched != replayed.Total {
		t.Errorf("the days have %v, and a replay %v", result.HeldOut, replayed.Tally)
	}
	p.sameFromScratch(result)

	whole := backfilling{proving.New(t)}
	whole.ingestTickets(every)
	whole.MustInfer(someBackfill.Infer)
	const state = "select md5(string_agg(t::varchar order by id)) from ticket t"
	if p.rows(state) != whole.rows(state) {
		t.Error("the late rows have not landed where their time puts them")
	}
}

func TestBackfillReadsADamagedSegmentAgain(t *testing.T) {
	t.Parallel()
	p := backfilling{proving.New(t)}
	first := p.ingestTickets(func(id, _ string) bool { return id < "T00200" })
	p.backfill()
	files, _ := filepath.Glob(filepath.Join(p.Dir, site.BackfillDir, "*", "*.segment"))
	data, err := os.ReadFile(files[0])
	p.Check(err)
	data[100] ^= 1
	p.Check(os.WriteFile(files[0], data, 0o600))
	rows := p.ingestTickets(func(id, _ string) bool { return id < "T00300" })
	if result := p.backfill(); result.Entities[0].Versions != int(rows) || result.Work.Read != 2*rows-first {
		t.Errorf("of %d rows, it has %+v after %+v", rows, result.Entities, result.Work)
	}
}

func TestBackfillSaysWhatTheKeptModelLacks(t *testing.T) {
	t.Parallel()
	p := backfilling{proving.New(t)}
	history := ingest.Options{Key: []string{"id"}, Time: "at", Actor: new("")}
	p.ingestText("a.csv", "id,at,v\n1,2024-01-01,x\n1,2024-01-02,y\n", history)
	p.backfill()
	p.ingestText("a.csv", "id,at,v,w\n1,2024-01-03,z,new\n", history)
	history.Entity = "b"
	p.ingestText("b.csv", "id,at,v\n1,2024-01-01,x\n1,2024-01-02,y\n", history)
	result := p.backfill()
	for _, want := range []string{`"a" has the field "w"`, `"b" has no table`, "NOTHING WAS PROVEN"} {
		if !strings.Contains(strings.Join(result.Warnings, "\n"), want) {
			t.Errorf("no warning says %s: %q", want, result.Warnings)
		}
	}
	if last := result.Days[len(result.Days)-1]; last.Day != "2024-01-03" || last.Covered != 0 {
		t.Errorf("a change to an unknown field counts as %+v", last)
	}
}

// notesHAR is ten calls a day to an API that keeps notes. From shoutFrom on, it stores titles in capitals.
func notesHAR(from, to, shoutFrom int) string {
	var entries []string
	for day := from; day < to; day++ {
		for i := range 5 {
			id, at := day*5+i+1, time.Date(2024, 1, 1+day, 9, i, 0, 0, time.UTC)
			title := fmt.Sprint("note ", id*7919%1000)
			sent := fmt.Sprintf(`{"title":%q}`, title)
			if day >= shoutFrom {
				title = strings.ToUpper(title)
			}
			entry := func(at time.Time, method, path, body string, status int) string {
				request, _ := json.Marshal(body)
				answer, _ := json.Marshal(fmt.Sprintf(`{"id":%d,"title":%q}`, id, title))
				return fmt.Sprintf(`{"startedDateTime":%q,"time":1,"request":{"method":%q,"url":"http://notes.test%s","postData":{"mimeType":"application/json","text":%s}},`+
					`"response":{"status":%d,"content":{"mimeType":"application/json","text":%s}}}`, at.Format(time.RFC3339), method, path, request, status, answer)
			}
			entries = append(entries, entry(at, "POST", "/notes", sent, 201), entry(at.Add(time.Second), "GET", fmt.Sprint("/notes/", id), "", 200))
		}
	}
	return `{"log":{"entries":[` + strings.Join(entries, ",") + `]}}`
}

func TestBackfillOfCallsNamesTheDayOfAChange(t *testing.T) {
	t.Parallel()
	p, plain := backfilling{proving.New(t)}, backfilling{proving.New(t)}
	for _, w := range []backfilling{p, plain} {
		w.ingestText("notes.har", notesHAR(0, 12, 14), ingest.Options{})
	}
	if first := p.backfill(); first.ModelHash != plain.MustInfer(someBackfill.Infer).ModelHash || first.HeldOut.Matched != 30 || first.Learned.Total != 90 {
		t.Errorf("got %+v", first)
	}
	p.ingestText("later.har", notesHAR(12, 16, 14), ingest.Options{})
	result := p.backfill()
	if result.Work != (BackfillWork{Read: 40, Built: true, Checked: 40}) || result.Entities[0].Records != 80 {
		t.Errorf("got %+v and %+v", result.Work, result.Entities)
	}
	got := p.rows("select day::varchar, operation, learned, matched, wrong_fields->>'title' from day_operations where matched < total and not learned order by day")
	if want := "[[2024-01-15 POST /notes false 0 5] [2024-01-16 POST /notes false 0 5]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	p.sameFromScratch(result)
}
