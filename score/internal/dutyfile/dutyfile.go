// Package dutyfile reads a duty from YAML, and reports all its problems at once.
package dutyfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"time"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/settings"
	"holdout/schemas"
)

const defaultTimeLimit = 10 * time.Minute

// heaviest is a damage weight that keeps every score finite.
const heaviest = math.MaxInt32

type reader struct {
	*settings.Reader
	duty *schemas.Duty
}

// Parse reads the content of a duty file. Its error joins a *schemas.InputError for each problem.
func Parse(file string, data []byte) (*schemas.Duty, error) {
	text, err := settings.Decode(file, data)
	if err != nil {
		return nil, err
	}
	places, root, err := settings.Parse(file, text, "docs/duties.md shows a duty")
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(text))
	r := &reader{places, &schemas.Duty{
		File: file, Hash: hex.EncodeToString(hash[:]), Places: places.Places,
		DamageWeight: 1, TimeLimit: defaultTimeLimit,
	}}
	r.readDuty(root)
	if err := r.Err(); err != nil {
		return nil, err
	}
	return r.duty, nil
}

func (r *reader) readDuty(root ast.Node) {
	d := r.duty
	seen := r.Mapping("", root, []settings.Setting{
		settings.Of("name", r.Text(&d.Name)),
		settings.Of("entity", r.Text(&d.Entity)),
		settings.Of("as_of", r.Moment(&d.AsOf)),
		settings.Of("instructions", r.Text(&d.Instructions)),
		settings.Of("answer_key", r.readAnswerKey),
		settings.Of("expect", r.readExpect),
		settings.Of("allow", r.Names(&d.Allow)),
		settings.Of("allow_new", r.Names(&d.AllowNew)),
		settings.Of("hide", r.Names(&d.Hide)),
		settings.Of("damage_weight", r.Number(&d.DamageWeight, heaviest, "a number of 0 or more")),
		settings.Of("caller", r.Text(&d.Caller)),
		settings.Of("time_limit", r.Duration(&d.TimeLimit)),
		settings.Of("tolerate_uncovered", r.Count(&d.TolerateUncovered, 0)),
		settings.Of("shift_to_today", r.Flag(&d.ShiftToToday)),
		settings.Of("latency", r.Flag(&d.Latency)),
		settings.Of("rate_limits", r.Flag(&d.RateLimits)),
	})
	if seen == nil {
		return
	}
	for _, name := range []string{"name", "entity", "as_of", "instructions", "answer_key"} {
		if !seen[name] && (name != "answer_key" || !seen["expect"]) {
			r.Add(&schemas.InputError{File: d.File, Line: 1, Column: 1, Cause: "the duty has no " + name})
		}
	}
}

func (r *reader) readExpect(path string, node ast.Node) {
	text, ok := r.Scalar(path, node)
	if r.duty.NoChange = text == "no_change"; ok && !r.duty.NoChange {
		r.Refuse(path, fmt.Sprintf("%q is not known", text), "write no_change, or leave the setting out")
	}
}
