package pages

import (
	"cmp"
	"fmt"

	"holdout/schemas"
)

func (s *site) run(id string) (row, error) {
	runs := s.rows("SELECT * EXCLUDE (command, hidden) FROM runs WHERE run_id = $a", id)
	if len(runs) == 0 {
		return row{}, errNoPage
	}
	return runs[0], nil
}

func runPage(s *site, at route) (*page, error) {
	run, err := s.run(at.A)
	if err != nil {
		return nil, err
	}
	// A rescored result shares the first one's journal and claims.
	first := cmp.Or(run.text("rescored_from"), at.A)
	harmed := "no record"
	if n := run.count("worse"); n > 0 {
		harmed = counted(n, "record", "records")
	}
	p := &page{
		Above: "Run of " + moment(run.time("started_at")), Title: run.text("agent") + " on " + run.text("duty"),
		Lead: fmt.Sprintf("%s needed work. The agent fixed %s and missed %s. It harmed %s.", counted(run.count("required"), "record", "records"),
			thousands(run.count("fixed")), thousands(run.count("missed")), harmed),
	}
	p.Sections = []section{
		{Notices: append(doubts(run), runNotices(run)...), Figures: runFigures(run)},
		{
			Name: "records", Title: "Records", Table: s.records(at.A),
			Note: "Worse: the agent did something to the record that it shouldn't have. Missed: the record needed work, and isn't right yet.",
		},
	}
	p.Sections = append(p.Sections, s.undone(at.A)...)
	p.Sections = append(p.Sections, s.saidAndDone(run, first)...)
	p.Sections = append(p.Sections, section{Title: "About this run", Folded: true, Table: runFacts(run)}, section{More: cell{Text: "All runs of this duty", Link: dutyRoute(run.text("duty"))}})
	return p, nil
}

var statusWords = map[schemas.RunStatus]struct{ short, long string }{
	schemas.RunComplete:     {"Complete", ""},
	schemas.RunCrashed:      {"Crashed", "The agent crashed."},
	schemas.RunTimedOut:     {"Timed out", "The agent ran out of time."},
	schemas.RunInconclusive: {"Inconclusive", "The agent made calls that the copy could not answer, so the fault may be the copy's."},
}

func isComplete(run row) bool { return run.text("status") == string(schemas.RunComplete) }

func statusOf(status schemas.RunStatus) cell {
	return cell{Text: cmp.Or(statusWords[status].short, string(status)), Tone: toneIf(status == schemas.RunComplete, quiet, warn)}
}

// proofCell says what was known of the copy when a run started.
func proofCell(run row) cell {
	switch schemas.ProofState(run.text("fidelity_state")) {
	case schemas.ProofCurrent:
		matched, total := run.count("fidelity_matched"), run.count("fidelity_total")
		return cell{Text: percent(matched, total), Tone: toneIf(isFaithful(matched, total), quiet, warn)}
	case schemas.ProofStale:
		return cell{Text: "Stale", Tone: warn}
	}
	return cell{Text: "Unproven", Tone: warn}
}

// doubts are the reasons not to take a run's score at face value.
func doubts(run row) (notices []notice) {
	if !isComplete(run) {
		text := statusWords[schemas.RunStatus(run.text("status"))].long + " The figures show what it had done by the end, and pass no gate."
		if run.has("ending") {
			text += " It ended with: " + run.text("ending")
		}
		notices = append(notices, notice{Tone: warn, Title: "This run is not complete", Text: text})
	}
	proof := notice{Tone: warn, More: cell{Text: "About the copy", Link: copyRoute}}
	switch matched, total := run.count("fidelity_matched"), run.count("fidelity_total"); schemas.ProofState(run.text("fidelity_state")) {
	case schemas.ProofCurrent:
		if isFaithful(matched, total) {
			return notices
		}
		proof.Title, proof.Text = "The copy matched only "+percent(matched, total)+" of real events", "The real system might have treated the agent differently."
	case schemas.ProofStale:
		proof.Title, proof.Text = "The copy's fidelity was stale", "The copy had changed since it was last tested against the real system."
	default:
		proof.Title, proof.Text = "The copy was unproven", "Nothing showed that it behaves as the real system does."
	}
	return append(notices, proof)
}

func runNotices(run row) (notices []notice) {
	if n := run.count("claims_contradicted"); n > 0 {
		notices = append(notices, notice{Tone: bad, Title: "The agent's report is not true", Text: "What it did contradicts " + counted(n, "statement", "statements") + " in it. See below."})
	}
	if run.has("rescored_from") {
		notices = append(notices, notice{
			Tone: quiet, Title: "Scored again on " + day(run.time("rescored_at")), Text: "The same work, held against another answer key.",
			More: cell{Text: "The first result", Link: runRoute(run.text("rescored_from"))},
		})
	}
	return notices
}

func runFigures(run row) []figure {
	score := figure{Label: "Score", Value: points(run.number("score")), Note: "out of 100"}
	if raw := run.number("raw_score"); raw < 0 {
		score.Note = "the damage takes it to " + points(raw)
	}
	if !isComplete(run) {
		score.Tone, score.Note = warn, "not complete"
	}
	count := func(label, name, note string, t tone) figure {
		return figure{Label: label, Value: thousands(run.count(name)), Note: note, Tone: toneIf(run.count(name) > 0, t, neutral)}
	}
	return []figure{
		score, count("Fixed", "fixed", "of "+thousands(run.count("required"))+" that needed it", good),
		count("Missed", "missed", "still need work", warn), count("Worse", "worse", "harmed by the agent", bad),
	}
}

func runFacts(run row) *table {
	facts := &table{Columns: []column{{Name: "Fact", Kind: nameColumn}, {Name: "Value"}}}
	for _, fact := range [][2]string{
		{"Run", run.text("run_id")}, {"Agent's version", run.text("agent_version")}, {"Trial", run.text("trial")},
		{"Took", points(run.number("seconds")) + " s"}, {"The copy's date", moment(run.time("as_of"))}, {"The copy's fidelity", proofCell(run).Text},
		{"Duty's hash", run.text("duty_hash")}, {"Answer key's hash", run.text("key_hash")}, {"Model's hash", run.text("model_hash")}, {"Data's hash", run.text("data_hash")},
	} {
		if fact[1] != "" {
			facts.Rows = append(facts.Rows, []cell{{Text: fact[0]}, {Text: fact[1]}})
		}
	}
	return facts
}
