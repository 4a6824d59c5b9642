package explain

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// solve explains what want makes of 200 seeded bodies.
func solve(want func(n int, kind string, flag bool, noise *rand.Rand) value.V) Solution {
	random := rand.New(rand.NewPCG(1, 2))
	scopes, wanted := make([]*lang.Scope, 200), make([]value.V, 200)
	for i := range scopes {
		n, kind, flag := random.IntN(5000), []string{"a", "b", "c", "d"}[random.IntN(4)], random.IntN(2) == 0
		body := value.Object([]string{"n", "kind", "flag"}, []value.V{value.Int(int64(n)), value.Text(kind), value.Bool(flag)})
		scopes[i], wanted[i] = lang.NewScope(&lang.World{}).With("body", lang.Plain(body)), want(n, kind, flag, random)
	}
	x := NewExamples(Cache{}, scopes)
	features := []Guess{{"body.n", 1}, {"body.kind", 1}, {"body.flag", 1}}
	return Problem{
		Examples: x, Want: wanted, Known: x.Every(), Guesses: features, Pieces: features,
		Conditions: func() []Condition { return x.Conditions(features) },
	}.Solve()
}

func TestTheSimplestExplanationIsFound(t *testing.T) {
	for expr, want := range map[string]func(int, string, bool, *rand.Rand) value.V{
		`body.n`: func(n int, _ string, _ bool, _ *rand.Rand) value.V { return value.Int(int64(n)) },
		`"x"`:    func(int, string, bool, *rand.Rand) value.V { return value.Text("x") },
		`"http://10.0.0.1/" + body.kind + "/" + body.n`: func(n int, kind string, _ bool, _ *rand.Rand) value.V {
			return value.Text(fmt.Sprintf("http://10.0.0.1/%s/%d", kind, n))
		},
		`body.kind == "b" && body.flag ? 0 : body.n`: func(n int, kind string, flag bool, _ *rand.Rand) value.V {
			if kind == "b" && flag {
				n = 0
			}
			return value.Int(int64(n))
		},
	} {
		if s := solve(want); string(s.Expr()) != expr || s.Share() != 1 {
			t.Errorf("want %s, got %s, right on %v", expr, s.Expr(), s.Share())
		}
	}
}

func TestNoiseEarnsNoException(t *testing.T) {
	s := solve(func(n int, _ string, _ bool, noise *rand.Rand) value.V {
		if noise.IntN(25) == 0 {
			n = -1
		}
		return value.Int(int64(n))
	})
	if s.Expr() != "body.n" || s.Share() == 1 {
		t.Errorf("got %s, right on %v", s.Expr(), s.Share())
	}
}

func TestNotIsTheOpposite(t *testing.T) {
	scope := lang.NewScope(&lang.World{})
	for bits := range 8 {
		s := scope.With("a", lang.Plain(value.Bool(bits&1 > 0))).With("b", lang.Plain(value.Bool(bits&2 > 0))).With("c", lang.Plain(value.Bool(bits&4 > 0)))
		for _, guess := range []Guess{
			{Expr: "a"}, {Expr: "!a"}, {Expr: "!a && b"}, {Expr: "a && b || c"}, {Expr: "a == b"}, {Expr: "a != b && c"},
			{Expr: "a ? b && c : b"}, {Expr: `" && " == "x" || a`}, {Expr: "!(a && b)"}, {Expr: "!a == b"},
		} {
			if cache := (Cache{}); cache.Eval(guess.Expr, s).IsTrue() == cache.Eval(Not(guess.Expr), s).IsTrue() {
				t.Errorf("%s agrees with %s for %03b", guess.Expr, Not(guess.Expr), bits)
			}
		}
	}
}
