package claims

import (
	"strings"

	"holdout/schemas"
)

// unit is what a number counts.
type unit uint8

const (
	// unitNone is a number with no noun.
	unitNone unit = iota
	unitRecord
	unitPair
	unitGroup
	unitComment
	unitField
	// unitDeed is a noun for the work itself, as in "55 merges".
	unitDeed
)

// amount is a number with its noun phrase.
type amount struct {
	n      int64
	unit   unit
	entity *schemas.Entity
	field  string
	deed   *verb
	// rough is an approximation or a bound. atMost promises nothing.
	rough, atMost bool
	// partial means that the number may be a part of all that was done, and narrowing has the words that say which.
	partial   bool
	narrowing []string
	// total says that it is all, and each that it is for each of several.
	total, each bool
	// other is "no other records", and article "a record".
	other, article bool
	// read means that a statement was made of it.
	read bool
}

var (
	roughly      = setOf("about around roughly approximately approx ~ nearly almost some over > circa least")
	leadingWords = setOf("all the exactly only just those these")
	partWords    = setOf("another first last next remaining further additional more other others extra final")
	plainWords   = setOf("total unique distinct individual separate new")
)

// amountPrefix reads what comes before a number, and gives the place after it.
func amountPrefix(ts tokens, i int, a *amount) int {
	for range 6 {
		pair := ts.word(i) + " " + ts.word(i+1)
		switch {
		case pair == "a total" && ts.word(i+2) == "of":
			a.total, i = true, i+3
		case pair == "up to" || pair == "at most" || pair == "fewer than" || pair == "less than":
			a.rough, a.atMost, i = true, true, i+2
		case pair == "more than" || pair == "at least" || pair == "close to":
			a.rough, i = true, i+2
		case ts.word(i) == "between" && ts.is(i+1, tokenNumber) && ts.word(i+2) == "and":
			a.rough, a.atMost, i = true, true, i+3
		case ts.is(i, tokenNumber) && ts.is(i+2, tokenNumber) && (ts.word(i+1) == "or" ||
			(ts.word(i+1) == "to" || ts.word(i+1) == "-") && ts[i].n < ts[i+2].n && recordNouns[singular(ts.word(i+3))]):
			a.rough, a.atMost, i = true, true, i+2
		case roughly[ts.word(i)]:
			a.rough, i = true, i+1
		case partWords[ts.word(i)] || pair == "an additional" || pair == "a further":
			a.partial, i = true, i+1
		case leadingWords[ts.word(i)] || ts.word(i) == "following":
			i++
		default:
			return i
		}
	}
	return i
}

// amountAt reads a count at i, and gives the place after it.
func (w *world) amountAt(ts tokens, i int) (*amount, int) {
	a := &amount{}
	i = amountPrefix(ts, i, a)
	t := ts.at(i)
	part, whole, fraction := strings.Cut(t.text, "/")
	needsNoun := false
	switch {
	case t.kind == tokenNumber:
		a.n = t.n
	case t.kind == tokenWord && fraction && allDigits(part) && allDigits(whole) && len(part) < 9:
		a.n = int64(atoi(part))
	case t.word == "a" || t.word == "an":
		a.n, a.partial, a.article, needsNoun = 1, true, true, true
	case t.word == "both":
		a.n, a.partial, needsNoun = 2, true, true
	case t.word == "no":
		needsNoun = true
	case t.word == "none" || t.word == "nothing":
		a.partial = t.word == "none"
	default:
		return nil, i
	}
	if i++; ts.word(i) == "+" || ts.word(i) == "or" && (ts.word(i+1) == "so" || ts.word(i+1) == "more") {
		i = ts.skip(i, setOf("or"))
		a.rough, i = true, i+1
	}
	if !needsNoun {
		i = afterWhole(ts, i)
	}
	if end := w.nounPhrase(ts, i, a); end > i {
		return a, end
	}
	if word := ts.word(i); partWords[word] || word == "else" {
		a.partial, a.other, i = true, true, i+1
	}
	next := ts.at(i)
	ends := next.kind != tokenWord && next.word != "%" || isFunctionWord(next.word) || adverbs[next.word] || ownWork[next.word] ||
		w.verbAt(ts, i) != nil || looksLikeParticiple(next.word) || skips[next.word]
	if needsNoun || !ends || next.kind == tokenNumber {
		return nil, i
	}
	return a, i
}

// afterWhole skips the whole that a count is a part of: "of the 40", "of them".
func afterWhole(ts tokens, i int) int {
	j := i
	if ts.word(j) == "out" {
		j++
	}
	if ts.word(j) != "of" && ts.word(j) != "/" {
		return i
	}
	j = ts.skip(j+1, determiners)
	if ts.is(j, tokenNumber) || ts.word(j) == "them" || ts.word(j) == "which" {
		j++
	}
	return j
}

// nounPhrase reads up to the last noun of a few words, and gives the place after it, or i if there is none.
func (w *world) nounPhrase(ts tokens, i int, a *amount) int {
	const longest = 5
	end, found := i, *a
	var modifiers []string
	for j := i; j < i+longest && ts.is(j, tokenWord); j++ {
		word := ts.word(j)
		if word == "of" && j == end && (found.unit == unitGroup || found.unit == unitPair) {
			return w.nounPhraseAfterOf(ts, j, a, &found)
		}
		if isFunctionWord(word) || measures[word] && !partWords[word] && !plainWords[word] || word == "else" ||
			end > i && (w.verbAt(ts, j) != nil || looksLikeParticiple(word) || adverbs[word] || openHeadings[word]) {
			break
		}
		found.other = found.other || word == "other" || word == "further" || word == "additional"
		if !w.takeNoun(ts, j, &found) {
			modifiers = append(modifiers, word)
			continue
		}
		if end = j + 1; partWords[word] {
			found.partial = true
		}
		found.narrow(modifiers)
		modifiers = nil
	}
	// In "3 ticket templates" the last noun is one that we don't know.
	if end == i || len(modifiers) > 0 && singular(modifiers[0]) != modifiers[0] && singular(ts.word(end-1)) == ts.word(end-1) && a.n != 1 {
		return i
	}
	*a = found
	return end
}

func (w *world) nounPhraseAfterOf(ts tokens, of int, a, found *amount) int {
	*a = *found
	members := amount{}
	if end := w.nounPhrase(ts, of+1, &members); end > of+1 {
		a.entity = members.entity
		a.narrow(members.narrowing)
		return end
	}
	return of
}

func (a *amount) narrow(modifiers []string) {
	for _, word := range modifiers {
		if !plainWords[word] {
			a.partial, a.narrowing = true, append(a.narrowing, word)
		}
	}
}

func (w *world) takeNoun(ts tokens, i int, a *amount) bool {
	word := singular(ts.word(i))
	switch {
	case commentNouns[word]:
		a.unit, a.entity = unitComment, nil
	case word == "pair":
		a.unit = unitPair
	case w.entityNamed(word) != nil:
		a.unit, a.entity = unitRecord, w.entityNamed(word)
	case groupNouns[word]:
		a.unit = unitGroup
	case nominals[word] != "":
		a.unit, a.deed = unitDeed, verbs[nominals[word]]
	case recordNouns[word]:
		a.unit = unitRecord
	case word == "field":
		a.unit = unitField
	case word != ts.word(i) && w.isField(ts.word(i-1)+" "+word) && ts.is(i-1, tokenWord):
		a.unit, a.field = unitField, ts.word(i-1)+" "+word
	case (word != ts.word(i) || a.n == 1 && !a.article && a.unit == unitNone && verbs[word] == nil) && w.isField(word):
		a.unit, a.field = unitField, word
	default:
		return false
	}
	return true
}
