package kafkalog

import (
	"cmp"
	"slices"
	"sort"
)

// stretch is a partition, a first offset, and the offset after the last.
type stretch [3]int64

// offsets is a set of places in a topic, as sorted stretches that neither touch nor overlap.
type offsets []stretch

// with leaves o as it is.
func (o offsets) with(more []stretch) (merged offsets) {
	all := slices.Concat(o, more)
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	for _, s := range all {
		merged = merged.extend(s)
	}
	return merged
}

// extend adds a stretch that doesn't start before the last one.
func (o offsets) extend(s stretch) offsets {
	if n := len(o) - 1; n >= 0 && o[n][0] == s[0] && s[1] <= o[n][2] {
		o[n][2] = max(o[n][2], s[2])
		return o
	}
	return append(o, s)
}

// within gives the stretches that overlap from to to.
func (o offsets) within(partition int, from, to int64) offsets {
	p := int64(partition)
	first := sort.Search(len(o), func(i int) bool { return o[i][0] > p || o[i][0] == p && o[i][2] > from })
	last := sort.Search(len(o), func(i int) bool { return o[i][0] > p || o[i][0] == p && o[i][1] >= to })
	return o[first:max(first, last)]
}

func (o offsets) count(partition int, from, to int64) (n int64) {
	for _, s := range o.within(partition, from, to) {
		n += min(s[2], to) - max(s[1], from)
	}
	return n
}

func (o offsets) has(partition int, offset int64) bool {
	return len(o.within(partition, offset, offset+1)) > 0
}

func (o offsets) end(partition int) int64 {
	if all := o.within(partition, 0, 1<<62); len(all) > 0 {
		return all[len(all)-1][2]
	}
	return 0
}
