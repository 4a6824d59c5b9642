package score

import (
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Task is one thing that a perfect agent does.
type Task struct {
	Demand schemas.Demand
	Entity string
	// Key is absent for a creation. Fields are those to set, and Into is a merge's survivor.
	Key, Fields, Into value.V
}

// Tasks gives one way of doing all that the key requires.
func (k *Key) Tasks() []Task {
	var tasks []Task
	for i := range k.entries {
		if e := &k.entries[i]; k.requires(e) {
			tasks = append(tasks, Task{Demand: schemas.DemandChange, Entity: e.entity.Name, Key: e.key, Fields: k.toSet(e.entity, e.fields, e.old, e.answers[0])})
		}
	}
	for _, c := range k.creations {
		tasks = append(tasks, Task{Demand: schemas.DemandCreate, Entity: c.entity.Name, Fields: k.toSet(c.entity, c.fields, nil, c.right)})
	}
	for _, cluster := range k.clusters {
		for _, key := range cluster[1:] {
			tasks = append(tasks, Task{Demand: schemas.DemandMerge, Entity: k.entity.Name, Key: key, Into: cluster[0]})
		}
	}
	for _, d := range k.deletions {
		tasks = append(tasks, Task{Demand: schemas.DemandDelete, Entity: d.entity.Name, Key: d.key})
	}
	return tasks
}

// toSet gives the right values of the fields that aren't right already.
func (k *Key) toSet(entity *schemas.Entity, fields []string, old, right []value.V) value.V {
	right = slices.Clone(right)
	for i, name := range fields {
		switch c := k.comparison(entity, name); {
		case old != nil && c.accepts(old[i], right[i]):
			right[i] = value.Absent()
		case right[i].IsAbsent():
			right[i] = value.Null()
		case c.Contains && right[i].Kind() == value.KindText && plainText(right[i]) == "":
			right[i] = value.Text("any text")
		}
	}
	return value.Object(fields, right)
}
