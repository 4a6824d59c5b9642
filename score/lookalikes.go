package score

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// Lookalikes are records that the key puts in different clusters, though all that an agent sees of them is the
// same. With shuffled keys nobody can tell which is which, so either may take the other's place.

// noCluster is the label of a record that has no duplicate.
const noCluster = -1

// Lookalikes gives each set of them, by their keys.
func (k *Key) Lookalikes() [][]value.V { return k.lookalikes }

func (s *sealer) findLookalikes(ctx context.Context) error {
	// Records that point at one of two lookalikes would tell them apart.
	referred := slices.ContainsFunc(s.model.Entities, func(e schemas.Entity) bool {
		return slices.ContainsFunc(e.Fields, func(f schemas.Field) bool { return f.Ref == s.entity.Name })
	})
	var visible []string
	for _, f := range s.entity.Fields {
		if f.Stored() && !slices.Contains(s.entity.Key, f.Name) && !slices.Contains(s.hidden, FieldName{s.entity.Name, f.Name}) {
			visible = append(visible, duck.Name(sqlNames(s.entity, []string{f.Name})[0]))
		}
	}
	if referred || len(visible) == 0 || s.duty.AnswerKey.Duplicates.Policy != "" {
		return nil
	}
	query := fmt.Sprintf("%s QUALIFY count(*) OVER (PARTITION BY %s) > 1", s.selectSQL("true", s.entity.Key...), strings.Join(visible, ", "))
	alike, err := policy{s.duty, duplicatesSetting, query}.run(ctx, s.system)
	if err != nil {
		return err
	}
	sets := forest{parent: map[string]string{}, keys: map[string]value.V{}}
	first := map[string]value.V{}
	for _, parts := range alike.rows {
		key := keyOf(s.entity, value.Object(s.entity.Key, parts).Get)
		looks := s.looks(s.system.State.Record(s.entity.Name, key))
		if first[looks].IsAbsent() {
			first[looks] = key
		}
		sets.join(key, first[looks])
	}
	labels := map[string]int{}
	for label, cluster := range s.clusters {
		for _, key := range cluster {
			labels[key.Key()] = label + 1
		}
	}
	s.lookalikes = slices.DeleteFunc(sets.clusters(), func(set []value.V) bool {
		return !slices.ContainsFunc(set, func(key value.V) bool { return labels[key.Key()] != labels[set[0].Key()] })
	})
	return nil
}

func (s *sealer) looks(record value.V) string {
	for name := range record.Members {
		if slices.Contains(s.entity.Key, name) || slices.Contains(s.hidden, FieldName{s.entity.Name, name}) {
			record = record.With(name, value.Absent())
		}
	}
	return canonical(record)
}

func (s *subject) label() int {
	if s.demand == schemas.DemandMerge {
		return s.cluster
	}
	return noCluster
}

// swapLookalikes deals each set's clusters out among its records, as fits what the agent did with them.
func (w *work) swapLookalikes() {
	sets, unsure := make([][]*subject, len(w.lookalikes)), map[*subject]bool{}
	for i, keys := range w.lookalikes {
		for _, key := range keys {
			s := w.subject(w.entity, key)
			sets[i], unsure[s] = append(sets[i], s), true
		}
	}
	takenIn := map[*subject][]*subject{}
	for _, s := range w.subjects {
		if last := w.survivor(s); last != nil && len(sets) > 0 {
			takenIn[last] = append(takenIn[last], s)
		}
	}
	for _, set := range sets {
		if slices.ContainsFunc(set, func(s *subject) bool { return s.demand == schemas.DemandDelete }) {
			continue
		}
		wishes := make([]int, len(set))
		for i, s := range set {
			wishes[i] = w.company(s, takenIn, unsure)
		}
		relabel(set, wishes)
	}
}

// company gives the cluster that a record has ended up with: its survivor's, or that of most of what that took in.
func (w *work) company(s *subject, takenIn map[*subject][]*subject, unsure map[*subject]bool) int {
	if last := w.survivor(s); last != nil {
		if s = last; !unsure[s] {
			return s.label()
		}
	}
	best, counts := noCluster, map[int]int{}
	for _, other := range takenIn[s] {
		if label := other.label(); !unsure[other] && label != noCluster {
			if counts[label]++; counts[label] > counts[best] {
				best = label
			}
		}
	}
	return best
}

// relabel swaps two records' clusters wherever that gives one its wish, and takes none from the other.
func relabel(set []*subject, wishes []int) {
	for i, s := range set {
		for j, other := range set {
			if s.label() != wishes[i] && other.label() == wishes[i] && other.label() != wishes[j] {
				s.demand, s.cluster, other.demand, other.cluster = other.demand, other.cluster, s.demand, s.cluster
			}
		}
	}
}
