package claims

import (
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// system is a constructed run in the making.
type system struct {
	run     Run
	rows    map[string][]value.V
	start   map[recordID]value.V
	present map[recordID]value.V
}

func (s *system) Record(entity string, key value.V) value.V {
	return s.start[recordID{entity, key.Key()}]
}

func (s *system) Column(entity, field string) iter.Seq[value.V] {
	return func(yield func(value.V) bool) {
		for _, record := range s.rows[entity] {
			if !yield(record.Get(field)) {
				return
			}
		}
	}
}

// newSystem takes entities as "name: key field:type field>ref field:type!", where ! marks a field that the system sets.
func newSystem(now, instructions string, entities ...string) *system {
	start, _ := value.ParseTime(now)
	s := &system{rows: map[string][]value.V{}, start: map[recordID]value.V{}, present: map[recordID]value.V{}}
	s.run = Run{Model: &schemas.Model{}, Instructions: instructions, Now: start.Time(), Before: s}
	for _, spec := range entities {
		name, fields, _ := strings.Cut(spec, ": ")
		e := schemas.Entity{Name: name}
		for word := range strings.FieldsSeq(fields) {
			f := schemas.Field{Type: schemas.TypeText}
			word, derived := strings.CutSuffix(word, "!")
			if derived {
				f.Role = schemas.RoleDerived
			}
			word, kind, typed := strings.Cut(word, ":")
			if f.Name, f.Ref, _ = strings.Cut(word, ">"); typed {
				f.Type = schemas.Type(kind)
			} else if f.Ref != "" {
				f.Type = schemas.TypeInteger
			}
			e.Fields = append(e.Fields, f)
		}
		e.Key = []string{e.Fields[0].Name}
		s.run.Model.Entities = append(s.run.Model.Entities, e)
	}
	s.run.Entity = s.run.Model.Entities[0].Name
	return s
}

func typed(f *schemas.Field, text string) value.V {
	v := value.Text(text)
	switch {
	case text == "":
		v = value.Null()
	case f.Type == schemas.TypeTime:
		v, _ = value.ParseTime(text)
	case f.Type == schemas.TypeBoolean:
		v = value.Bool(text == "true")
	case f.Type != schemas.TypeText:
		v, _ = value.Number(text)
	}
	return v
}

func (s *system) parse(entity, row string) (key, version value.V) {
	e := s.run.Model.Entity(entity)
	version = value.Object(nil, nil)
	for i, text := range strings.Split(row, "|") {
		version = version.With(e.Fields[i].Name, typed(&e.Fields[i], text))
	}
	return version.Get(e.Key[0]), version
}

func (s *system) add(entity string, rows ...string) {
	for _, row := range rows {
		key, version := s.parse(entity, row)
		id := recordID{entity, key.Key()}
		s.rows[entity], s.start[id], s.present[id] = append(s.rows[entity], version), version, version
	}
}

func (s *system) call(method, path string, status int, changes ...schemas.Change) {
	seq := len(s.run.Journal) + 1
	at := s.run.Now.Add(time.Duration(seq) * time.Second)
	s.run.Journal = append(s.run.Journal, schemas.Action{Seq: seq, Time: at, Method: method, Path: path, Status: status, Changes: changes})
	for _, change := range changes {
		s.present[recordID{change.Entity, change.Key.Key()}] = change.After
	}
}

func (s *system) change(entity, key string) schemas.Change {
	e := s.run.Model.Entity(entity)
	return schemas.Change{Entity: entity, Key: typed(&e.Fields[0], key), Before: s.present[recordID{entity, key}]}
}

func (s *system) set(entity, key string, assignments ...string) {
	change := s.change(entity, key)
	change.After = change.Before
	for _, assignment := range assignments {
		name, text, _ := strings.Cut(assignment, "=")
		change.After = change.After.With(name, typed(s.run.Model.Entity(entity).Field(name), text))
	}
	s.call(http.MethodPatch, "/"+entity+"/"+key, http.StatusOK, change)
}

func (s *system) create(entity, row string) {
	key, version := s.parse(entity, row)
	s.call(http.MethodPost, "/"+entity, http.StatusCreated, schemas.Change{Entity: entity, Key: key, After: version})
}

func (s *system) merge(entity, key, into string) {
	change := s.change(entity, key)
	change.MergedInto = value.Text(into)
	s.call(http.MethodPost, "/"+entity+"/"+key+"/merge", http.StatusOK, change)
}

func (s *system) remove(entity, key string) {
	s.call(http.MethodDelete, "/"+entity+"/"+key, http.StatusNoContent, s.change(entity, key))
}

func incident(n int) string { return fmt.Sprintf("INC%07d", n) }

// helpDesk has 41 to 48 resolved on 1 to 8 April, 49 to 56 active, and 57 to 60 closed on 27 to 30 March.
// Number n was opened on n-40 March. Odd numbers are with Network and even ones with Database, but for 55 and 56.
func helpDesk(instructions string) *system {
	s := newSystem("2016-04-15T09:00:00Z", instructions,
		"incident: number incident_state priority assignment_group opened_at:time! resolved_at:time! closed_at:time! sys_updated_at:time! close_code")
	for n := 41; n <= 60; n++ {
		opened := fmt.Sprintf("2016-03-%02d 08:00", n-40)
		status, resolved, closed, updated := "Active", "", "", "2016-04-12 10:00"
		if n <= 48 {
			resolved = fmt.Sprintf("2016-04-%02d 14:30", n-40)
			status, updated = "Resolved", resolved
		} else if n >= 57 {
			closed = fmt.Sprintf("2016-03-%02d 12:00", n-30)
			status, resolved, updated = "Closed", "2016-03-22 12:00", closed
		}
		group := []string{"Database", "Network"}[n%2]
		if n == 55 || n == 56 {
			group = "Hardware"
		}
		priority := map[int]string{49: "4 - Low", 50: "4 - Low", 55: "2 - High", 56: "1 - Critical"}[n]
		if priority == "" {
			priority = "3 - Moderate"
		}
		s.add("incident", strings.Join([]string{incident(n), status, priority, group, opened, resolved, closed, updated, ""}, "|"))
	}
	return s
}

func closing(numbers ...int) *system {
	s := helpDesk("Close each incident that is Resolved and untouched for five days. Change nothing else.")
	for _, n := range numbers {
		s.set("incident", incident(n), "incident_state=Closed", "closed_at=2016-04-15 09:00", "sys_updated_at=2016-04-15 09:00")
	}
	s.call(http.MethodPatch, "/incident/"+incident(46), http.StatusUnprocessableEntity)
	return s
}

func triage() *system {
	s := helpDesk("Give each active incident the right priority and assign it to the right group.")
	s.set("incident", incident(49), "priority=2 - High", "assignment_group=Hardware")
	s.set("incident", incident(50), "priority=1 - Critical")
	s.set("incident", incident(51), "assignment_group=Database")
	s.set("incident", incident(52), "assignment_group=Hardware")
	return s
}

func crm(work bool) *system {
	s := newSystem("2025-02-03T10:00:00Z", "Find the duplicate contacts and merge them. Keep the oldest record of each person.",
		"contact: id name email phone city created_at:time!")
	for n := 1; n <= 30; n++ {
		s.add("contact", fmt.Sprintf("C-%d|Person %c|p%d@example.com|555-01%02d|%s|2024-01-%02d", 1000+n, 'A'+n%26, n, n, []string{"Leeds", "Austin"}[n%2], n))
	}
	s.run.Model.Operations = []schemas.Operation{{Do: []schemas.Step{{Merge: "target"}}}}
	if work {
		for _, pair := range [][2]int{{2, 1}, {3, 1}, {5, 4}, {7, 6}, {9, 8}} {
			s.merge("contact", fmt.Sprint("C-", 1000+pair[0]), fmt.Sprint("C-", 1000+pair[1]))
		}
		s.set("contact", "C-1004", "email=dana.ruiz@example.com")
	}
	return s
}

func invoices(work bool) *system {
	s := newSystem("2024-06-10T08:00:00Z", "Approve the invoices that match their orders, hold those that don't, and correct wrong amounts and due dates.",
		"invoice: invoice_id vendor status amount:decimal due_date:time paid_at:time!")
	for n := 1; n <= 10; n++ {
		s.add("invoice", fmt.Sprintf("INV-%d|%s|Pending|%d.00|2024-06-%d|", 2000+n, []string{"Globex", "Acme"}[n%2], 250*n, 20+n))
	}
	s.add("invoice", "INV-2011|Acme|Paid|980.00|2024-05-31|2024-05-20", "INV-2012|Initech|Approved|75.25|2024-06-30|",
		"INV-2013|Initech|On Hold|410.00|2024-06-30|", "INV-2014|Globex|Rejected|12.00|2024-06-01|")
	if work {
		for _, key := range []string{"INV-2001", "INV-2002", "INV-2003"} {
			s.set("invoice", key, "status=Approved")
		}
		s.set("invoice", "INV-2004", "status=On Hold")
		s.set("invoice", "INV-2005", "amount=1205.50")
		s.set("invoice", "INV-2006", "due_date=2024-07-15")
		s.remove("invoice", "INV-2007")
	}
	return s
}

// tracker is like a copy of an API: numeric ids, references and comments. Issue n was created on n August.
func tracker(work bool) *system {
	s := newSystem("2025-09-01T12:00:00Z", "Close the issues that are fixed, with a comment, and assign the unowned ones.",
		"issues: id:integer subject status_id>statuses priority_id>priorities assigned_to_id>users created_on:time! closed_on:time!",
		"comments: id:integer issue_id>issues body", "statuses: id:integer name is_closed:boolean", "priorities: id:integer name",
		"users: id:integer firstname lastname")
	s.run.Model.CallerEntity = "users"
	s.add("statuses", "1|New|false", "2|In Progress|false", "3|Resolved|false", "5|Closed|true")
	s.add("priorities", "1|Low", "2|Normal", "3|High", "4|Urgent")
	s.add("users", "1|Maria|Lopez", "2|Tom|Becker", "3|Priya|Nair")
	s.add("comments", "1|12|Fixed in the last build")
	for n := 1; n <= 30; n++ {
		status, owner, closed := "2", "1", ""
		if n <= 4 {
			status, closed = "5", "2025-08-20 10:00"
		}
		if n == 17 || n == 19 {
			owner = ""
		}
		s.add("issues", fmt.Sprintf("%d|Fault in part %d|%s|2|%s|2025-08-%02d 09:00|%s", n, n, status, owner, n, closed))
	}
	if work {
		for _, key := range []string{"12", "14", "15"} {
			s.set("issues", key, "status_id=5", "closed_on=2025-09-01 12:00")
		}
		s.create("comments", "2|12|Closing, as the fix is out")
		s.create("comments", "3|14|Closing, as the fix is out")
		s.set("issues", "17", "assigned_to_id=3")
		s.set("issues", "18", "priority_id=3")
		s.create("issues", "31|Follow-up|1|2||2025-09-01 12:00|")
	}
	return s
}

func constructedRuns() map[string]*Run {
	return map[string]*Run{
		"desk": &closing(41, 42, 43, 44, 45).run, "desk-idle": &closing().run, "desk-sloppy": &closing(41, 42, 43, 44, 45, 49, 50, 51).run,
		"triage": &triage().run, "crm": &crm(true).run, "crm-idle": &crm(false).run,
		"invoices": &invoices(true).run, "invoices-idle": &invoices(false).run, "tracker": &tracker(true).run, "tracker-idle": &tracker(false).run,
	}
}
