package lang

import (
	"slices"

	"holdout/schemas/value"
)

// Steady gives the same variables for a stretch in which nothing is written. A computed field that has no index
// is then read once for all searches, and not once for each.
func (s *Scope) Steady() *Scope {
	world := *s.World
	world.scans = map[scanKey]*scan{}
	return s.In(&world)
}

// scanKey has all that a computed field's values depend on, besides the state.
type scanKey struct {
	field *Field
	depth int
	past  bool
}

// scan is a field's value on every record.
type scan struct {
	records []Record
	values  []value.V
	// byText is nil unless every value is text or nil.
	byText map[string][]Record
}

// scanned is Where for a Steady scope.
func (s *Scope) scanned(e *Entity, f *Field, v value.V, past bool) []Record {
	key := scanKey{f, s.depth, past}
	all := s.scans[key]
	if all == nil {
		all = s.scan(e, f, past)
		s.scans[key] = all
	}
	if all.byText != nil && v.Kind() == value.KindText {
		return slices.Clone(all.byText[v.String()])
	}
	var found []Record
	for i, field := range all.values {
		if Holds(field, v) {
			found = append(found, all.records[i])
		}
	}
	return found
}

func (s *Scope) scan(e *Entity, f *Field, past bool) *scan {
	all := &scan{records: sortRecords(slices.Clone(s.state(past).Records(e))), byText: map[string][]Record{}}
	for _, r := range all.records {
		v := s.Read(e, r, f, past).V
		switch all.values = append(all.values, v); {
		case v.IsNil() || all.byText == nil:
		case v.Kind() == value.KindText:
			all.byText[v.String()] = append(all.byText[v.String()], r)
		default:
			all.byText = nil
		}
	}
	return all
}
