package drift

import (
	"maps"
	"slices"
)

const (
	// A fall must be this unlikely at the allowed rate, and a recovery at a rate halfway to the fall's.
	fallChance     = 1e-6
	recoveryChance = 1e-3
	// maxTracks bounds what a stream of ever new unknown routes can leave behind.
	maxTracks = 1000
)

// Test judges windows against a proof.
type Test struct {
	Proof Tally
	// Tolerance is added to the share of failures that the proof allows.
	Tolerance float64
}

// Track is the evidence so far on one field of an operation or, with no Field, on all of it.
type Track struct {
	Operation string `json:"operation"`
	Field     string `json:"field,omitempty"`
	// Fall is what raised the alert, if one is open.
	Fall Share `json:"fall,omitzero"`
	// Run is the latest windows that point to a fall or, while an alert is open, to a recovery.
	Run Share `json:"run,omitzero"`
	// Through is the end of the latest window that had a part in an alert. Earlier ones are past history.
	Through *int64 `json:"through,omitempty"`
}

// Open reports whether the track has fallen and not yet recovered.
func (t Track) Open() bool { return t.Fall.Of > 0 }

func (t Track) past(end int64) bool { return t.Through != nil && end < *t.Through }

// Turn is a fall or a recovery.
type Turn struct {
	Operation, Field string
	Fell             bool
	// Seen is the evidence: the window's, or that of a run which ends with it.
	Seen, Proven Share
	// Pooled means that the proof has no event of this operation, so that Proven is of all others.
	Pooled  bool
	Allowed float64
	Example string
}

// Judge takes in a window, or late events of one, and gives the new tracks.
func (t Test) Judge(tracks []Track, window Tally, end int64) ([]Track, []Turn) {
	var turns []Turn
	for _, op := range window.Operations() {
		if op.Total == 0 {
			continue
		}
		var own map[string]Track
		own, tracks = takeTracks(tracks, op)
		explained := false
		for _, field := range slices.Backward(slices.Sorted(maps.Keys(own))) { // the whole operation comes last
			track := own[field]
			turn, turned := t.step(&track, op, end)
			if field == "" && explained && !own[field].Open() {
				continue // a field's alert says more
			}
			if explained = explained || track.Open() || track.past(end); turned {
				turns = append(turns, turn)
			}
			if track.Through != nil || track.Run.Of > 0 {
				tracks = append(tracks, track)
			}
		}
	}
	turns = append(turns, t.recoveries(tracks)...)
	if len(tracks) > maxTracks {
		if tracks = slices.DeleteFunc(tracks, func(t Track) bool { return !t.Open() && t.Run.Of == 1 }); len(tracks) > maxTracks {
			tracks = slices.DeleteFunc(tracks, func(t Track) bool { return !t.Open() })
		}
	}
	return tracks, turns
}

// takeTracks gives, by field, the tracks that a window bears on for one operation, and then the others.
func takeTracks(tracks []Track, op *Operation) (own map[string]Track, rest []Track) {
	own = map[string]Track{}
	for _, field := range append(slices.Collect(maps.Keys(op.Wrong)), "", Uncovered) {
		own[field] = Track{Operation: op.Name, Field: field}
	}
	for _, track := range tracks {
		if track.Operation == op.Name {
			own[track.Field] = track
		} else {
			rest = append(rest, track)
		}
	}
	return own, rest
}

// turn describes a track's evidence.
func (t Test) turn(track *Track, seen Share) Turn {
	turn := Turn{Operation: track.Operation, Field: track.Field, Seen: seen}
	if op := t.Proof[track.Operation]; op != nil && op.Total > 0 {
		turn.Proven = Share{op.failures(track.Field), op.Total}
	} else {
		sum := t.Proof.Sum()
		turn.Proven, turn.Pooled = Share{sum.Total - sum.Matched, sum.Total}, true
	}
	turn.Allowed = min(1, turn.Proven.ceiling()+t.Tolerance)
	return turn
}

// step adds a window to a track's run, and reports whether that makes it fall.
func (t Test) step(track *Track, op *Operation, end int64) (turn Turn, fell bool) {
	if track.past(end) {
		return turn, false
	}
	seen := Share{op.failures(track.Field), op.Total}
	turn, track.Run = t.turn(track, seen), track.Run.plus(seen)
	above := track.Run.Rate() > turn.Allowed
	if track.Open() {
		if track.Through = &end; above || seen.atLeast(turn.Allowed) < recoveryChance {
			track.Run = Share{}
		}
		return turn, false
	}
	if seen.atLeast(turn.Allowed) >= fallChance {
		turn.Seen = track.Run
	}
	if turn.Fell = turn.Seen.atLeast(turn.Allowed) < fallChance; turn.Fell {
		turn.Example, track.Fall, track.Through = op.examples[track.Field], turn.Seen, &end
	}
	if turn.Fell || !above {
		track.Run = Share{}
	}
	return turn, turn.Fell
}

// recoveries closes the tracks that have mended. A named field must have done so in every operation: after a
// change of rule, its updates fail only until each record has been touched once.
func (t Test) recoveries(tracks []Track) (turns []Turn) {
	mended := func(track *Track) bool {
		return track.Run.atMost((t.turn(track, track.Run).Allowed+track.Fall.Rate())/2) < recoveryChance
	}
	down := map[string]bool{}
	for i := range tracks {
		if track := &tracks[i]; track.Open() && track.Field != "" && track.Field[0] != '(' && !mended(track) {
			down[track.Field] = true
		}
	}
	for i := range tracks {
		if track := &tracks[i]; track.Open() && mended(track) && !down[track.Field] {
			turns = append(turns, t.turn(track, track.Run))
			track.Fall, track.Run = Share{}, Share{}
		}
	}
	return turns
}
