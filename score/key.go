package score

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Key is a sealed answer key. It holds all that an audit needs of the state before the run, and is safe for concurrent use.
type Key struct {
	*terms
	authored map[string][]string
	// fields are the keyed fields, by name.
	fields []string
	// entries are in the order of their keys.
	entries   []entry
	creations []creation
	deletions []target
	// clusters and lookalikes have two keys or more, in order.
	clusters, lookalikes [][]value.V
	// files are those that the key was read from.
	files []string
	// faults are about rows and columns that had to be left out.
	faults problems
}

// entry is one record of a key. Its values are in the order of its fields.
type entry struct {
	entity *schemas.Entity
	fields []string
	key    value.V
	old    []value.V
	// answers has one right answer or several.
	answers [][]value.V
	// again, in a key of calls, is the answer that making them once more gave.
	again []value.V
}

// creation is a record to make.
type creation struct {
	entity       *schemas.Entity
	fields       []string
	right, again []value.V
}

type target struct {
	entity *schemas.Entity
	key    value.V
}

// recordID names a record in maps.
type recordID struct{ entity, key string }

func idOf(entity string, key value.V) recordID { return recordID{entity, key.Key()} }

// Seal works out a duty's answer key. Faults of the duty come as *schemas.InputError, joined.
func Seal(ctx context.Context, duty *schemas.Duty, system *System) (*Key, error) {
	key, err := Draft(ctx, duty, system)
	if err != nil {
		return nil, err
	}
	if err := key.faults.err(); err != nil {
		return nil, err
	}
	return key, nil
}

// Draft is Seal, but leaves faulty rows and columns out as long as some key remains. Faults lists them.
func Draft(ctx context.Context, duty *schemas.Duty, system *System) (*Key, error) {
	t, err := resolve(duty, system.Model)
	if err != nil {
		return nil, err
	}
	k := &Key{terms: t, authored: system.Authored}
	s := &sealer{Key: k, system: system}
	if err := errors.Join(s.readMain(ctx), s.readCreations(ctx), s.readDeletions(ctx)); err != nil {
		return nil, errors.Join(k.faults.err(), err)
	}
	if err := k.checkExpectation(); err != nil {
		if faults := k.faults.err(); faults != nil {
			return nil, faults
		}
		return nil, err
	}
	return k, nil
}

// Faults gives what is wrong with the rows and columns that a draft left out.
func (k *Key) Faults() []error { return k.faults.list() }

// Hidden lists the fields that the agent must not see.
func (k *Key) Hidden() []FieldName { return k.hidden }

// Files lists the files that give the key away: the duty's, and those that it names.
func (k *Key) Files() []string { return append([]string{k.duty.File}, k.files...) }

func (k *Key) checkExpectation() error {
	const advice = "check the key and as_of, or say `expect: no_change` if doing nothing is right"
	setting := "answer_key"
	if k.duty.AnswerKey.Policy != "" {
		setting += ".policy"
	}
	switch required := k.required(); {
	case k.duty.NoChange && required > 0:
		return k.duty.Problem("expect", fmt.Sprintf("the duty expects no change, but its key requires %d", required), "drop one of the two")
	case k.duty.NoChange || required > 0:
		return nil
	case k.duty.AnswerKey.Duplicates != nil:
		return k.duty.Problem(setting, "the key requires nothing: no two records share a cluster",
			"if each row names two records that are the same, write `pairs: [COLUMN, COLUMN]`")
	case k.duty.AnswerKey.Calls != nil:
		return k.duty.Problem(setting, "the key requires nothing: its calls change no record", advice)
	case len(k.entries) == 0:
		return k.duty.Problem(setting, "the key requires nothing: it has no rows", advice)
	default:
		return k.duty.Problem(setting, fmt.Sprintf("the key requires nothing: all its records (%d) are right already", len(k.entries)), advice)
	}
}

// fits reports whether values of an entity's fields are one right answer.
func (k *Key) fits(entity *schemas.Entity, fields []string, got, right []value.V) bool {
	for i, name := range fields {
		if !k.comparison(entity, name).accepts(got[i], right[i]) {
			return false
		}
	}
	return true
}

func (k *Key) requires(e *entry) bool {
	return !slices.ContainsFunc(e.answers, func(right []value.V) bool { return k.fits(e.entity, e.fields, e.old, right) })
}

// required counts the changes, creations, deletions and merges that the key asks for.
func (k *Key) required() int {
	n := len(k.creations) + len(k.deletions)
	for i := range k.entries {
		if k.requires(&k.entries[i]) {
			n++
		}
	}
	for _, cluster := range k.clusters {
		n += len(cluster) - 1
	}
	return n
}

// Hash identifies what is right, however the key was written.
func (k *Key) Hash() string {
	var lines []string
	label := func(what, entity string, fields []string) string {
		return fmt.Sprintf("%s %q %q ", what, entity, fields)
	}
	add := func(label string, values ...value.V) {
		lines = append(lines, label+canonical(value.List(values...))+"\n")
	}
	var change string
	for i, e := range k.entries {
		if i == 0 || e.entity != k.entries[i-1].entity || !slices.Equal(e.fields, k.entries[i-1].fields) {
			change = label("change", e.entity.Name, e.fields)
		}
		for _, right := range e.answers {
			add(change, e.key, value.List(right...))
		}
	}
	for _, c := range k.creations {
		add(label("create", c.entity.Name, c.fields), c.right...)
	}
	for _, d := range k.deletions {
		add(label("delete", d.entity.Name, nil), d.key)
	}
	for _, cluster := range k.clusters {
		add(label("merge", k.entity.Name, nil), cluster...)
	}
	for name, c := range k.comparisons {
		add(label("compare", name.Entity, []string{name.Field}),
			c.Within, value.Int(int64(c.Window)), value.Bool(c.Unordered), value.Bool(c.AnyCase), value.Bool(c.Contains))
	}
	slices.Sort(lines)
	hash := sha256.Sum256([]byte(strings.Join(lines, "")))
	return hex.EncodeToString(hash[:])
}

// problems gathers the faults of a key's rows, and keeps one mistake from filling the screen.
type problems struct {
	shown []error
	more  int
}

func (p *problems) add(err error) {
	const most = 10
	if len(p.shown) == most {
		p.more++
		return
	}
	p.shown = append(p.shown, err)
}

func (p *problems) list() []error {
	if p.more > 0 {
		return append(slices.Clone(p.shown), &schemas.InputError{Cause: fmt.Sprintf("and %d more", p.more)})
	}
	return p.shown
}

func (p *problems) err() error { return errors.Join(p.list()...) }
