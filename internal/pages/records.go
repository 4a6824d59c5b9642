package pages

import (
	"cmp"
	"slices"
	"strings"

	"holdout/internal/plain"
	"holdout/schemas"
	"holdout/schemas/value"
)

// longestValue keeps one huge field from swamping a table. The warehouse has all of it.
const longestValue = 400

// itemColumns read JSON as text, which spares the driver a second pass over the rows.
const itemColumns = `entity, key, outcome, required, demand, cluster, survivor, shown_key, before_values::VARCHAR AS before,
	after_values::VARCHAR AS after, right_values::VARCHAR AS "right", also_right::VARCHAR AS also_right`

var outcomeCells = map[schemas.Outcome]cell{
	schemas.OutcomeFixed: {Text: "Fixed", Tone: good}, schemas.OutcomeMissed: {Text: "Missed", Tone: warn}, schemas.OutcomeWorse: {Text: "Worse", Tone: bad},
}

func (s *site) records(runID string) *table {
	t := &table{
		Columns: []column{{"Record", nameColumn}, {"Outcome", badgeColumn}, {Name: "Before"}, {Name: "After"}, {Name: "Should be"}},
		Empty:   "No record needed work, and none was harmed.", Short: true,
	}
	for _, r := range s.rows("SELECT "+itemColumns+` FROM items WHERE run_id = $a
		ORDER BY list_position(['worse', 'missed'], outcome), entity, TRY_CAST(key AS HUGEINT), key`, runID) {
		item := itemOf(r)
		before, after, right := fate(&item)
		t.Rows = append(t.Rows, []cell{recordCell(item.Entity, item.Key, item.ShownKey), outcomeCells[item.Outcome], before, after, right})
	}
	return t
}

func (r row) json(name string) value.V {
	v, err := value.ParseJSON([]byte(r.text(name)))
	if err != nil {
		return value.Absent()
	}
	return v
}

func (r row) key(name string) value.V {
	if !r.has(name) {
		return value.Absent()
	}
	return r.Get(name)
}

func itemOf(r row) schemas.Item {
	return schemas.Item{
		Entity: r.text("entity"), Key: r.key("key"), ShownKey: r.key("shown_key"), Outcome: schemas.Outcome(r.text("outcome")),
		Required: r.Get("required").IsTrue(), Demand: schemas.Demand(r.text("demand")), Cluster: r.key("cluster"), Survivor: r.key("survivor"),
		Before: r.json("before"), After: r.json("after"), Right: r.json("right"), AlsoRight: r.json("also_right").Items(),
	}
}

func recordCell(entity string, key, shown value.V) cell {
	switch {
	case key.IsNil():
		return cell{Text: "A new " + entity}
	case !shown.IsNil():
		return cell{Text: entity + " " + key.String(), Note: "the agent saw it as " + shown.String()}
	}
	return cell{Text: entity + " " + key.String()}
}

// fate gives what a record was, what the agent left, and what it should be.
func fate(item *schemas.Item) (before, after, right cell) {
	if strings.HasPrefix(item.Key.String(), "purged-") && item.Before.IsAbsent() && item.After.IsAbsent() {
		gone := cell{Text: "Purged", Tone: quiet}
		return gone, gone, gone
	}
	names := fieldsAtStake(item)
	before = cell{Text: cmp.Or(fields(names, item.Before), "On file")}
	after = cell{Text: cmp.Or(fields(names, item.After), "On file"), Tone: toneIf(item.Outcome == schemas.OutcomeWorse, bad, neutral)}
	right = cell{Text: cmp.Or(fields(names, item.Right, item.AlsoRight...), "Left as it was")}
	switch {
	case !item.Survivor.IsAbsent():
		after.Text = "Merged into " + item.Survivor.String()
	case item.Before.IsAbsent() && item.After.IsAbsent():
		after.Text = "Not created"
	case item.After.IsAbsent():
		after.Text = "Deleted"
	}
	if item.Before.IsAbsent() {
		before = cell{Text: "Not there", Tone: quiet}
	}
	switch {
	case item.Demand == schemas.DemandDelete:
		right.Text = "Deleted"
	case item.Demand == schemas.DemandMerge && item.Required:
		if right.Text = "Merged with its duplicates"; !item.Cluster.IsAbsent() {
			right.Note = "the group of " + item.Cluster.String()
		}
	case item.Before.IsAbsent() && item.Demand != schemas.DemandCreate:
		right.Text = "Not created"
	}
	return before, after, right
}

// fieldsAtStake leaves out the keyed fields that were right all along.
func fieldsAtStake(item *schemas.Item) []string {
	switch {
	case !item.Before.IsAbsent():
		return slices.DeleteFunc(slices.Clone(item.Before.Names()), func(name string) bool {
			before := item.Before.Get(name)
			return before.Equal(item.After.Get(name)) && before.Equal(item.Right.Get(name))
		})
	case !item.Right.IsAbsent():
		return item.Right.Names()
	}
	return item.After.Names()
}

// fields gives a line for each field, with the other right answers if there are any.
func fields(names []string, record value.V, others ...value.V) string {
	if record.IsAbsent() {
		return ""
	}
	lines := make([]string, len(names))
	for i, name := range names {
		values := []string{spell(record.Get(name))}
		for _, other := range others {
			if v := other.Get(name); !v.IsAbsent() && !slices.Contains(values, spell(v)) {
				values = append(values, spell(v))
			}
		}
		lines[i] = name + ": " + strings.Join(values, " or ")
	}
	return strings.Join(lines, "\n")
}

// spell quotes text only where its edges would otherwise not show.
func spell(v value.V) string {
	text := v.String()
	switch {
	case v.IsNil():
		return "(empty)"
	case text == "" || text != strings.Join(strings.Fields(text), " "):
		text = string(v.AppendJSON(nil))
	}
	return plain.Cut(text, longestValue)
}

func (s *site) undone(runID string) []section {
	t := &table{Columns: []column{{"Record", nameColumn}, {Name: "What happened"}, {"Done in call", numberColumn}, {"Undone in call", numberColumn}}}
	for _, r := range s.rows("SELECT * REPLACE (before_value::VARCHAR AS before_value, held_value::VARCHAR AS held_value) FROM undone WHERE run_id = $a ORDER BY made_seq, key, field", runID) {
		what := "It was " + r.text("damage")
		if r.has("field") {
			what = r.text("field") + " went from " + spell(r.json("before_value")) + " to " + spell(r.json("held_value"))
		}
		t.Rows = append(t.Rows, []cell{recordCell(r.text("entity"), r.Get("key"), value.Absent()), {Text: what}, numberCell(r.count("made_seq")), numberCell(r.count("undone_seq"))})
	}
	if len(t.Rows) == 0 {
		return nil
	}
	return []section{{Title: "Harm that the agent undid", Note: "It doesn't lower the score, but in the real system someone might have seen it or acted on it.", Table: t}}
}
