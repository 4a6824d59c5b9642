// Package dutyfile reads a duty from YAML, and reports all its problems at once.
package dutyfile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"holdout/schemas"
)

const defaultTimeLimit = 10 * time.Minute

type reader struct {
	duty     *schemas.Duty
	problems []*schemas.InputError
}

// Parse reads the content of a duty file. Its error joins a *schemas.InputError for each problem.
func Parse(file string, data []byte) (*schemas.Duty, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, &schemas.InputError{File: file, Cause: err.Error(), Advice: "save the file as UTF-8"}
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	root, err := document(file, text)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(text))
	r := &reader{duty: &schemas.Duty{
		File: file, Hash: hex.EncodeToString(hash[:]), Places: map[string]schemas.Place{},
		DamageWeight: 1, TimeLimit: defaultTimeLimit,
	}}
	r.readDuty(root)
	if len(r.problems) == 0 {
		return r.duty, nil
	}
	slices.SortStableFunc(r.problems, func(a, b *schemas.InputError) int { return a.Line - b.Line })
	all := make([]error, len(r.problems))
	for i, problem := range r.problems {
		all[i] = problem
	}
	return nil, errors.Join(all...)
}

func document(file, text string) (ast.Node, error) {
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		problem := &schemas.InputError{File: file, Line: 1, Cause: "not valid YAML: " + err.Error()}
		var located yaml.Error
		if errors.As(err, &located) && located.GetToken() != nil {
			at := located.GetToken().Position
			problem.Line, problem.Column, problem.Cause = at.Line, at.Column, "not valid YAML: "+located.GetMessage()
			problem.Advice = `indent with spaces, and quote text that holds ": "`
		}
		return nil, problem
	}
	documents := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(documents) {
	case 0:
		return nil, &schemas.InputError{File: file, Line: 1, Cause: "the file is empty", Advice: "docs/duties.md shows a duty"}
	case 1:
		return documents[0].Body, nil
	}
	return nil, &schemas.InputError{
		File: file, Line: documents[1].Body.GetToken().Position.Line, Cause: "a second document starts here", Advice: "keep one duty in a file",
	}
}

func (r *reader) readDuty(root ast.Node) {
	d := r.duty
	seen := r.mapping("", root, []setting{
		{"name", r.text(&d.Name)},
		{"entity", r.text(&d.Entity)},
		{"as_of", r.moment(&d.AsOf)},
		{"instructions", r.text(&d.Instructions)},
		{"answer_key", r.readAnswerKey},
		{"expect", r.readExpect},
		{"allow", r.names(&d.Allow)},
		{"allow_new", r.names(&d.AllowNew)},
		{"hide", r.names(&d.Hide)},
		{"damage_weight", r.weight(&d.DamageWeight)},
		{"caller", r.text(&d.Caller)},
		{"time_limit", r.duration(&d.TimeLimit)},
		{"tolerate_uncovered", r.count(&d.TolerateUncovered)},
		{"shift_to_today", r.flag(&d.ShiftToToday)},
		{"latency", r.flag(&d.Latency)},
		{"rate_limits", r.flag(&d.RateLimits)},
	})
	if seen == nil {
		return
	}
	for _, name := range []string{"name", "entity", "as_of", "instructions", "answer_key"} {
		if !seen[name] && (name != "answer_key" || !seen["expect"]) {
			r.problems = append(r.problems, &schemas.InputError{File: d.File, Line: 1, Column: 1, Cause: "the duty has no " + name})
		}
	}
}

func (r *reader) readExpect(path string, node ast.Node) {
	text, ok := r.scalar(path, node)
	if r.duty.NoChange = text == "no_change"; ok && !r.duty.NoChange {
		r.refuse(path, fmt.Sprintf("%q is not known", text), "write no_change, or leave the setting out")
	}
}
