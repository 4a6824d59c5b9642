package traffic

import (
	"slices"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

func (l *learner) typeField(f *field) {
	if f.target != nil {
		return
	}
	var all []value.V
	times := f != f.entity.key
	formats := make([]string, len(f.members))
	for i, m := range f.members {
		values := m.samples()
		all = append(all, values...)
		m.format = numberFormat(values)
		format, exact := l.timeFormat(values)
		formats[i], times = format, times && (exact || len(values) == 0)
		if format != "" && (f.format == "" || m.shape.source == "") {
			f.format = format
		}
	}
	f.Type = table.ExactType(all)
	f.typeSpelledNumbers()
	f.many = slices.ContainsFunc(all, func(v value.V) bool { return v.Kind() == value.KindList })
	switch {
	case len(all) == 0:
		f.Type = schemas.TypeJSON // nothing says what it may hold
	case times:
		f.Type = schemas.TypeTime
		for i, m := range f.members {
			if m.format = formats[i]; m.format == "" {
				m.format = f.format
			}
		}
	case f.Type == schemas.TypeJSON:
		f.typeMixed()
	}
}

// typeSpelledNumbers makes a number of a field that answers show as text, so that it compares and sorts as one.
func (f *field) typeSpelledNumbers() {
	formats := make([]string, len(f.members))
	var numbers []value.V
	for i, m := range f.members {
		if formats[i] = spelledFormat(m.samples()); formats[i] == "" {
			formats[i] = m.format
			if slices.ContainsFunc(m.samples(), func(v value.V) bool { return v.Kind() != value.KindNumber }) {
				return
			}
		}
		for _, v := range m.samples() {
			n, _ := value.Number(v.String())
			numbers = append(numbers, n)
		}
	}
	if len(numbers) == 0 {
		return
	}
	f.Type = table.ExactType(numbers)
	for i, m := range f.members {
		m.format = formats[i]
	}
}

// typeMixed lets the API's kind of value win over that which ingest guessed for a column of text.
func (f *field) typeMixed() {
	var shown []value.V
	for _, m := range f.members {
		if m.shape.source == "" {
			shown = append(shown, m.samples()...)
		}
	}
	if kind := table.ExactType(shown); len(shown) > 0 && !f.many {
		f.Type = kind
	}
}

// typeReference types a field that holds records, and works out how members that are mere values name them.
func (f *field) typeReference() {
	f.Ref, f.Type = f.target.name, f.target.key.Type
	if f.many {
		f.Type = schemas.TypeJSON
	}
	for _, m := range f.members {
		values := flatten(m.samples())
		if m.nested != nil || len(values) == 0 {
			continue
		}
		if share(values, f.target.hasKey) >= 0.9 {
			if f.target.key.Type == schemas.TypeInteger {
				m.format = spelledFormat(values)
			}
			continue
		}
		m.byValue = map[string]value.V{}
		for _, by := range f.target.fields {
			index := map[string]value.V{}
			for _, r := range f.target.records {
				index[r.sample.Get(by.Name).Key()] = r.key
			}
			if share(values, func(v value.V) bool { return !index[v.Key()].IsAbsent() }) >= 0.9 && len(index) > len(m.byValue) {
				m.by, m.byValue = by, index
			}
		}
	}
}
