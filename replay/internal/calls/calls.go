// Package calls replays held-out requests against a copy and compares whole answers.
package calls

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/causes"
	"holdout/schemas"
)

// Input is a copy and recorded calls.
type Input struct {
	Model   *schemas.Model
	Program *twin.Program
	// Tables are the copy's own. Corrected have taken in every event, held-out answers included.
	Tables, Corrected []*table.Table
	// Events are all events in order, and HeldOut the calls among them that are replayed.
	Events, HeldOut []*schemas.Event
	// Learned reports whether the model learned from a call of an episode.
	Learned func(*schemas.Event) bool
}

const seed = 1

type run struct {
	Input
	*rulebook
	report schemas.CallFidelity

	// sighted has the ids that real answers have shown so far.
	sighted       *ids
	conversations map[string]bool
	// recordings have the latest answer to each request before the held-out calls.
	recordings map[string]*schemas.Response
	writes     map[schemas.Order]bool

	operations            map[string]*schemas.Tally
	loose                 map[allowance]int
	mismatches, uncovered causes.Set
	gaps                  skeleton
}

// Replay gives the report, and an overrides file to fill in if any call was uncovered.
func Replay(ctx context.Context, in Input) (*schemas.CallFidelity, []byte, error) {
	start := justBefore(in.HeldOut[0])
	r := &run{
		Input: in, rulebook: newRulebook(in), conversations: map[string]bool{},
		recordings: map[string]*schemas.Response{}, writes: map[schemas.Order]bool{},
		operations: map[string]*schemas.Tally{}, loose: map[allowance]int{},
	}
	r.sighted = r.exportedIDs(in.Tables, start)
	for _, event := range in.Events {
		if event.Call != nil && (in.Model.Episodes && in.Learned(event) || !in.Model.Episodes && event.Order().Compare(start) <= 0) {
			r.recordings[fingerprint(&event.Call.Request)] = &event.Call.Response
			r.sighted.keep(event.Call)
		}
	}
	stages := r.newStages(start)
	for _, event := range in.HeldOut {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		r.replay(stages.of(event), event)
	}
	r.finish()
	return &r.report, r.gaps.encode(), nil
}

func justBefore(event *schemas.Event) schemas.Order {
	order := event.Order()
	order.Position--
	return order
}

// clock is the moment at which the real system is taken to have acted.
func clock(event *schemas.Event) time.Time {
	return time.UnixMicro(event.Time).UTC().Add(event.Call.Took / 2)
}

func (b *rulebook) isRead(r *schemas.Request) bool {
	if r.Method == schemas.MethodTool {
		route, _ := b.program.Match(r)
		return route != "" && b.tools[route] != write
	}
	return r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
}

func target(r *schemas.Request) string {
	if r.Method == schemas.MethodTool {
		return fmt.Sprintf("%s %.200s", schemas.ToolName(r.Method+" "+r.Path), r.Body)
	}
	pairs := make([]string, len(r.Query))
	for i, pair := range r.Query {
		pairs[i] = url.QueryEscape(pair.Name) + "=" + url.QueryEscape(pair.Value)
	}
	return strings.TrimSuffix(r.Method+" "+r.Path+"?"+strings.Join(pairs, "&"), "?")
}

func fingerprint(r *schemas.Request) string {
	if r.Method == schemas.MethodTool { // whose target spells the arguments in the order sent
		return r.Path + "\n" + r.Body.Key()
	}
	return target(r) + "\n" + r.Body.Key()
}

// outcome is how one copy did on one call.
type outcome struct {
	uncovered string
	wrong     *difference
	loose     map[allowance]bool
}

func (o outcome) matched() bool { return o.uncovered == "" && o.wrong == nil }

func (o outcome) countIn(tallies ...*schemas.Tally) {
	for _, tally := range tallies {
		tally.Count(o.uncovered == "", o.matched())
	}
}

// ask gives a copy the request, and never the answer.
func (r *run) ask(c *twin.Copy, known *ids, event *schemas.Event) outcome {
	result := c.Do(known.request(&event.Call.Request), clock(event))
	if result.Uncovered != "" {
		return outcome{uncovered: result.Uncovered}
	}
	return compare(known, event, &result.Response)
}

func (r *run) replay(s *stage, event *schemas.Event) {
	call := event.Call
	route, _ := r.Program.Match(&call.Request)
	known := route != ""
	if !known {
		route = guessRoute(&call.Request)
	}
	if r.operations[route] == nil {
		r.operations[route] = &schemas.Tally{}
	}
	free := r.ask(s.free, s.ids, event)
	free.countIn(append(r.kinds(s, event), &r.report.Tally, r.operations[route])...)
	for used := range free.loose {
		r.loose[used]++
	}
	corrected := r.ask(r.resynchronised(s, event), r.sighted.trial(), event)
	corrected.countIn(&r.report.Resynchronised)
	r.countBaseline(event, route, free)
	if r.sighted.keep(call); s.corrected != nil {
		s.corrected.Learn(event)
	}

	// The call's number finds it in a recording that is all on one line.
	example := schemas.Example{File: event.Source.Name, Line: event.Line, Subject: fmt.Sprintf("#%d %s", r.report.Total, target(&call.Request))}
	if corrected.wrong != nil {
		example.Detail = corrected.wrong.detail
		r.mismatches.Add(route+": "+corrected.wrong.cause, event.Order(), example)
	}
	if example.Detail = ""; free.uncovered != "" {
		if !known {
			free.uncovered = "no operation is known"
		}
		r.uncovered.Add(route+": "+free.uncovered, event.Order(), example)
		r.gaps.add(route, known, free.uncovered, event)
	}
	if !free.matched() && corrected.matched() {
		r.report.KnockOn++
	}
}

func (r *run) countBaseline(event *schemas.Event, route string, free outcome) {
	recorded := r.recordings[fingerprint(&event.Call.Request)]
	matched := recorded != nil && compare(r.sighted.trial(), event, recorded).matched()
	if matched {
		r.report.Baseline++
	}
	if event.Call.Request.Method == schemas.MethodTool {
		r.countTool(event, route, free, recorded != nil, matched)
	}
}

// kinds gives the tallies that a call belongs to, by its real answer.
func (r *run) kinds(s *stage, event *schemas.Event) []*schemas.Tally {
	written := r.written
	if s.corrected != nil {
		written = s.wrote
	}
	switch call := event.Call; {
	case call.Response.Status >= http.StatusBadRequest:
		return []*schemas.Tally{&r.report.Errors}
	case !r.isRead(&call.Request):
		r.writes[event.Order()] = true
		return []*schemas.Tally{&r.report.Writes}
	case slices.ContainsFunc(r.Program.Sightings(&call.Request, call.Response.Body), written):
		return []*schemas.Tally{&r.report.Reads, &r.report.ReadsOfWritten}
	}
	return []*schemas.Tally{&r.report.Reads}
}

// written reports whether one of the calls replayed so far has changed a record.
func (r *run) written(record twin.Sighting) bool {
	for _, t := range r.Corrected {
		if t.Entity() != record.Entity {
			continue
		}
		if at := t.Find(record.Key); at >= 0 {
			for row, to := t.Versions(at); row < to; row++ {
				if r.writes[t.Order(row)] {
					return true
				}
			}
		}
	}
	return false
}

func (r *run) finish() {
	for _, route := range slices.Sorted(maps.Keys(r.operations)) {
		r.report.Operations = append(r.report.Operations, schemas.OperationFidelity{Route: route, Tally: *r.operations[route]})
	}
	r.report.Loose = []schemas.Allowance{}
	for used, calls := range r.loose {
		r.report.Loose = append(r.report.Loose, schemas.Allowance{Field: used.field, How: used.how, Calls: calls})
	}
	slices.SortFunc(r.report.Loose, func(a, b schemas.Allowance) int {
		return cmp.Or(cmp.Compare(a.How, b.How), cmp.Compare(a.Field, b.Field))
	})
	r.report.Mismatches, r.report.Uncovered = r.mismatches.List(), r.uncovered.List()
}
