package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/compare"
	"holdout/internal/plain"
)

// overdue is the age at which the latest night is pointed out.
const overdue = 48 * time.Hour

func overviewPage(s *site, _ route) (*page, error) {
	all := s.trends()
	groups := byDuty(all)
	from, to := span(all)
	var notices []notice
	var troubled, calm []section
	for _, group := range groups {
		card, found := s.dutyCard(group, from, to)
		if notices = append(notices, found...); len(found) > 0 {
			troubled = append(troubled, card)
		} else {
			calm = append(calm, card)
		}
	}
	notices = slices.Concat(notices, s.nightNotices(), s.proofDoubt(), s.liveDoubt(), s.probeNotices(s.latestProbes()))
	slices.SortStableFunc(notices, func(a, b notice) int { return cmp.Compare(a.Tone.rank(), b.Tone.rank()) })

	p := &page{Title: headline(len(troubled), len(groups), len(notices))}
	p.Sections = []section{{Name: "attention", Notices: notices}}
	if len(groups) == 0 {
		p.Lead = "Scores appear here once an agent has done a duty, with “holdout run” or “holdout nightly”."
		return p, nil
	}
	p.Above = "Latest results: " + moment(to)
	p.Sections = append(p.Sections, section{
		Name: "scores", Title: "Scores by duty", Cards: append(troubled, calm...),
		Note: "100 means that every record which needed work was fixed, and no other was harmed.",
	})
	if n := s.proof().notice(); n.Tone == good {
		n.More = cell{Text: "About the copy", Link: copyRoute}
		p.Sections = append(p.Sections, section{Notices: []notice{n}})
	}
	return p, nil
}

func (t tone) rank() int { return slices.Index([]tone{bad, warn, quiet, neutral, good}, t) }

func headline(troubled, duties, notices int) string {
	switch {
	case troubled == 1 && duties == 1:
		return "The duty needs attention"
	case troubled == 1:
		return fmt.Sprintf("1 of %d duties needs attention", duties)
	case troubled > 1:
		return fmt.Sprintf("%d of %d duties need attention", troubled, duties)
	case duties == 0:
		return "No duty has been run yet"
	case notices > 0:
		return "No break in the latest runs, but read the notes below"
	}
	return "No break in the latest runs"
}

func (s *site) dutyCard(group []series, from, to time.Time) (section, []notice) {
	var notices []notice
	agents := &table{Columns: []column{{Name: "Agent"}, {"Latest", badgeColumn}, {"Score", numberColumn}}}
	for _, x := range group {
		last, state := x.last(), verdictCell(x.last())
		notices = append(notices, s.nightlyTrouble(x)...)
		if !last.has("verdict") {
			var found []notice
			state, found = s.singleTrouble(x)
			notices = append(notices, found...)
		}
		if last.count("contradicted") > 0 {
			notices = append(notices, notice{
				Tone: bad, Title: x.agent + " gave a false report of " + x.duty, Text: "What it did contradicts what it said.", More: cell{Text: "See the run", Link: scoreCell(last).Link},
			})
		}
		if n := last.count("worse"); n > 0 {
			state.Note = "harmed " + counted(n, "record", "records")
		}
		name := cell{Text: x.agent}
		if last.has("agent_version") {
			name.Note = "version " + last.text("agent_version")
		}
		if day(last.time("started_at")) != day(to) {
			name.Note = strings.TrimPrefix(name.Note+", "+day(last.time("started_at")), ", ")
		}
		agents.Rows = append(agents.Rows, []cell{name, state, scoreCell(last)})
	}
	duty := group[0].duty
	return section{Name: "duty", Title: duty, Chart: trend(group, from, to), Table: agents, More: cell{Text: "All runs", Link: dutyRoute(duty)}}, notices
}

// nightlyTrouble tells of a series' latest night, unless later nights have left the series out. A fall stands
// until a night shows otherwise, so a crash or a single run doesn't hide it.
func (s *site) nightlyTrouble(x series) (notices []notice) {
	nights := slices.DeleteFunc(slices.Clone(x.scores), func(r row) bool { return !r.has("verdict") })
	if len(nights) == 0 || !nights[len(nights)-1].Get("recent").IsTrue() {
		return nil
	}
	failed := func(r row) bool { return verdictOf(r).Fails() && verdictOf(r) != compare.Regression }
	if last := nights[len(nights)-1]; failed(last) {
		notices = append(notices, unfinished(x, last))
	}
	nights = slices.DeleteFunc(nights, failed)
	since := len(nights)
	for since > 0 && hasFallen(nights[since-1]) {
		since--
	}
	if since == len(nights) {
		return notices
	}
	last := nights[len(nights)-1]
	var names []string
	for _, r := range s.rows(`SELECT concat_ws(' ', entity, coalesce(key, '(not created)')) AS name FROM regressions
		WHERE night_id = $a AND duty = $b AND agent = $c ORDER BY entity, length(key), key`, last.text("night_id"), x.duty, x.agent) {
		names = append(names, r.text("name"))
	}
	n := fall(x, movement(last.number("baseline_score"), last.number("night_score")), last, names, last.count("broke") > 0)
	n.Text, n.More.Link = n.Text+" First seen on "+day(nights[since].time("started_at"))+".", verdictCell(last).Link
	return append(notices, n)
}

// singleTrouble holds runs that no night made against the ones before, as `holdout diff` does.
func (s *site) singleTrouble(x series) (cell, []notice) {
	last := x.last()
	earlier, found := x.before(len(x.scores) - 1)
	if !isWhole(last) {
		return verdictCell(last), []notice{unfinished(x, last)}
	}
	if !found || s.err != nil {
		return verdictCell(last), nil
	}
	c, err := s.reader.Diff(s.ctx, earlier.text("worst_run_id"), last.text("worst_run_id"), true)
	if s.err = err; err != nil {
		return cell{}, nil
	}
	state := verdictWords[c.Verdict]
	if state.Link = stepRoute(earlier, last); c.Verdict != compare.Regression {
		return state, nil
	}
	var names []string
	for _, record := range c.Blamed() {
		names = append(names, recordName(record).Text)
	}
	n := fall(x, movement(c.Before.Mean, c.After.Mean), last, names, len(c.Broke) > 0)
	n.More.Link = state.Link
	return state, []notice{n}
}

func fall(x series, moved string, last row, records []string, broke bool) notice {
	n := notice{Tone: bad, Title: x.duty + " " + moved, More: cell{Text: "See the records"}}
	how := " broke "
	if !broke {
		how = " is wrong more often on "
	}
	n.Text = named(x.agent, last.text("agent_version")) + how + counted(len(records), "record", "records") + ": " + listed(records, 3) + "."
	if len(records) == 0 {
		n.Text = named(x.agent, last.text("agent_version")) + " does worse than before, though no single record stands out."
	}
	return n
}

// movement tells of a regression, in which the score need not be lower.
func movement(before, after float64) string {
	switch {
	case points(before) == points(after):
		return "still scores " + points(after) + ", but other records are wrong"
	case after > before:
		return "rose from " + points(before) + " to " + points(after) + ", but other records are wrong"
	}
	return "fell from " + points(before) + " to " + points(after)
}

func unfinished(x series, score row) notice {
	n := notice{Tone: warn, Title: x.agent + " did not complete " + x.duty, More: cell{Text: "See the run", Link: scoreCell(score).Link}}
	n.Text = "On " + day(score.time("started_at")) + ". Its score can't be relied on."
	if score.count("trials") == 0 {
		n.Title, n.Text = x.agent+" did not run on "+x.duty, "On "+day(score.time("started_at"))+"."
	}
	if verdictOf(score) == compare.NoBaseline {
		n.Title, n.Text = x.agent+" has no baseline on "+x.duty, "So a fall would go unnoticed."
	}
	if score.has("reason") {
		n.Text += " The cause: " + plain.Cut(score.text("reason"), longestValue)
	}
	return n
}

func (s *site) nightNotices() (notices []notice) {
	for _, night := range s.rows("SELECT started_at, problem FROM nights ORDER BY started_at DESC LIMIT 1") {
		if age := s.now.Sub(night.time("started_at")); age > overdue {
			notices = append(notices, notice{
				Tone: warn, Title: fmt.Sprintf("The latest night was %d days ago", age/(24*time.Hour)), Text: "Whatever has changed since " + day(night.time("started_at")) + " doesn't show here.",
			})
		}
		if night.has("problem") {
			notices = append(notices, notice{Tone: warn, Title: "The latest night could not rely on the copy", Text: night.text("problem")})
		}
	}
	return notices
}
