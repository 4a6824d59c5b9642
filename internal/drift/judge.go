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

func (t Test) proven(track *Track) (share Share, pooled bool) {
	if op := t.Proof[track.Operation]; op != nil && op.Total > 0 {
		return Share{op.failures(track.Field), op.Total}, false
	}
	sum := t.Proof.Sum()
	return Share{sum.Total - sum.Matched, sum.Total}, true
}

func (t Test) step(track *Track, op *Operation, end int64) (turn Turn, turned bool) {
	seen := Share{op.failures(track.Field), op.Total}
	turn = Turn{Operation: track.Operation, Field: track.Field, Example: op.examples[track.Field]}
	turn.Proven, turn.Pooled = t.proven(track)
	turn.Allowed = min(1, turn.Proven.ceiling()+t.Tolerance)
	if track.past(end) {
		return turn, false
	}
	track.Run = track.Run.plus(seen)
	switch above := track.Run.Rate() > turn.Allowed; {
	case track.Open() && !above && track.Run.atMost((turn.Allowed+track.Fall.Rate())/2) < recoveryChance:
		turn.Seen, track.Fall, track.Run = track.Run, Share{}, Share{}
	case track.Open() && above:
		track.Run = Share{}
	case track.Open():
	case seen.atLeast(turn.Allowed) < fallChance:
		turn.Seen, track.Fall, track.Run = seen, seen, Share{}
	case track.Run.atLeast(turn.Allowed) < fallChance:
		turn.Seen, track.Fall, track.Run = track.Run, track.Run, Share{}
	case !above:
		track.Run = Share{}
	}
	if turn.Fell = track.Open(); turn.Fell || turn.Seen.Of > 0 {
		track.Through = &end
	}
	return turn, turn.Seen.Of > 0
}
