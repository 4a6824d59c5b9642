package score

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Key is a sealed answer key. It holds all that an audit needs of the state before the run.
type Key struct {
	duty  *schemas.Duty
	model *schemas.Model
	// fields are the keyed fields, by name.
	fields []string
	// entries are in the order of their keys.
	entries []entry
}

// entry is one record of a key. Its values are in the order of the key's fields.
type entry struct {
	key        value.V
	old, right []value.V
}

func (e *entry) required() bool { return !slices.EqualFunc(e.old, e.right, same) }

// Seal works out a duty's answer key on the state as of its moment. Faults of the duty come as
// *schemas.InputError, joined.
func Seal(ctx context.Context, duty *schemas.Duty, model *schemas.Model, state State) (*Key, error) {
	if err := CheckDuty(duty, model); err != nil {
		return nil, err
	}
	key := &Key{duty: duty, model: model}
	if duty.AnswerKey.Policy != "" {
		rows, err := runPolicy(ctx, duty, model, state)
		if err != nil {
			return nil, err
		}
		if key.fields, key.entries, err = rows.entries(model.Entity(duty.Entity), state); err != nil {
			return nil, err
		}
	}
	if err := key.checkExpectation(); err != nil {
		return nil, err
	}
	return key, nil
}

func (k *Key) checkExpectation() error {
	const advice = "check the policy and as_of, or say `expect: no_change` if doing nothing is right"
	switch required := k.Required(); {
	case k.duty.NoChange && required > 0:
		return k.duty.Problem("expect", fmt.Sprintf("the duty expects no change, but its key requires %d", required), "drop one of the two")
	case k.duty.NoChange || required > 0:
		return nil
	case len(k.entries) == 0:
		return k.duty.Problem(policySetting, "the key requires nothing: it has no rows", advice)
	default:
		return k.duty.Problem(policySetting, fmt.Sprintf("the key requires nothing: all its records (%d) are right already", len(k.entries)), advice)
	}
}

// Required counts the key's records that aren't right already.
func (k *Key) Required() int {
	n := 0
	for i := range k.entries {
		if k.entries[i].required() {
			n++
		}
	}
	return n
}

// Hash identifies the records and their right values, however the key was written.
func (k *Key) Hash() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q\n", k.duty.Entity, k.fields)
	for _, e := range k.entries {
		fmt.Fprintf(hash, "%s %s\n", canonical(e.key), canonical(value.List(e.right...)))
	}
	return hex.EncodeToString(hash.Sum(nil))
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

func (p *problems) err() error {
	if p.more > 0 {
		return errors.Join(append(p.shown, &schemas.InputError{Cause: fmt.Sprintf("and %d more", p.more)})...)
	}
	return errors.Join(p.shown...)
}
