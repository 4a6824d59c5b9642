package hub

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"holdout/internal/fleet"
	"holdout/internal/fleet/roster"
	"holdout/internal/probe"
	"holdout/internal/probe/checks"
)

func (h *Hub) giveWork(c *call) error {
	var poll fleet.Poll
	if err := read(c, smallBody, &poll); err != nil {
		return err
	}
	work, news := h.workFor(c.caller, &poll)
	if work.Assignments == nil {
		if err := h.hold(c, news); err != nil {
			return err
		}
		work, _ = h.workFor(c.caller, &poll)
	}
	return answer(c, work)
}

func (h *Hub) workFor(node *roster.Member, poll *fleet.Poll) (work fleet.Work, news <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	work.Now = time.Now().UTC()
	for _, r := range h.open {
		work.Open = append(work.Open, r.Plan.ID)
		if len(r.pending[node.Name]) > 0 && !poll.Full && work.Now.Before(r.Deadline) && !slices.Contains(poll.Holding, r.Plan.ID) {
			work.Assignments = append(work.Assignments, h.assign(r, node))
		}
	}
	return work, h.news
}

// assign goes by the node's trust as it is now. One that has lost it since the round began reports that as its fault.
func (h *Hub) assign(r *round, node *roster.Member) fleet.Assignment {
	a := fleet.Assignment{
		Round: r.Plan.ID, Lasts: time.Until(r.Deadline), Tasks: slices.Sorted(maps.Keys(r.pending[node.Name])),
		Questions: make([]*probe.Question, len(r.Plan.Entries)), Secrets: probe.Secrets{},
	}
	for i := range r.Plan.Entries {
		if entry := &r.Plan.Entries[i]; r.members[node.Name].Asks(entry) {
			if a.Questions[i] = &entry.Question; node.MayAsk(&entry.Question.Target) {
				h.loadSecrets(a.Secrets, entry)
			}
		}
	}
	return a
}

func (h *Hub) loadSecrets(into probe.Secrets, entry *probe.Entry) {
	_ = into.Load(entry.Question.Target.Variables(), h.Getenv) // a node that lacks one says so in its results
}

// deliveryLimit has room for the longest answer, as text and as JSON, with every byte escaped.
var deliveryLimit = 13 * probe.MaxLimits.Bytes

// takeResults answers only once the results are in the log. Whose they are is decided by the token alone.
func (h *Hub) takeResults(c *call) error {
	var delivery fleet.Delivery
	if err := read(c, deliveryLimit, &delivery); err != nil {
		return err
	}
	if len(delivery.Reports) > fleet.MaxReports {
		return &refusalError{http.StatusRequestEntityTooLarge, fmt.Sprintf("a delivery holds at most %d reports", fleet.MaxReports)}
	}
	node := c.caller.Name
	if slices.ContainsFunc(delivery.Reports, func(r fleet.Report) bool { return r.Node != node }) {
		return &refusalError{http.StatusForbidden, "this token can report only as " + node}
	}
	receipt, rounds := fleet.Receipt{Refused: map[int]string{}}, map[string]*round{}
	var results []probe.Result
	for i := range delivery.Reports {
		report := &delivery.Reports[i]
		if _, known := rounds[report.Round]; !known {
			found, err := h.find(report.Round)
			if err != nil {
				return err
			}
			rounds[report.Round] = found
		}
		r := rounds[report.Round]
		if why := r.refuses(report); why != "" {
			receipt.Refused[i] = why
		} else if h.lacks(r, report) {
			results = append(results, h.check(r, report))
		}
	}
	if err := h.store(results); err != nil {
		return err
	}
	h.tick(delivery.Reports, rounds)
	return answer(c, receipt)
}

func (r *round) refuses(report *fleet.Report) string {
	if r == nil {
		return "the hub knows no such round"
	}
	member := r.members[report.Node]
	if member == nil || report.Task < 0 || report.Task >= r.Plan.Repeats*len(r.Plan.Entries) || !member.Asks(r.Plan.Entry(report.Task)) {
		return "this node was given no such task"
	}
	return ""
}

// lacks spares the log most repeats. Any others are dropped by their id on the way to the warehouse.
func (h *Hub) lacks(r *round, report *fleet.Report) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return r.pending == nil || r.pending[report.Node][report.Task]
}

func (h *Hub) check(r *round, report *fleet.Report) probe.Result {
	secrets := probe.Secrets{}
	h.loadSecrets(secrets, r.Plan.Entry(report.Task))
	secrets.Scrub(&report.Seen)
	// Whatever the node's clock says, the probe lies between the round's start and now.
	if now := time.Now(); report.Seen.Started.After(now) {
		report.Seen.Started = now
	} else if report.Seen.Started.Before(r.Plan.Started) {
		report.Seen.Started = r.Plan.Started
	}
	report.Seen.Started = report.Seen.Started.UTC()
	return checks.Result(r.Plan, r.members[report.Node].Origin, report.Task, &report.Seen)
}

// tick strikes stored results off their rounds.
func (h *Hub) tick(reports []fleet.Report, rounds map[string]*round) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, report := range reports {
		pending := cmp.Or(rounds[report.Round], &round{}).pending[report.Node]
		if delete(pending, report.Task); len(pending) == 0 {
			select {
			case h.wake <- struct{}{}:
			default:
			}
		}
	}
}
