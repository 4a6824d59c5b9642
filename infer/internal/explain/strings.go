package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	maxBuiltLength = 400
	// maxSteps bounds the search for one pattern.
	maxSteps = 3000
)

// buildStrings guesses patterns, such as "/tickets/" + id, from several small samples of the examples, so
// that one odd example can't spoil them all.
func (p Problem) buildStrings(among Bits) []Guess {
	var texts []int
	seen := map[string]bool{}
	for i := range among.All {
		if text := p.Want[i].String(); p.Want[i].Kind() == value.KindText && text != "" && len(text) <= maxBuiltLength && !seen[text] {
			seen[text] = true
			texts = append(texts, i)
		}
	}
	if len(texts) == 0 || len(p.Pieces) == 0 {
		return nil
	}
	var guesses []Guess
	for round, size := range []int{12, 6, 6, 3, 3} {
		var sample []int
		size = min(size, len(texts))
		for k := range size {
			sample = append(sample, texts[(k*len(texts)/size+round)%len(texts)])
		}
		guess, ok := p.pattern(sample)
		if ok && !slices.Contains(guesses, guess) {
			guesses = append(guesses, guess)
		}
	}
	return guesses
}

type piece struct {
	Guess
	texts  []string
	length int
}

// piecesIn gives the pieces that stand in every text of the sample, longest first.
func (p Problem) piecesIn(sample []int) []piece {
	var pieces []piece
	for _, guess := range p.Pieces {
		column := p.Column(guess.Expr)
		found := piece{Guess: guess}
		for _, i := range sample {
			if text := column[i].String(); column[i].Kind() < value.KindList && strings.Contains(p.Want[i].String(), text) {
				found.texts, found.length = append(found.texts, text), found.length+len(text)
			}
		}
		varies := slices.ContainsFunc(found.texts, func(text string) bool { return text != found.texts[0] })
		// With one text to go by, a piece must be too long to be there by chance.
		if len(found.texts) == len(sample) && (varies || len(sample) == 1 && found.length >= 3 && guess.Cost <= 3) {
			pieces = append(pieces, found)
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Or(cmp.Compare(b.length, a.length), cmp.Compare(a.Cost, b.Cost)) })
	return pieces
}

func (p Problem) pattern(sample []int) (Guess, bool) {
	m := &matcher{pieces: p.piecesIn(sample), failed: map[string]bool{}}
	rests := make([]string, len(sample))
	for k, i := range sample {
		rests[k] = p.Want[i].String()
	}
	if len(m.pieces) == 0 || !m.match(rests) {
		return Guess{}, false
	}
	var (
		parts   []schemas.Expr
		literal strings.Builder
		cost    float64
	)
	flush := func() {
		if literal.Len() > 0 {
			parts, cost = append(parts, lang.Quote(literal.String())), cost+1
			literal.Reset()
		}
	}
	for _, step := range m.steps {
		if step.Expr == "" {
			literal.WriteString(step.texts[0])
			continue
		}
		flush()
		parts, cost = append(parts, group(step.Expr)), cost+step.Cost
	}
	flush()
	switch {
	case len(parts) == 1 && parts[0][0] == '"':
		return Guess{}, false
	case len(parts) == 1 || parts[0][0] != '"' && parts[1][0] != '"':
		parts[0] = lang.Call("string", parts[0])
	}
	return Guess{lang.Join(parts, " + "), cost}, true
}

// matcher consumes all texts of a sample in step, by a piece or by a character that they share.
type matcher struct {
	pieces []piece
	steps  []piece
	failed map[string]bool
}

func (m *matcher) match(rests []string) bool {
	lengths := make([]int, len(rests))
	for k, rest := range rests {
		lengths[k] = len(rest)
	}
	if slices.Max(lengths) == 0 {
		return true
	}
	state := fmt.Sprint(lengths)
	if m.failed[state] || len(m.failed) > maxSteps {
		return false
	}
	m.failed[state] = true
	_, width := utf8.DecodeRuneInString(rests[0])
	character := piece{texts: slices.Repeat([]string{rests[0][:width]}, len(rests))}
	return slices.ContainsFunc(m.pieces, func(p piece) bool { return m.take(p, rests) }) || width > 0 && m.take(character, rests)
}

func (m *matcher) take(p piece, rests []string) bool {
	var after []string
	for k, rest := range rests {
		rest, ok := strings.CutPrefix(rest, p.texts[k])
		if !ok {
			return false
		}
		after = append(after, rest)
	}
	m.steps = append(m.steps, p)
	if m.match(after) {
		return true
	}
	m.steps = m.steps[:len(m.steps)-1]
	return false
}
