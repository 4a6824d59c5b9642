package index

import (
	"cmp"
	"slices"
	"strconv"

	"holdout/schemas/value"
)

// gather gives the values met, null first, and each row's place among them. Only the first ones met are
// sure to stand there once: remembering all would cost more than sorting the repeats.
func gather(rows int, read func(row int) value.V) (values []value.V, ids []int32) {
	const remembered = 1 << 14
	values, ids = []value.V{value.Null()}, make([]int32, rows)
	seen := map[value.V]int32{}
	for row := range rows {
		v := read(row)
		if v.IsNil() {
			continue
		}
		id, known := seen[v]
		if !known {
			if id = int32(len(values)); id < remembered {
				seen[v] = id
			} else if id == remembered {
				values = slices.Grow(values, rows-row)
			}
			values = append(values, v)
		}
		ids[row] = id
	}
	return values, ids
}

// sketch settles most comparisons without a look at the value itself.
type sketch struct {
	// near never falls as the values of one kind rise.
	near float64
	id   int32
	kind value.Kind
}

func compareSketches(a, b sketch) int {
	if a.kind != b.kind {
		return cmp.Compare(a.kind, b.kind)
	}
	return cmp.Compare(a.near, b.near)
}

// distinct sorts values and drops the repeats. It also gives the code of each.
func distinct(values []value.V) (sorted []value.V, codes []int32) {
	sketches := make([]sketch, len(values))
	for id, v := range values {
		sketches[id] = sketch{nearest(v), int32(id), v.Kind()}
	}
	sortSketches(sketches, values, 0)
	sorted, codes = make([]value.V, 0, len(values)), make([]int32, len(values))
	for _, s := range sketches {
		if len(sorted) == 0 || !sorted[len(sorted)-1].Equal(values[s.id]) {
			sorted = append(sorted, values[s.id])
		}
		codes[s.id] = int32(len(sorted) - 1)
	}
	return sorted, codes
}

// sketchBytes is how much of a text a float holds exactly.
const sketchBytes = 6

// sortSketches takes sketches of texts from some byte on. Many texts that start alike are sketched again further on.
func sortSketches(sketches []sketch, values []value.V, from int) {
	const few, farthest = 16, 240
	slices.SortFunc(sketches, compareSketches)
	for len(sketches) > 0 {
		n := 1
		for n < len(sketches) && compareSketches(sketches[0], sketches[n]) == 0 {
			n++
		}
		alike, next := sketches[:n], from+sketchBytes
		goesOn := func(s sketch) bool { return len(values[s.id].String()) > next }
		if n > few && alike[0].kind == value.KindText && next < farthest && slices.ContainsFunc(alike, goesOn) {
			for i, s := range alike {
				alike[i].near = textSketch(values[s.id].String(), next)
			}
			sortSketches(alike, values, next)
		} else if n > 1 {
			slices.SortFunc(alike, func(a, b sketch) int { return value.Compare(values[a.id], values[b.id]) })
		}
		sketches = sketches[n:]
	}
}

func textSketch(text string, from int) float64 {
	var sketch uint64
	for i := from; i < from+sketchBytes; i++ {
		if sketch <<= 8; i < len(text) {
			sketch |= uint64(text[i])
		}
	}
	return float64(sketch)
}

func nearest(v value.V) float64 {
	if n, whole := v.Int(); whole {
		return float64(n)
	}
	switch v.Kind() {
	case value.KindTime:
		return float64(v.Micros())
	case value.KindNumber:
		f, _ := strconv.ParseFloat(v.String(), 64) // infinite beyond the range
		return f
	case value.KindText:
		return textSketch(v.String(), 0)
	default:
		return 0
	}
}
