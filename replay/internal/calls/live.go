package calls

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/drift"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
)

// maxStamps bounds the memory of when writes were made. Forgetting one can only turn a match into a mismatch.
const maxStamps = 1 << 18

// Live is the resynchronised run, for calls that are still coming in.
type Live struct {
	state   *twin.Copy
	sighted *ids
	last    schemas.Order
	// follower, if set, moves the state on.
	follower Follower
}

// Follower takes in events as the tables of a replay do.
type Follower interface {
	Take(event *schemas.Event)
	State() *twin.Copy
}

// Following starts before the first event, and has to be given all of them. Unlike a state read from tables, it
// knows which keys were only guessed.
func Following(model *schemas.Model, program *twin.Program, follower Follower) *Live {
	l := NewLive(model, program, nil)
	l.state, l.follower, l.last = follower.State(), follower, schemas.Order{Time: math.MinInt64}
	return l
}

// NewLive starts from the state after the last event that the model learned from.
func NewLive(model *schemas.Model, program *twin.Program, tables []*table.Table) *Live {
	through := model.Learned.Through
	return &Live{
		// Under the seed that built the tables, the copy would draw their ids again.
		state:   program.NewCopy(program.Base(tables, through), seed+1),
		sighted: newRulebook(Input{Model: model, Program: program}).exportedIDs(tables, through),
		last:    through,
	}
}

// Recall notes a call whose effect the state already has. Such calls may come in any order.
func (l *Live) Recall(event *schemas.Event) {
	l.sighted.keep(event.Call)
	l.stamp(event)
}

func (l *Live) stamp(event *schemas.Event) {
	if l.sighted.isRead(&event.Call.Request) {
		return
	}
	b, now := l.sighted.rulebook, clock(event).UnixMicro()
	at, _ := slices.BinarySearch(b.stamps, now)
	if b.stamps = slices.Insert(b.stamps, at, now); len(b.stamps) > maxStamps {
		b.stamps = slices.Delete(b.stamps, 0, maxStamps/2)
	}
}

// Check asks the copy, and changes nothing.
func (l *Live) Check(event *schemas.Event) drift.Check {
	request := &event.Call.Request
	route, _ := l.sighted.program.Match(request)
	check := drift.Check{Kind: drift.Call, Operation: route, Unknown: route == "", Unchecked: event.Order().Compare(l.last) <= 0}
	if check.Unknown {
		check.Operation = guessRoute(request)
	}
	if check.Unchecked {
		return check
	}
	if l.follower != nil {
		l.state = l.follower.State()
	}
	known := l.sighted.trial()
	result := l.state.Try(known.request(request), clock(event), seed)
	if result.Uncovered != "" {
		check.Example = target(request) + ": " + result.Uncovered
		return check
	}
	check.Covered = true
	if wrong := compare(known, event, &result.Response).wrong; wrong != nil {
		check.Wrong, check.Example = []string{FieldOf(wrong.cause)}, target(request)+": "+wrong.detail
		if statusCause.MatchString(wrong.cause) {
			check.Example = target(request) + ": " + wrong.cause
		}
	}
	return check
}

// Apply takes in a call with its real answer, or a row that the model imports.
func (l *Live) Apply(event *schemas.Event) {
	if order := event.Order(); order.Compare(l.last) > 0 {
		l.last = order
	} else if event.Call != nil && l.sighted.isRead(&event.Call.Request) {
		return // what it shows may have changed since
	}
	if l.follower != nil {
		l.follower.Take(event)
	} else {
		l.state.Learn(event)
	}
	if event.Call != nil {
		l.Recall(event)
	} else {
		l.sightRow(event)
	}
}

func (l *Live) sightRow(event *schemas.Event) {
	for entity := range l.sighted.unforeseeable {
		if !l.state.Record(entity, event.Key).IsAbsent() {
			l.sighted.bind(entity, event.Key, event.Key)
		}
	}
}

var (
	statusCause = regexp.MustCompile(`^status \d+ where`)
	causeEnding = regexp.MustCompile(` (differs|is missing|is extra|is another record|has another length)$`)
)

// FieldOf names the part of an answer that a mismatch's cause is about.
func FieldOf(cause string) string {
	switch path := causeEnding.ReplaceAllString(cause, ""); {
	case statusCause.MatchString(cause):
		return "(status)"
	case path == "$":
		return "(body)"
	default:
		return strings.TrimPrefix(strings.TrimPrefix(path, "$"), ".")
	}
}
