package explain

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Problem asks for an expression that gives Want in the examples that are Known.
type Problem struct {
	*Examples
	Want  []value.V
	Known Bits
	// Matches decides whether a value counts as the one wanted. By default they must be equal.
	Matches func(example int, got value.V) bool

	Guesses []Guess
	// Pieces may be joined, with literal text, into strings.
	Pieces []Guess
	// Conditions is called only if no single guess will do.
	Conditions func() []Condition
	// NoConstants leaves out the guess that the value is always the same.
	NoConstants bool
	// Cautious makes a constant a costly default, for where a wrong one would wipe out a value.
	Cautious bool
}

// Solution is a default with exceptions.
type Solution struct {
	Default Guess
	// Cases are tried in order before the default.
	Cases []Case
	Right Bits
	Of    int
	// Bits is the cost of the expression and of the errors that it leaves.
	Bits float64
}

// Case is an exception.
type Case struct{ When, Then schemas.Expr }

type tried struct {
	Guess
	right Bits
}

const (
	maxCases      = 10
	triedDefaults = 3
	triedPerCase  = 6
	maxConstants  = 8
)

// Solve gives the explanation with the fewest bits.
func (p Problem) Solve() Solution {
	if p.Matches == nil {
		p.Matches = func(i int, got value.V) bool { return got.Equal(p.Want[i]) }
	}
	constants := p.constants()
	if guess, ok := p.perfect(slices.Concat(p.Guesses, constants)); ok && (!p.Cautious || !slices.Contains(constants, guess)) {
		return Solution{Default: guess, Right: p.Known, Of: p.Known.Count(), Bits: guess.Cost}
	}
	guesses := p.try(slices.Concat(p.Guesses, constants, []Guess{{"absent", 30}}))
	total := p.Known.Count()
	rank := func() {
		slices.SortStableFunc(guesses, func(a, b tried) int {
			return cmp.Compare(a.Cost+errorBits(total-a.right.Count(), total), b.Cost+errorBits(total-b.right.Count(), total))
		})
	}
	rank()
	// Strings are built first for all examples and then for those that remain, which may follow another pattern.
	for open, round := p.Known, 0; round < 2 && guesses[0].right.Count() < total; round++ {
		guesses = append(guesses, p.try(p.buildStrings(open))...)
		rank()
		open = p.Known.Without(guesses[0].right)
	}
	var best Solution
	for i, start := range guesses[:min(len(guesses), triedDefaults)] {
		s := p.refine(start, guesses)
		risky := p.Cautious && slices.Contains(constants, start.Guess)
		if risky {
			s.Bits += 15
		}
		if i == 0 || s.Bits < best.Bits {
			best = s
		}
		if s.Right.Count() == total && len(s.Cases) == 0 && !risky {
			break
		}
	}
	return best
}

// perfect finds the cheapest guess that is always right. Most problems have one, and most guesses fail at once.
func (p Problem) perfect(guesses []Guess) (Guess, bool) {
	slices.SortStableFunc(guesses, func(a, b Guess) int { return cmp.Compare(a.Cost, b.Cost) })
	for _, guess := range guesses {
		right := p.Known.Count() > 0
		for i := range p.Known.All {
			if right = p.Matches(i, p.at(guess.Expr, i)); !right {
				break
			}
		}
		if right {
			return guess, true
		}
	}
	return Guess{}, false
}

func (p Problem) try(guesses []Guess) []tried {
	var results []tried
	for _, guess := range guesses {
		column := p.Column(guess.Expr)
		right := p.Where(func(i int) bool { return p.Known.Has(i) && p.Matches(i, column[i]) })
		if right.Count() > 0 || guess.Expr == "absent" {
			results = append(results, tried{guess, right})
		}
	}
	return results
}

// constants guesses the commonest values. One that was seen once is costly, being a copy of the data.
func (p Problem) constants() []Guess {
	if p.NoConstants {
		return nil
	}
	counts := map[schemas.Expr]int{}
	for i := range p.Known.All {
		counts[lang.Literal(p.Want[i])]++
	}
	literals := slices.SortedFunc(maps.Keys(counts), func(a, b schemas.Expr) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var guesses []Guess
	for _, literal := range literals[:min(len(literals), maxConstants)] {
		cost := 3.0
		if len(literals) == 1 {
			cost = 1.2 // below that of a field which only happens to hold the same
		}
		if slices.Contains([]schemas.Expr{"nil", "false", `""`, "[]", "0"}, literal) {
			cost -= 0.4
		} else if counts[literal] == 1 && literal != "true" {
			cost += 4 + min(float64(len(literal))/2, 12)
		}
		guesses = append(guesses, Guess{literal, cost})
	}
	return guesses
}

// errorBits is the cost of pointing out the wrong examples and saying what they hold.
func errorBits(wrong, total int) float64 {
	if wrong == 0 {
		return 0
	}
	return float64(wrong) * (math.Log2(float64(total)/float64(wrong)) + 5)
}

// refine adds the exception that saves most, for as long as one saves anything.
func (p Problem) refine(start tried, guesses []tried) Solution {
	s := Solution{Default: start.Guess, Right: start.right, Of: p.Known.Count(), Bits: start.Cost}
	for len(s.Cases) < maxCases && s.Right.Count() < s.Of && p.Conditions != nil {
		wrong := p.Known.Without(s.Right)
		worth := errorBits(wrong.Count(), s.Of)/float64(wrong.Count()) - 1
		saves := func(g tried) float64 { return float64(g.right.Shared(wrong))*worth - g.Cost }
		order := slices.SortedStableFunc(slices.Values(guesses), func(a, b tried) int { return cmp.Compare(saves(b), saves(a)) })
		var (
			best   Separation
			chosen tried
		)
		for _, guess := range order[:min(len(order), triedPerCase)] {
			if saves(guess) <= best.Gain {
				break
			}
			stakes := Stakes{guess.right.And(wrong), s.Right.Without(guess.right), worth, worth + 1}
			if found, ok := Separate(p.Conditions(), p.Known, stakes); ok && found.Gain-guess.Cost > best.Gain {
				found.Gain -= guess.Cost
				best, chosen = found, guess
			}
		}
		if best.Gain <= 0 {
			break
		}
		s.Cases = append([]Case{{best.Expr, chosen.Expr}}, s.Cases...)
		s.Right = s.Right.Without(best.Holds).Or(chosen.right.And(best.Holds))
		s.Bits += best.Cost + chosen.Cost
	}
	s.Bits += errorBits(s.Of-s.Right.Count(), s.Of)
	return s
}

// Expr spells the solution.
func (s Solution) Expr() schemas.Expr {
	expr := s.Default.Expr
	for _, c := range slices.Backward(s.Cases) {
		switch {
		case c.Then == "true" && expr == "false":
			expr = c.When
		case c.Then == "false" && expr == "true":
			expr = Not(c.When)
		case c.Then == "true" && len(s.Cases) > 1 && !outermost(expr, "? "):
			expr = c.When + " || " + expr
		default:
			then := c.Then
			if outermost(then, "? ") {
				then = "(" + then + ")"
			}
			expr = c.When + " ? " + then + " : " + expr
		}
	}
	return expr
}

// Share is the share of the known examples that are right; 1 if there are none.
func (s Solution) Share() float64 {
	if s.Of == 0 {
		return 1
	}
	return float64(s.Right.Count()) / float64(s.Of)
}

// Support gives the evidence for the model to record.
func (s Solution) Support() *schemas.Support {
	return &schemas.Support{Right: s.Right.Count(), Of: s.Of}
}

// Truth finds a condition that holds in just those of the known examples that are in holds.
func (x *Examples) Truth(holds, known Bits, conditions func() []Condition) Solution {
	want := make([]value.V, len(x.Scopes))
	for i := range want {
		want[i] = value.Bool(holds.Has(i))
	}
	return Problem{
		Examples: x, Want: want, Known: known, Conditions: conditions,
		Guesses: []Guess{{"true", 0}, {"false", 0}}, NoConstants: true,
	}.Solve()
}
