package eventid

import (
	"cmp"
	"runtime"
	"slices"

	"holdout/internal/mapped"
	"holdout/schemas"
)

// Tally counts how often each content has come in one file. Its zero value is ready.
//
// While a file keeps to the order of time, only the contents of its latest moment can come again. The others are
// merely listed, in case that order ends, which costs far less than a Set.
type Tally struct {
	// Set is empty until the order ends.
	Set
	repeats map[schemas.EventID]uint32

	unordered bool
	moment    int64
	direction int
	latest    []schemas.EventID
	listed    []*mapped.File
	// room is what is left of the last of those.
	room []byte
}

const (
	idSize = len(schemas.EventID{})
	// mostAtOnce bounds the contents of one moment, which are searched one by one.
	mostAtOnce = 64
	// The list grows by pages of 1 KiB, 2 KiB and so on, up to so many doublings.
	listDoublings = 14
)

// Count gives how many equal contents came before.
func (t *Tally) Count(content schemas.EventID) uint32 {
	if !t.unordered {
		t.endOrder()
	}
	if t.Add(content) {
		return 0
	}
	return t.again(content)
}

// CountAt is Count for a content that can come at no other moment.
func (t *Tally) CountAt(content schemas.EventID, moment int64) uint32 {
	if t.unordered || !t.advance(moment) || len(t.latest) == mostAtOnce {
		return t.Count(content)
	}
	if slices.Contains(t.latest, content) {
		return t.again(content)
	}
	if t.latest = append(t.latest, content); len(t.room) == 0 {
		page := mapped.Blank(1 << (10 + min(len(t.listed), listDoublings)))
		t.listed, t.room = append(t.listed, page), page.Data
	}
	t.room = t.room[copy(t.room, content[:]):]
	return 0
}

func (t *Tally) again(content schemas.EventID) uint32 {
	if t.repeats == nil {
		t.repeats = map[schemas.EventID]uint32{}
	}
	t.repeats[content]++
	return t.repeats[content]
}

// advance reports whether the moment keeps to the order so far, rising or falling.
func (t *Tally) advance(moment int64) bool {
	if direction := cmp.Compare(moment, t.moment); direction != 0 && t.listed != nil {
		if direction == -t.direction {
			return false
		}
		t.direction, t.latest = direction, t.latest[:0]
	}
	t.moment = moment
	return true
}

func (t *Tally) endOrder() {
	for i, page := range t.listed {
		ids := page.Data
		if i == len(t.listed)-1 {
			ids = ids[:len(ids)-len(t.room)]
		}
		for id := range slices.Chunk(ids, idSize) {
			t.Add(schemas.EventID(id))
		}
		runtime.KeepAlive(page)
	}
	t.unordered, t.listed, t.room = true, nil, nil
}
