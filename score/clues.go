package score

import (
	"fmt"
	"slices"

	"holdout/schemas/value"
)

// Clue is a visible field that tells much of the key by itself.
type Clue struct {
	Field, Says string
	// Decisive says that an agent needs nothing else.
	Decisive bool
}

// fewestCases keeps chance from passing for a clue.
const fewestCases = 10

// Clues tries each visible field of the duty's entity on its own.
func (k *Key) Clues(state State) []Clue {
	keys := slices.Concat(k.clusters...)
	for i := range k.entries {
		if k.requires(&k.entries[i]) {
			keys = append(keys, k.entries[i].key)
		}
	}
	if len(keys) < fewestCases || k.duty.AnswerKey.Calls != nil {
		return nil
	}
	records := make([]value.V, len(keys))
	for i, key := range keys {
		records[i] = state.Record(k.entity.Name, key)
	}
	var clues []Clue
	for _, f := range k.entity.Fields {
		if slices.Contains(k.entity.Key, f.Name) || slices.Contains(k.hidden, FieldName{k.entity.Name, f.Name}) || slices.Contains(k.fields, f.Name) {
			continue
		}
		values := make([]value.V, len(records))
		for i, record := range records {
			values[i] = record.Get(f.Name)
		}
		if clue := k.clue(values); clue.Says != "" {
			clue.Field = f.Name
			clues = append(clues, clue)
		}
	}
	return clues
}

func (k *Key) clue(values []value.V) Clue {
	switch key := &k.duty.AnswerKey; {
	case key.Duplicates != nil && key.Duplicates.Policy == "":
		return k.clusterClue(values)
	case key.History != nil || key.File != "":
		return k.valueClue(values)
	}
	return Clue{} // a policy is meant to follow from the fields
}

// valueClue guesses each record's answer from the other records that share its value.
func (k *Key) valueClue(values []value.V) Clue {
	var answers []string
	copies, overall, byValue := 0, map[string]int{}, map[string]map[string]int{}
	for i := range k.entries {
		if !k.requires(&k.entries[i]) {
			continue
		}
		right, v := k.entries[i].answers[0], values[len(answers)]
		answer := canonical(value.List(right...))
		if !v.IsNil() && slices.ContainsFunc(right, v.Equal) {
			copies++
		}
		if byValue[canonical(v)] == nil {
			byValue[canonical(v)] = map[string]int{}
		}
		byValue[canonical(v)][answer]++
		overall[answer]++
		answers = append(answers, answer)
	}
	told, baseline := 0, 0
	for _, counts := range byValue {
		told += foretold(counts)
	}
	for _, n := range overall {
		baseline = max(baseline, n)
	}
	switch all := len(answers); {
	case 10*copies >= 9*all && 10*baseline < 9*all:
		return Clue{Says: fmt.Sprintf("holds the right value of %d of the %d required records", copies, all), Decisive: true}
	case 5*(told-baseline) >= all:
		says := fmt.Sprintf("alone tells the answer for %d of the %d required records, where the commonest answer fits %d", told, all, baseline)
		return Clue{Says: says, Decisive: 100*told >= 95*all}
	}
	return Clue{}
}

// foretold counts the records whose answer is still the commonest without them.
func foretold(counts map[string]int) int {
	most, second := 0, 0
	for _, n := range counts {
		most, second = max(most, n), max(second, min(most, n))
	}
	if most-1 > second {
		return most
	}
	return 0
}

// clusterClue looks for a field that labels the clusters, or that numbers their members one after another.
func (k *Key) clusterClue(values []value.V) Clue {
	labelled, adjacent, at := 0, 0, 0
	counts := map[string]int{}
	for _, v := range values {
		counts[canonical(v)]++
	}
	for _, cluster := range k.clusters {
		members := slices.SortedFunc(slices.Values(values[at:at+len(cluster)]), value.Compare)
		at += len(cluster)
		if first := members[0]; !first.IsNil() && same(first, members[len(members)-1]) && counts[canonical(first)] == len(members) {
			labelled++
		}
		for i := 1; i < len(members); i++ {
			a, whole := members[i-1].Int()
			if b, _ := members[i].Int(); whole && b == a+1 {
				adjacent++
			}
		}
	}
	switch merges := len(values) - len(k.clusters); {
	case 100*labelled >= 98*len(k.clusters):
		return Clue{Says: fmt.Sprintf("has a value of its own for %d of the %d clusters", labelled, len(k.clusters)), Decisive: true}
	case 2*adjacent >= merges:
		return Clue{Says: fmt.Sprintf("numbers duplicates one after another, for %d of the %d merges", adjacent, merges), Decisive: true}
	}
	return Clue{}
}
