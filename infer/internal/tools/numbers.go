package tools

import (
	"math"
	"slices"
	"strconv"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	// amountCost is that of a number which another value of the same tool was found to need.
	amountCost = 2
	maxNumbers = 48
	maxTriples = 20
)

// operand is a number in each example of a goal, NaN where it is unset. Floats only sift the candidates; the
// engine's exact arithmetic decides.
type operand struct {
	guess
	values []float64
}

func (g goal) operandOf(t *term) operand {
	return operand{t.Guess, mapped(g.rows, func(row int) float64 { return float(g.value(t, row)) })}
}

func float(v value.V) float64 {
	if v.Kind() != value.KindNumber {
		return math.NaN()
	}
	f, _ := strconv.ParseFloat(v.String(), 64) // a number's spelling is checked
	return f
}

func (g goal) operands() (operands []operand) {
	if g.old != nil && g.old.kind == value.KindNumber {
		operands = append(operands, operand{guess{Expr: g.old.Expr, Cost: 0.3}, g.operandOf(g.old).values})
	}
	for _, t := range g.visible() {
		if t.kind != value.KindNumber || t.entity != nil || len(operands) == maxNumbers {
			continue
		}
		o := g.operandOf(t)
		if !slices.ContainsFunc(o.values, math.IsNaN) && !slices.ContainsFunc(operands, func(other operand) bool { return slices.Equal(other.values, o.values) }) {
			operands = append(operands, o)
		}
	}
	return operands
}

// arithmetic is a search for a sum, a difference or a product.
type arithmetic struct {
	goal
	wanted []float64
	// varied counts the different wanted values.
	varied int
	bits   float64
	best   guess
	// amount is the part of the best guess that is worth keeping for other goals.
	amount schemas.Expr
}

// offer checks a candidate. Bits say among how many it was picked, so that the examples must be worth more.
func (a *arithmetic) offer(cost, bits float64, compute func(i int) float64, spell func() (whole, amount schemas.Expr)) {
	if bits > a.bits || a.best.Expr != "" && cost >= a.best.Cost {
		return
	}
	left := a.tolerated()
	for i, want := range a.wanted {
		if !(math.Abs(compute(i)-want) <= 0.00501) {
			if left--; left < 0 {
				return
			}
		}
	}
	expr, amount := spell()
	found := a.try(expr, cost)
	if found.Expr == "" {
		found = a.try(fn("round", expr, "2"), cost+0.5)
	}
	if found.Expr != "" {
		a.best, a.amount = found, amount
	}
}

func binary(a schemas.Expr, operator schemas.Expr, b schemas.Expr) schemas.Expr {
	return "(" + a + " " + operator + " " + b + ")"
}

func whole(expr schemas.Expr) (schemas.Expr, schemas.Expr) { return expr, expr }

func (g goal) number() guess {
	if g.parent == nil {
		g.lift(func(list *term) bool { return list.Cost <= 3.6 })
	}
	a := &arithmetic{goal: g, wanted: mapped(g.want, float), varied: len(distinct(g.want)), bits: g.evidence()}
	operands := g.operands()
	for i, x := range operands {
		a.unary(x)
		for j, y := range operands {
			if i != j {
				a.pair(x, y, i < j)
			}
		}
	}
	few := operands[:min(len(operands), maxTriples)]
	for i := 0; i < len(few) && a.best.Expr == ""; i++ {
		for j := range few {
			for k := range few {
				if i != j && i != k && j != k {
					a.triple(few[i], few[j], few[k])
				}
			}
		}
	}
	if a.best.Expr != "" {
		a.note()
	}
	return a.best
}

func (a *arithmetic) unary(x operand) {
	a.offer(x.Cost+1, 0, func(i int) float64 { return -x.values[i] }, func() (schemas.Expr, schemas.Expr) { return "(-" + x.Expr + ")", "" })
	a.offer(x.Cost+1, 0, func(i int) float64 { return x.values[i] }, func() (schemas.Expr, schemas.Expr) { return x.Expr, "" })
	a.offer(x.Cost+1.5, 0, func(i int) float64 { return math.Abs(x.values[i]) }, func() (schemas.Expr, schemas.Expr) { return fn("abs", x.Expr), "" })
	at := len(a.wanted) / 2
	step, varied := round(a.wanted[at]-x.values[at], 2), a.varied
	if step != 0 && (varied >= 3 || math.Abs(step) == 1 && x.Cost < 1 || varied == 2 && x.Cost <= 2) {
		cost := x.Cost + 2.5
		if math.Abs(step) == 1 && x.Cost < 1 { // a counter, even if it was only seen to leave zero
			cost = 1.5
		}
		a.offer(cost, 0, func(i int) float64 { return x.values[i] + step }, func() (schemas.Expr, schemas.Expr) {
			return binary(x.Expr, map[bool]schemas.Expr{true: "+", false: "-"}[step > 0], spellFloat(math.Abs(step))), ""
		})
	}
	if factor := a.factor(func(i int) float64 { return a.wanted[i] }, x); varied >= 3 {
		a.offer(x.Cost+3, 0, func(i int) float64 { return x.values[i] * factor }, func() (schemas.Expr, schemas.Expr) {
			return whole(binary(x.Expr, "*", spellFloat(factor)))
		})
	}
}

// factor fits a multiple where the operand is largest, since rounding matters least there.
func (a *arithmetic) factor(product func(i int) float64, x operand) float64 {
	at := 0
	for i, v := range x.values {
		if math.Abs(v) > math.Abs(x.values[at]) {
			at = i
		}
	}
	for places := range 4 {
		if factor := round(product(at)/x.values[at], places); math.Abs(factor*x.values[at]-product(at)) <= 0.00501 {
			return factor
		}
	}
	return round(product(at)/x.values[at], 4)
}

func round(f float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(f*scale) / scale
}

func spellFloat(f float64) schemas.Expr { return schemas.Expr(strconv.FormatFloat(f, 'f', -1, 64)) }

func (a *arithmetic) pair(x, y operand, ordered bool) {
	cost := 1 + x.Cost + y.Cost
	bits := cost
	spell := func(operator schemas.Expr) func() (schemas.Expr, schemas.Expr) {
		return func() (schemas.Expr, schemas.Expr) { return whole(binary(x.Expr, operator, y.Expr)) }
	}
	a.offer(cost, bits, func(i int) float64 { return x.values[i] - y.values[i] }, spell("-"))
	a.offer(cost+1, bits+2, func(i int) float64 { return x.values[i] / y.values[i] }, spell("/"))
	if ordered {
		a.offer(cost, bits, func(i int) float64 { return x.values[i] + y.values[i] }, spell("+"))
		a.offer(cost+0.5, bits, func(i int) float64 { return x.values[i] * y.values[i] }, spell("*"))
		a.offer(cost+1, bits, func(i int) float64 { return math.Abs(x.values[i] - y.values[i]) }, func() (schemas.Expr, schemas.Expr) {
			return fn("abs", binary(x.Expr, "-", y.Expr)), binary(x.Expr, "-", y.Expr)
		})
	}
	a.offer(cost+2, bits+4, func(i int) float64 { return max(0, x.values[i]-y.values[i]) }, func() (schemas.Expr, schemas.Expr) {
		return fn("max", "0", binary(x.Expr, "-", y.Expr)), ""
	})
	if a.varied < 2 || len(a.wanted) < 3 || x.Cost+y.Cost > 6 {
		return
	}
	gap := operand{values: make([]float64, len(a.wanted))}
	for i := range gap.values {
		gap.values[i] = x.values[i] - y.values[i]
	}
	if rate := a.factor(func(i int) float64 { return a.wanted[i] }, gap); rate > 0 {
		a.offer(cost+3, bits+3, func(i int) float64 { return rate * gap.values[i] }, func() (schemas.Expr, schemas.Expr) {
			return whole(binary(binary(x.Expr, "-", y.Expr), "*", spellFloat(rate)))
		})
	}
	factor := a.factor(func(i int) float64 { return a.wanted[i] - x.values[i] }, y)
	a.offer(cost+4, bits+15, func(i int) float64 { return x.values[i] + factor*y.values[i] }, func() (schemas.Expr, schemas.Expr) {
		return binary(x.Expr, "+", binary(y.Expr, "*", spellFloat(factor))), ""
	})
}

func (a *arithmetic) triple(x, y, z operand) {
	cost := 2.5 + x.Cost + y.Cost + z.Cost
	offer := func(outer, inner schemas.Expr, compute func(x, y, z float64) float64) {
		a.offer(cost, cost+8, func(i int) float64 { return compute(x.values[i], y.values[i], z.values[i]) }, func() (schemas.Expr, schemas.Expr) {
			amount := binary(y.Expr, inner, z.Expr)
			return binary(x.Expr, outer, amount), amount
		})
	}
	offer("+", "-", func(x, y, z float64) float64 { return x + y - z })
	offer("+", "+", func(x, y, z float64) float64 { return x + y + z })
	offer("-", "+", func(x, y, z float64) float64 { return x - y - z })
	offer("+", "*", func(x, y, z float64) float64 { return x + y*z })
	offer("-", "*", func(x, y, z float64) float64 { return x - y*z })
	offer("*", "-", func(x, y, z float64) float64 { return x * (y - z) })
	offer("*", "+", func(x, y, z float64) float64 { return x * (y + z) })
	offer("*", "*", func(x, y, z float64) float64 { return x * y * z })
}

// note keeps the amount for the tool's other values, and the chance that a stock or a balance has a floor.
func (a *arithmetic) note() {
	if a.old != nil && holds(a.best.Expr, a.old.Expr) {
		falls := slices.ContainsFunc(a.rows, func(row int) bool { return float(a.Column(a.best.Expr)[row]) < float(a.value(a.old, row)) })
		if falls && slices.Min(a.wanted) >= 0 {
			floor := a.best.Expr + " < 0"
			for p := a.pool; p.parent != nil; p = p.parent {
				floor = p.over("any", floor)
			}
			a.notes.floors = append(a.notes.floors, floor)
		}
		return
	}
	if a.amount != "" && a.parent == nil && !slices.Contains(a.notes.amounts, a.amount) {
		a.notes.amounts = append(a.notes.amounts, a.amount)
		a.add(a.amount, amountCost, nil)
		a.conditions = nil
	}
}

// spelled explains numbers that are written as text.
func (g goal) spelled() guess {
	numbers := g.part(g.name, nil, func(want value.V, _ int) value.V {
		number, _ := value.Number(want.String())
		return lang.Denoise(number)
	})
	if numbers.stored = false; !every(numbers.want, isSet) {
		return guess{}
	}
	found := numbers.solve()
	if found.Expr == "" {
		return found
	}
	for _, format := range []string{lang.FormatShortest, lang.FormatFloat, lang.FormatPlaces + "00", lang.FormatPlaces + "0"} {
		if written := g.try(fn("string", fn("format", found.Expr, lang.Quote(format))), found.Cost+1); written.Expr != "" {
			return written
		}
	}
	return guess{}
}
