package tools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	digit = regexp.MustCompile(`\d`)
	// figure finds a time, a number or an id: a word with a digit in it.
	figure = regexp.MustCompile(`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?|-?\b\d+(?:\.\d+)?\b|[\w-]*\d[\w-]*`)
)

// text explains a time, a number written as text, or words with values among them.
func (g goal) text(hasDirect bool) guess {
	if hasDirect {
		return guess{}
	}
	if found := cheapest(g.clock(), g.spelled()); found.Expr != "" || g.want[0].Kind() == value.KindTime {
		if constant := g.constant(); constant.Expr != "" {
			return cheapest(found, constant)
		}
		return found
	}
	if found := g.sentence(); found.Expr != "" || len(distinct(g.want)) == 1 {
		return found
	}
	return g.pattern()
}

// pieces are the terms whose text may stand in a longer one.
func (g goal) pieces() []*term {
	pieces := kept(g.visible(), func(t *term) bool {
		return t.entity == nil && t.kind > value.KindBool && t.kind < value.KindList && t.Cost <= 6
	})
	if g.old != nil && g.old.kind == value.KindText {
		pieces = append([]*term{g.old}, pieces...)
	}
	return pieces[:min(len(pieces), 80)]
}

const hole = "\x00"

// wordAt finds a text where it is not part of a longer word.
func wordAt(text, word string) int {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || text[at]|0x20 >= 'a' && text[at]|0x20 <= 'z' || text[at] >= '0' && text[at] <= '9')
	}
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		if at += from; !inWord(at-1) && !inWord(at+len(word)) {
			return at
		}
		from = at + 1
	}
	return -1
}

// sentence takes the request's texts out of each wanted one, and then its figures. If the same words are left
// in all, each figure is a goal of its own.
func (g goal) sentence() guess {
	texts := mapped(g.want, value.V.String)
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, hole) }) {
		return guess{}
	}
	var fillers []guess
	for _, t := range g.pieces() {
		values := mapped(g.rows, func(row int) value.V { return g.value(t, row) })
		telling := len(distinct(values)) > 1 || t.Cost <= 1.5 && len(values[0].String()) >= 4 && (t.sent && len(g.rows) == 1 || digit.MatchString(values[0].String()))
		for t.kind == value.KindText && telling && len(fillers) < 26 && g.takeOut(texts, values, hole+string(rune('\x01'+len(fillers)))) {
			fillers = append(fillers, t.Guess)
		}
	}
	frame := figure.Split(texts[0], -1)
	if !every(texts, func(text string) bool { return slices.Equal(figure.Split(text, -1), frame) }) || len(frame) == 2 && frame[0]+frame[1] == "" {
		return guess{}
	}
	parts, cost := []schemas.Expr{}, 1.0
	for i, words := range frame {
		for j, part := range strings.Split(words, hole) {
			if j > 0 {
				parts, cost, part = append(parts, fillers[part[0]-1].Expr), cost+fillers[part[0]-1].Cost, part[1:]
			}
			parts = append(parts, lang.Quote(part))
		}
		if i < len(frame)-1 {
			found := g.figureAt(texts, i)
			if found.Expr == "" {
				return found
			}
			parts, cost = append(parts, found.Expr), cost+found.Cost
		}
	}
	if parts = joinLiterals(parts); len(parts) < 2 {
		return guess{}
	}
	return g.try("("+lang.Join(parts, " + ")+")", cost)
}

// takeOut puts a mark in place of each text's value, if every text holds its own.
func (g goal) takeOut(texts []string, values []value.V, mark string) bool {
	for i, text := range texts {
		if wordAt(text, values[i].String()) < 0 {
			return false
		}
	}
	for i, text := range texts {
		at := wordAt(text, values[i].String())
		texts[i] = text[:at] + mark + text[at+len(values[i].String()):]
	}
	return true
}

func (g goal) figureAt(texts []string, place int) guess {
	g.name, g.old, g.stored = "", nil, false
	g.want = mapped(texts, func(text string) value.V { return value.Text(figure.FindAllString(text, -1)[place]) })
	return g.solve()
}

// joinLiterals makes one of neighbouring texts, and drops the empty ones.
func joinLiterals(parts []schemas.Expr) (joined []schemas.Expr) {
	for _, part := range parts {
		text, err := strconv.Unquote(string(part))
		if n := len(joined); err == nil && n > 0 {
			if before, err := strconv.Unquote(string(joined[n-1])); err == nil {
				joined[n-1] = lang.Quote(before + text)
				continue
			}
		}
		if err != nil || text != "" {
			joined = append(joined, part)
		}
	}
	return joined
}

// pattern builds texts whose pieces are not words of their own.
func (g goal) pattern() guess {
	problem := explain.Problem{Examples: g.Examples, Want: make([]value.V, len(g.Scopes)), NoConstants: true}
	for i, row := range g.rows {
		problem.Want[row] = g.want[i]
	}
	problem.Known = g.Where(func(row int) bool { return isSet(problem.Want[row]) })
	problem.Pieces = mapped(g.pieces(), func(t *term) guess { return t.Guess })
	solution := problem.Solve()
	return g.try("("+solution.Expr()+")", solution.Bits+1)
}

// clockSlack is how far a recorded time may be from the call's, as in replay.
const clockSlack = 3 * time.Second

func instant(v value.V) (micros int64, ok bool) {
	if n, whole := v.Int(); whole && n > 1e9 && n < 1e10 {
		return n * 1e6, true
	} else if whole && n > 1e12 && n < 1e13 {
		return n * 1e3, true
	}
	t, ok := value.ParseTime(v.String())
	return t.Micros(), ok
}

// onTheClock reports whether a time is nearly the one wanted, as one that comes from the clock can only be.
func (g goal) onTheClock(i int, got value.V) bool { return nearly(g.want[i], got) }

// nearly is alike, but lets times differ by the clock's slack.
func nearly(want, got value.V) bool {
	if want.Kind() >= value.KindList && want.Kind() == got.Kind() {
		if want.Kind() == value.KindList {
			return slices.EqualFunc(want.Items(), got.Items(), nearly)
		}
		return every(namesOf([]value.V{want, got}), func(name string) bool { return nearly(want.Get(name), got.Get(name)) })
	}
	a, isTime := instant(want)
	b, isAlso := instant(got)
	sameForm := want.Kind() == value.KindTime || got.Kind() == value.KindTime || len(want.String()) == len(got.String())
	return alike(want, got, false) || isTime && isAlso && want.Kind() != value.KindNumber == (got.Kind() != value.KindNumber) && sameForm && max(a-b, b-a) <= clockSlack.Microseconds()
}

// clock explains a time as the call's own or a known one, perhaps moved by a fixed length or a number of days.
func (g goal) clock() (best guess) {
	if !every(g.want, func(v value.V) bool { _, ok := instant(v); return ok }) {
		return best
	}
	starts := []guess{{Expr: "now", Cost: 1}, {Expr: "day(now)", Cost: 1.5}}
	for _, t := range g.pieces() {
		if _, isTime := value.ParseTime(g.value(t, g.rows[0]).String()); isTime {
			starts = append(starts, guess{Expr: fn("time", t.Expr), Cost: t.Cost + 1})
		}
	}
	if g.old != nil {
		starts = append(starts, guess{Expr: fn("time", g.old.Expr), Cost: 1})
	}
	want, _ := instant(g.want[0])
	for _, start := range starts {
		moves := []guess{start}
		gap := (time.Duration(want-g.Column(start.Expr)[g.rows[0]].Micros()) * time.Microsecond).Round(time.Minute)
		if gap != 0 && len(distinct(g.want)) >= 2 {
			moves = append(moves, guess{Expr: binary(start.Expr, "+", fn("duration", lang.Quote(gap.String()))), Cost: start.Cost + 3})
		}
		for _, t := range kept(g.pieces(), func(t *term) bool { return t.kind == value.KindNumber && t.Cost <= 3 }) {
			moves = append(moves, guess{Expr: binary(start.Expr, "+", t.Expr+` * duration("24h")`), Cost: start.Cost + t.Cost + 2})
		}
		for _, move := range moves {
			best = cheapest(best, g.written(move))
		}
	}
	return best
}

// written gives a time in the form of the wanted ones.
func (g goal) written(t guess) guess {
	formats := []string{lang.FormatUnix, lang.FormatUnixMs}
	switch sample := g.want[0]; {
	case sample.Kind() == value.KindTime:
		return g.try(t.Expr, t.Cost)
	case sample.Kind() == value.KindText && explain.SpellsTime(sample.String()):
		formats = explain.Layouts(sample.String())
	}
	for _, format := range formats {
		if found := g.try(fn("format", t.Expr, lang.Quote(format)), t.Cost+0.5); found.Expr != "" {
			return found
		}
	}
	return guess{}
}
