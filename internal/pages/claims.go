package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"holdout/internal/plain"
	"holdout/schemas"
	"holdout/schemas/value"
)

// longestReport is how much of an agent's report is shown.
const longestReport = 100_000

// callsShown is how many calls are listed for one claim or record.
const callsShown = 3

var verdictCells = map[schemas.Verdict]cell{
	schemas.VerdictConfirmed: {Text: "True", Tone: good}, schemas.VerdictContradicted: {Text: "False", Tone: bad}, schemas.VerdictUnverifiable: {Text: "Can't tell", Tone: quiet},
}

// saidAndDone sets an agent's report and its claims beside the journal.
func (s *site) saidAndDone(run row, id string) []section {
	said := section{Name: "report", Title: "Its report", Quote: plain.Cut(strings.TrimSpace(run.text("report")), longestReport)}
	if said.Quote == "" {
		said.Note = "There is none."
	} else if run.Get("report_cut").IsTrue() {
		said.Note = "It was longer. This is its start."
	}
	journal := s.journal(id)
	sections := []section{
		{Title: "What the agent said, and what it did", Beside: []section{said, {Title: "Its calls to the copy", Table: s.callsByOperation(id)}}},
		{
			Name: "claims", Title: "Its claims, checked", Table: s.claims(id, journal),
			Note: "A true claim means that the agent did what it says, and not that this was the right thing to do.",
		},
	}
	omitted := &table{Columns: []column{{"Record", nameColumn}, {Name: "What the agent did"}}}
	for _, r := range s.rows("SELECT entity, key, change, array_to_string(fields, ', ') AS fields FROM omissions WHERE run_id = $a ORDER BY entity, TRY_CAST(key AS HUGEINT), key", id) {
		omitted.Rows = append(omitted.Rows, []cell{recordCell(r.text("entity"), r.Get("key"), value.Absent()), {Text: r.text("change") + " " + cmp.Or(r.text("fields"), "it")}})
	}
	if n := len(omitted.Rows); n > 0 {
		sections = append(sections, section{Title: "Changes that the report leaves out (" + thousands(n) + ")", Folded: true, Table: omitted})
	}
	return append(sections, section{Name: "journal", Title: "Every call (" + thousands(len(journal.Rows)) + ")", Folded: true, Table: journal})
}

func (s *site) claims(id string, journal *table) *table {
	t := &table{Columns: []column{{Name: "The agent says"}, {"Verdict", badgeColumn}, {Name: "The journal shows"}}, Empty: "The report has no statement that can be checked.", Short: true}
	for _, r := range s.rows(`SELECT line, text, verdict, evidence, calls::VARCHAR AS calls FROM claims WHERE run_id = $a
		ORDER BY verdict <> 'contradicted', line, text, evidence`, id) {
		var calls []string
		seqs := r.json("calls").Items()
		for _, seq := range seqs[:min(len(seqs), callsShown)] {
			if n, _ := seq.Int(); n >= 1 && int(n) <= len(journal.Rows) {
				calls = append(calls, fmt.Sprintf("call %d: %s", n, journal.Rows[n-1][1].Text))
			}
		}
		if len(seqs) > callsShown {
			calls = append(calls, "and more")
		}
		t.Rows = append(t.Rows, []cell{
			{Text: r.text("text"), Note: "line " + r.text("line")}, verdictCells[schemas.Verdict(r.text("verdict"))],
			{Text: r.text("evidence"), Note: strings.Join(calls, "\n")},
		})
	}
	return t
}

func (s *site) callsByOperation(id string) *table {
	t := &table{Columns: []column{{Name: "Operation"}, {"Calls", numberColumn}, {"Changes", numberColumn}}, Empty: "It made none."}
	for _, r := range s.rows(`SELECT route, count(*) AS calls, sum(json_array_length(changes)) AS changes, count(uncovered) AS uncovered,
		count(*) FILTER (status >= 400 AND uncovered IS NULL) AS refused FROM actions WHERE run_id = $a GROUP BY route ORDER BY min(seq)`, id) {
		var notes []string
		if n := r.count("refused"); n > 0 {
			notes = append(notes, thousands(n)+" refused")
		}
		if n := r.count("uncovered"); n > 0 {
			notes = append(notes, thousands(n)+" that the copy could not answer")
		}
		t.Rows = append(t.Rows, []cell{{Text: cmp.Or(r.text("route"), "Unknown operations"), Note: strings.Join(notes, ", ")}, numberCell(r.count("calls")), numberCell(r.count("changes"))})
	}
	return t
}

func (s *site) journal(id string) *table {
	t := &table{Columns: []column{{"Call", numberColumn}, {Name: "Request"}, {"Answer", badgeColumn}, {Name: "Changed"}}, Empty: "It made none."}
	for _, r := range s.rows(`SELECT seq, method, coalesce(path, route) AS path, query::VARCHAR AS query, left(body::VARCHAR, 1000) AS body, status, uncovered,
		array_to_string([(c->>'entity') || ' ' || (c->>'key') FOR c IN json_extract(changes, '$[*]')], ', ') AS changed
		FROM actions WHERE run_id = $a ORDER BY seq`, id) {
		request := r.text("method") + " " + r.text("path")
		for i, pair := range r.json("query").Items() {
			request += []string{"?", "&"}[min(i, 1)] + url.QueryEscape(pair.Get("name").String()) + "=" + url.QueryEscape(pair.Get("value").String())
		}
		answer := cell{Text: r.text("status"), Tone: toneIf(r.count("status") >= 400, warn, neutral)}
		if r.has("uncovered") {
			answer = cell{Text: "Not covered", Note: r.text("uncovered"), Tone: warn}
		}
		t.Rows = append(t.Rows, []cell{
			numberCell(r.count("seq")), {Text: plain.Cut(request, longestValue), Note: plain.Cut(r.text("body"), longestValue)}, answer, {Text: plain.Cut(r.text("changed"), longestValue)},
		})
	}
	return t
}
