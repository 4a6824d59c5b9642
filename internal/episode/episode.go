// Package episode says where the conversations of a log begin, for those that learn from them and those that replay them.
package episode

import "holdout/schemas"

// Starts has the place of each conversation's first call.
type Starts map[string]schemas.Order

// Note takes in an event, in any order.
func (s Starts) Note(event *schemas.Event) {
	if event.Episode == "" {
		return
	}
	if start, seen := s[event.Episode]; !seen || event.Order().Compare(start) < 0 {
		s[event.Episode] = event.Order()
	}
}

// StartsOf notes all the events.
func StartsOf(events []*schemas.Event) Starts {
	s := Starts{}
	for _, event := range events {
		s.Note(event)
	}
	return s
}

// Of gives the start of an event's conversation, or the event's own place if it has none.
func (s Starts) Of(event *schemas.Event) schemas.Order {
	if start, ok := s[event.Episode]; ok {
		return start
	}
	return event.Order()
}

// Exported gives the earliest place by which every exported entity has had its first export. An episode starts
// from no earlier state, because a fixture is usually saved after the runs on it. The events must be in order.
func Exported(events []*schemas.Event) (place schemas.Order) {
	first := map[string]*schemas.Event{}
	for _, event := range events {
		if event.Source.Kind != schemas.SourceExport {
			continue
		}
		if first[event.Source.Entity] == nil {
			first[event.Source.Entity] = event
		}
		if first[event.Source.Entity].Time == event.Time {
			place = event.Order()
		}
	}
	return place
}

// Origin gives the place whose state an episode starts from, given its first call and what Exported gave.
func Origin(first, exported schemas.Order) schemas.Order {
	if first.Position--; first.Compare(exported) > 0 {
		return first
	}
	return exported
}
