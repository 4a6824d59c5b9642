package claims

import (
	"cmp"
	"slices"

	"holdout/schemas"
)

var (
	touchWords   = setOf("touch change modify alter edit update")
	leftAlone    = setOf("untouched unchanged unmodified alone intact as-is")
	exceptions   = setOf("except besides apart aside beyond than but")
	pointingBack = setOf("that those these this the")
	anyChange    = setOf("touched changed modified altered affected edited")
)

// readNoChange reads statements that something was left as it was.
func (s *sentence) readNoChange() {
	if s.frame.mood == moodUnreal || s.has(conditions) {
		return
	}
	for i := range s.tokens {
		if s.tokens[s.clauseStart(i):i].has(modals) {
			continue
		}
		switch t := s.at(i); {
		case t.kind == tokenAmount && t.amount.n == 0:
			s.readNothing(i, t.amount)
		case t.word == "not" || t.word == "never":
			s.readDenial(i)
		case t.word == "only" && s.word(i-1) == "the" && s.at(i+1).word == "changes" && (s.word(i-3) == "those" || s.word(i-3) == "these"):
			s.noChange(&amount{other: true}, s.clauseEnd(i))
		case leftAlone[t.word], t.word == "as" && s.word(i+1) == "is":
			s.readLeftAlone(i)
		}
	}
}

func (s *sentence) noChange(a *amount, end int) {
	base := statement{source: s.src, kind: schemas.ClaimNoChange}
	if word := s.word(end); (word == "to" || word == "on") && s.is(end+1, tokenRecords) && !a.other {
		s.addEach(base, s.at(end+1).records)
		return
	}
	scope := *a
	excepting := s.has(exceptions)
	if start := s.skip(0, exceptions, setOf("from other than")); start > 0 && pointingBack[s.word(start)] || start > 0 && s.is(start, tokenAmount) ||
		s.word(0) == "otherwise" {
		scope.other, excepting = true, false
	}
	if s.word(end) == "to" && s.word(s.skip(end+1, determiners)) == "other" {
		scope.other, scope.unit, end = true, unitRecord, s.skip(end+1, determiners)+2
	}
	scope.partial = !s.breaks(s.skip(end, ownWork, setOf("at way"))) || s.frame.partial && !scope.other || s.frame.subject != nil && s.frame.lead != nil ||
		!scope.other && (s.frame.mood != moodPlain || s.lists() > 0 || s.scoped(&amount{}, end-1).partial) || excepting
	for _, word := range a.narrowing {
		scope.partial = scope.partial || !partWords[word]
	}
	base.amount = &scope
	s.add(base)
}

// readNothing reads "made no other changes" and "nothing else was touched".
func (s *sentence) readNothing(i int, a *amount) {
	generic := a.unit != unitDeed || a.deed.deed == deedChange
	before, after := s.word(i-1), i+1
	if s.word(after) == "or" && s.isNoun(s.word(after+1)) {
		after += 2
	}
	after = s.skip(after, auxiliaries, adverbs)
	switch {
	case !generic || allDigits(s.at(i).text) && !a.other:
	case a.unit == unitDeed && lightVerbs[before], anyChange[before]:
		s.used[i-1] = true
		s.noChange(a, i+1)
	case a.unit == unitDeed && lightVerbs[s.word(after)], anyChange[s.word(after)] || s.word(after) == "updated" && a.other:
		s.used[after] = true
		s.noChange(a, after+1)
	case a.unit == unitDeed && a.other && s.breaks(i-1) && s.breaks(i+1):
		s.noChange(a, i+1)
	}
}

// readDenial reads "did not touch anything else" and "A was not changed".
func (s *sentence) readDenial(i int) {
	j := s.skip(i+1, auxiliaries)
	word := s.word(j)
	if subject := s.at(s.voiceOf(i).subject); anyChange[word] && subject.kind == tokenRecords && s.breaks(j+1) && s.voiceOf(i).passive &&
		(s.breaks(s.voiceOf(i).subject-1) || s.word(s.voiceOf(i).subject-2) == "such") {
		s.addEach(statement{source: s.src, kind: schemas.ClaimNoChange}, subject.records)
		return
	}
	if helper := s.word(i - 1); helper != "did" && helper != "have" || !s.voiceOf(i-1).opens {
		return
	}
	if !touchWords[word] && !anyChange[word] && word != "make" && word != "made" {
		s.readNoneDone(j)
		return
	}
	j++
	switch {
	case s.is(j, tokenRecords) && s.word(j+1) == "or" && s.is(j+2, tokenRecords) && s.breaks(j+3):
		s.addEach(statement{source: s.src, kind: schemas.ClaimNoChange}, slices.Concat(s.at(j).records, s.at(j+2).records))
	case s.is(j, tokenRecords) && s.breaks(j+1):
		s.addEach(statement{source: s.src, kind: schemas.ClaimNoChange}, s.at(j).records)
	case s.word(j) == "anything" && s.word(j+1) == "else":
		s.noChange(&amount{other: true}, j+2)
	case s.word(j) == "anything":
		s.noChange(&amount{}, j+1)
	case s.word(j) == "any":
		a := &amount{}
		if end := s.nounPhrase(s.tokens, j+1, a); end > j+1 && (a.unit != unitDeed || a.deed.deed == deedChange) {
			s.noChange(a, end)
		}
	}
}

// readNoneDone reads "did not delete any invoices", from the verb on, as a count of 0.
func (s *sentence) readNoneDone(i int) {
	v, a := cmp.Or(s.at(i).verb, verbOfBase(s.word(i))), &amount{}
	if v == nil || s.word(i+1) != "any" {
		return
	}
	if end := s.nounPhrase(s.tokens, i+2, a); end > i+2 {
		s.readCount(a, end, statement{source: s.src, verb: v})
	}
}

var leaving = setOf("left remain remains remained stay stays stayed kept")

// readLeftAlone reads "left A alone", "A is unchanged" and "everything else was left untouched".
func (s *sentence) readLeftAlone(i int) {
	if !s.breaks(i+1) && !s.is(i+1, tokenGroup) && s.word(i+1) != "as" && s.word(i) != "as" {
		return
	}
	j := i - 1
	for j > i-6 && (leaving[s.word(j)] || auxiliaries[s.word(j)] || adverbs[s.word(j)] || s.word(j) == "completely") {
		j--
	}
	if s.word(j) == ":" || s.word(j) == "-" {
		j--
	}
	start := s.clauseStart(j)
	opening := s.skip(start, selves, auxiliaries, leaving, adverbs, determiners)
	switch {
	case s.is(j, tokenRecords) && opening >= j && s.moods[i] != moodUnreal:
		s.addEach(statement{source: s.src, kind: schemas.ClaimNoChange}, s.at(j).records)
	case s.word(j-1) == "left" && s.pronoun(j, j) != nil && s.moods[i] != moodUnreal:
		s.addEach(statement{source: s.src, kind: schemas.ClaimNoChange}, s.pronoun(j, j))
	case s.word(j) == "else" && s.word(j-1) == "everything":
		s.noChange(&amount{other: true}, i+1)
	case s.word(opening) == "other" && opening == j-1 && s.isNoun(s.word(j)):
		s.noChange(&amount{other: true, unit: unitRecord, entity: s.entityNamed(s.word(j))}, i+1)
	}
}
