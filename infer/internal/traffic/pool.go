package traffic

import (
	"hash/maphash"
	"slices"

	"holdout/schemas/value"
)

// pool keeps one of each list and object. Answers show the same records over and over, and every pass over them
// would otherwise wait for memory more, the longer the recording is.
type pool struct {
	seed   maphash.Seed
	values map[uint64]value.V
	names  map[uint64][]string
	stack  []value.V
}

func newPool() *pool {
	return &pool{seed: maphash.MakeSeed(), values: map[uint64]value.V{}, names: map[uint64][]string{}}
}

// share gives a value that is v in every respect, down to the order of members and the spelling of numbers.
func (p *pool) share(v value.V) value.V {
	if v.Kind() != value.KindList && v.Kind() != value.KindObject {
		return v
	}
	const prime = 1099511628211
	form := uint64(v.Kind())
	for _, name := range v.Names() {
		form = form*prime ^ maphash.String(p.seed, name)
	}
	start, hash := len(p.stack), form
	for _, item := range v.Items() {
		item = p.share(item)
		p.stack, hash = append(p.stack, item), hash*prime^maphash.Comparable(p.seed, item)
	}
	items := p.stack[start:]
	p.stack = p.stack[:start]
	if known := p.values[hash]; known.Kind() == v.Kind() && slices.Equal(known.Items(), items) && slices.Equal(known.Names(), v.Names()) {
		return known
	}
	if items = slices.Clip(slices.Clone(items)); v.Kind() == value.KindList {
		v = value.List(items...)
	} else {
		if !slices.Equal(p.names[form], v.Names()) {
			p.names[form] = slices.Clip(v.Names())
		}
		v = value.Object(p.names[form], items)
	}
	p.values[hash] = v
	return v
}
