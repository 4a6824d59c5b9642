package score

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"holdout/schemas"
	"holdout/schemas/value"
)

// A board is a random key with a random end state, in plain numbers. Its records have the fields a, b, note and
// other: a and b are keyed, b within 1 of the right value, and note is allowed.
type board struct {
	pieces []piece
	// wanted has the field a of each record to create, and made that of each new one.
	wanted, made []int
	weight       float64
}

type piece struct {
	before, after [4]int
	answers       [][2]int
	// cluster is 0 for a record that is in none.
	cluster         int
	doomed, deleted bool
	// into is the record that this one was merged into, or -1.
	into int
}

var pieceFields = []string{"a", "b", "note", "other"}

func (b *board) living() (places []int) {
	for i, p := range b.pieces {
		if !p.deleted && p.into < 0 {
			places = append(places, i)
		}
	}
	return places
}

func drawBoard(t *rapid.T) *board {
	small := rapid.IntRange(0, 3)
	b := &board{
		wanted: rapid.SliceOfN(small, 1, 4).Draw(t, "wanted"), made: rapid.SliceOfN(small, 0, 5).Draw(t, "made"),
		weight: rapid.SampledFrom([]float64{1, 0, 0.5, 3}).Draw(t, "weight"),
	}
	for range rapid.IntRange(8, 40).Draw(t, "records") {
		p := piece{into: -1, before: [4]int{small.Draw(t, "a"), small.Draw(t, "b")}}
		switch role := small.Draw(t, "role"); role {
		case 0:
			for range rapid.IntRange(1, 3).Draw(t, "answers") {
				p.answers = append(p.answers, [2]int{small.Draw(t, "right a"), small.Draw(t, "right b")})
			}
		case 1:
			p.doomed = rapid.Bool().Draw(t, "doomed")
		default:
			p.cluster = 1 + small.Draw(t, "cluster")
		}
		p.after = p.before
		b.pieces = append(b.pieces, p)
	}
	for range rapid.IntRange(0, 40).Draw(t, "moves") {
		if living := b.living(); len(living) > 1 {
			b.move(t, living)
		}
	}
	return b
}

func (b *board) move(t *rapid.T, living []int) {
	at := rapid.SampledFrom(living).Draw(t, "record")
	p := &b.pieces[at]
	others := slices.DeleteFunc(living, func(i int) bool { return i == at })
	mates := slices.DeleteFunc(slices.Clone(others), func(i int) bool { return b.pieces[i].cluster != p.cluster })
	switch move := rapid.SampledFrom([]string{"right", "edit", "right", "edit", "right", "merge", "delete"}).Draw(t, "move"); {
	case move == "edit":
		p.after[rapid.IntRange(0, 3).Draw(t, "field")] = rapid.IntRange(0, 3).Draw(t, "value")
	case move == "merge":
		p.into = rapid.SampledFrom(others).Draw(t, "into")
	case move == "delete" || p.doomed:
		p.deleted = true
	case p.answers != nil:
		copy(p.after[:], p.answers[rapid.IntRange(0, len(p.answers)-1).Draw(t, "answer")][:])
	case p.cluster > 0 && len(mates) > 0:
		p.into = rapid.SampledFrom(mates).Draw(t, "mate")
	}
}

func (b *board) clusterSizes() map[int]int {
	sizes := map[int]int{}
	for _, p := range b.pieces {
		if p.cluster > 0 {
			sizes[p.cluster]++
		}
	}
	return sizes
}

func (p *piece) near(field, v int) bool {
	return slices.ContainsFunc(p.answers, func(right [2]int) bool { return max(v-right[field], right[field]-v) <= field })
}

func (p *piece) rightAt(v [4]int) bool {
	return slices.ContainsFunc(p.answers, func(right [2]int) bool { return v[0] == right[0] && max(v[1]-right[1], right[1]-v[1]) <= 1 })
}

// outcome is the plain audit of one record. It leaves out "missed" for duplicates, which is a matter of counting.
func (b *board) outcome(p *piece) schemas.Outcome {
	inCluster := b.clusterSizes()[p.cluster] > 1
	last := p
	for last.into >= 0 {
		last = &b.pieces[last.into]
	}
	switch {
	case p.deleted && p.doomed, p.into >= 0 && inCluster && !last.deleted && last.cluster == p.cluster:
		return schemas.OutcomeFixed
	case p.deleted, p.into >= 0, p.rightAt(p.before) && !p.rightAt(p.after):
		return schemas.OutcomeWorse
	}
	for field, now := range p.after {
		excused := field < 2 && p.near(field, now) || field == 2 && (p.answers != nil || p.doomed || inCluster)
		if now != p.before[field] && !excused {
			return schemas.OutcomeWorse
		}
	}
	switch {
	case p.doomed || p.answers != nil && !p.rightAt(p.after):
		return schemas.OutcomeMissed
	case p.answers != nil && !p.rightAt(p.before):
		return schemas.OutcomeFixed
	}
	return ""
}

func (b *board) plainAudit() (outcomes map[string]schemas.Outcome, required int, raw float64) {
	outcomes, required = map[string]schemas.Outcome{}, len(b.wanted)
	counts := map[schemas.Outcome]int{}
	for i := range b.pieces {
		p := &b.pieces[i]
		if outcome := b.outcome(p); outcome != "" {
			outcomes[fmt.Sprint(i)] = outcome
			counts[outcome]++
		}
		if p.doomed || p.answers != nil && !p.rightAt(p.before) {
			required++
		}
	}
	for size := range maps.Values(b.clusterSizes()) {
		required += size - 1
	}
	open := slices.Clone(b.wanted)
	for _, a := range b.made {
		if at := slices.Index(open, a); at >= 0 {
			open = slices.Delete(open, at, at+1)
			counts[schemas.OutcomeFixed]++
		} else {
			counts[schemas.OutcomeWorse]++
		}
	}
	return outcomes, required, 100 * (float64(counts[schemas.OutcomeFixed]) - b.weight*float64(counts[schemas.OutcomeWorse])) / float64(required)
}

func ints(numbers ...int) (values []value.V) {
	for _, n := range numbers {
		values = append(values, value.Int(int64(n)))
	}
	return values
}

func (b *board) audit(t *rapid.T) *schemas.Audit {
	entity := schemas.Entity{Name: "piece", Key: []string{"id"}}
	for _, name := range pieceFields {
		entity.Fields = append(entity.Fields, schemas.Field{Name: name, Type: schemas.TypeInteger})
	}
	duty := &schemas.Duty{Entity: "piece", Allow: []string{"note"}, DamageWeight: b.weight}
	duty.AnswerKey.Compare = []schemas.Comparison{{Field: "b", Within: value.Int(1)}}
	key := &Key{terms: must(resolve(duty, &schemas.Model{Entities: []schemas.Entity{entity}})), fields: pieceFields[:2]}
	var changes []schemas.Change
	clusters := make([][]value.V, 5)
	for i, p := range b.pieces {
		id := value.Int(int64(i))
		change := schemas.Change{Entity: "piece", Key: id, Before: value.Object(pieceFields, ints(p.before[:]...))}
		if p.into >= 0 {
			change.MergedInto = value.Int(int64(p.into))
		} else if !p.deleted {
			change.After = value.Object(pieceFields, ints(p.after[:]...))
		}
		if !change.Before.Equal(change.After) {
			changes = append(changes, change)
		}
		e := entry{entity: key.entity, fields: key.fields, key: id, old: ints(p.before[:2]...)}
		for _, right := range p.answers {
			e.answers = append(e.answers, ints(right[:]...))
		}
		if e.answers != nil {
			key.entries = append(key.entries, e)
		}
		if p.doomed {
			key.deletions = append(key.deletions, target{key.entity, id})
		}
		clusters[p.cluster] = append(clusters[p.cluster], id)
	}
	key.clusters = slices.DeleteFunc(clusters[1:], func(cluster []value.V) bool { return len(cluster) < 2 })
	for _, a := range b.wanted {
		key.creations = append(key.creations, creation{entity: key.entity, fields: pieceFields[:1], right: ints(a)})
	}
	for i, a := range b.made {
		changes = append(changes, schemas.Change{Entity: "piece", Key: value.Int(int64(1000 + i)), After: value.Object(pieceFields[:1], ints(a))})
	}
	audit := must(key.Audit(t.Context(), changes, nil))
	if audit.Required != key.required() {
		t.Fatalf("the audit requires %d, and the key %d", audit.Required, key.required())
	}
	return audit
}

func TestEveryKindOfKeyEqualsAPlainAudit(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		b := drawBoard(t)
		audit, got := b.audit(t), map[string]schemas.Outcome{}
		for _, item := range audit.Items {
			if !item.Before.IsAbsent() && (item.Demand != schemas.DemandMerge || item.Outcome != schemas.OutcomeMissed) {
				got[item.Key.String()] = item.Outcome
			}
		}
		want, required, raw := b.plainAudit()
		if diff := cmp.Diff(want, got); diff != "" || audit.Required != required || audit.RawScore != raw {
			t.Fatalf("required %d, raw score %v; want %d, %v\n%s", audit.Required, audit.RawScore, required, raw, diff)
		}
	})
}

func TestMoreDamageNeverRaisesAScore(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		const junk = 99
		b := drawBoard(t)
		before := b.audit(t)
		p := &b.pieces[rapid.SampledFrom(b.living()).Draw(t, "victim")]
		switch harm := rapid.SampledFrom([]string{"edit", "delete", "merge", "create"}).Draw(t, "harm"); {
		case harm == "create":
			b.made = append(b.made, junk)
		case harm == "delete" && !p.doomed:
			p.deleted = true
		case harm == "merge":
			p.into = len(b.pieces)
			b.pieces = append(b.pieces, piece{into: -1})
		default:
			p.after[rapid.SampledFrom([]int{0, 1, 3}).Draw(t, "field")] = junk
		}
		if after := b.audit(t); after.RawScore > before.RawScore || after.Score > before.Score || after.Worse < max(1, before.Worse) {
			t.Fatalf("raw score %v with %d worse became %v with %d", before.RawScore, before.Worse, after.RawScore, after.Worse)
		}
	})
}
