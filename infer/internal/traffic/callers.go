package traffic

import (
	"fmt"
	"net/http"
	"slices"

	"holdout/schemas"
)

// findIdentities makes a caller of each credential that the system ever accepted.
func (l *learner) findIdentities() {
	byCredential := map[string]*schemas.Caller{}
	for _, c := range l.calls {
		credentials := c.Request.Credentials
		if len(credentials) > 0 && byCredential[credentials[0]] == nil && c.succeeded() {
			byCredential[credentials[0]] = &schemas.Caller{Name: fmt.Sprintf("caller-%d", len(l.callers)+1), Credentials: credentials[:1]}
			l.callers = append(l.callers, byCredential[credentials[0]])
		}
	}
	for _, c := range l.calls {
		if credentials := c.Request.Credentials; len(credentials) > 0 && c.Response.Status != http.StatusUnauthorized {
			c.caller = byCredential[credentials[0]]
		}
	}
}

// tally counts, for each caller, the records that one place showed.
type tally map[*schemas.Caller]map[*record]int

func (t tally) add(c *call, r *record) {
	if c.caller == nil || r == nil {
		return
	}
	if t[c.caller] == nil {
		t[c.caller] = map[*record]int{}
	}
	t[c.caller][r]++
}

// mapping gives each caller's record, if the place always shows one record for a caller, and not the same for all.
func (t tally) mapping() map[*schemas.Caller]*record {
	mapping, distinct := map[*schemas.Caller]*record{}, map[*record]bool{}
	total := 0
	for caller, records := range t {
		if len(records) > 1 {
			return nil
		}
		for r, n := range records {
			mapping[caller], distinct[r], total = r, true, total+n
		}
	}
	if len(distinct) < 2 || total < len(mapping)+2 {
		return nil
	}
	return mapping
}

// findCallerRecords finds the record that each caller stands for: the one that a path with no parameter
// shows it, or that the records it creates point at.
func (l *learner) findCallerRecords() {
	found := map[*entity]map[*schemas.Caller]*record{}
	note := func(e *entity, t tally) {
		for caller, r := range t.mapping() {
			if found[e] == nil {
				found[e] = map[*schemas.Caller]*record{}
			}
			found[e][caller] = r
		}
	}
	for _, r := range l.routes {
		if r.single != nil && !r.writes() && len(r.bindings) == 0 {
			note(r.single.nested.entity, r.tally(func(shown *record) *record { return shown }))
		}
		if r.created == nil {
			continue
		}
		for _, f := range r.created.entity.fields {
			if f.target != nil && !f.many && !f.input {
				note(f.target, r.tally(func(made *record) *record { return f.referent(made.first(f)) }))
			}
		}
	}
	for _, e := range l.entities {
		if len(found[e]) > len(found[l.callerEntity]) {
			l.callerEntity = e
		}
	}
	l.nameCallers(found[l.callerEntity])
}

// tally counts what pick makes of the record that each call made or shows.
func (r *route) tally(pick func(*record) *record) tally {
	t := tally{}
	for _, c := range r.good {
		if c.made != nil {
			t.add(c, pick(c.made))
		} else if shown := c.shown[r.single]; len(shown) > 0 {
			t.add(c, pick(shown[0].record))
		}
	}
	return t
}

// nameCallers names callers after their records, and joins those that are one person with several credentials.
func (l *learner) nameCallers(records map[*schemas.Caller]*record) {
	if l.callerEntity == nil {
		return
	}
	name := l.callerEntity.key
	if i := slices.IndexFunc(l.callerEntity.fields, func(f *field) bool {
		return f.Type == schemas.TypeText && f.uniqueIndex() != nil && f.format == "" && !isIDLike(l.callerEntity.records[0].first(f).String())
	}); i >= 0 {
		name = l.callerEntity.fields[i]
	}
	first := map[*record]*schemas.Caller{}
	for _, caller := range l.callers {
		r := records[caller]
		if same := first[r]; same != nil {
			same.Credentials = slices.Concat(same.Credentials, caller.Credentials)
		} else if r != nil {
			first[r], caller.Key = caller, r.key
			if text := r.first(name).String(); text != "" {
				caller.Name = text
			}
		}
	}
	for _, c := range l.calls {
		if same := first[records[c.caller]]; same != nil {
			c.caller = same
		}
	}
	l.callers = slices.DeleteFunc(l.callers, func(caller *schemas.Caller) bool {
		return records[caller] != nil && first[records[caller]] != caller
	})
}
