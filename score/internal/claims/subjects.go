package claims

import "slices"

// readSubject reads "A was closed", "12 tickets closed" and "A: closed".
func (s *sentence) readSubject(i int, v voice, base statement) bool {
	j := v.subject
	base.weak = true
	base.tentative = base.tentative || v.present || s.moods[i] == moodLooked || s.word(i+1) == "?"
	labelled := !v.passive && (s.word(j) == ":" || s.word(j) == "-" || arrows[s.word(j)] || s.word(j) == "|" || s.word(j) == "…" || s.word(j) == "=")
	if labelled || s.is(j, tokenGroup) {
		j--
	}
	after := s.skip(i+1, particles)
	if !v.passive && s.is(after, tokenWord) && !isFunctionWord(s.word(after)) && !ownWork[s.word(after)] && !adverbs[s.word(after)] && base.verb.deed != deedChange {
		return false
	}
	t := s.at(j)
	if prepositions[s.word(j-1)] && !labelled && (t.kind == tokenRecords || t.kind == tokenAmount) || t.kind == tokenWord && !v.opens && t.word != "it" && !s.breaks(j) {
		return s.readDistantSubject(i, v, base)
	}
	switch {
	case t.kind == tokenRecords:
		base.tentative = base.tentative || s.skipping && s.lists() == 1 || s.mayNotBeSubject(j, v)
		if !v.passive && s.is(after, tokenRecords) {
			return false
		}
		s.readRecords(t.records, after, base)
	case t.kind == tokenAmount && !labelled:
		if t.amount.unit == unitComment && s.readComment(j, statement{source: s.src, kind: base.kind, verb: base.verb, weak: true, tentative: base.tentative}) {
			s.readCommentTarget(after, base)
			return true
		}
		s.readCount(s.scoped(t.amount, j), after, base)
	case v.passive && s.sharesOpeningCount(j):
		narrowed := *s.at(0).amount
		narrowed.partial = true
		s.readCount(&narrowed, after, base)
	case (v.opens || t.word == "it" || v.passive && s.breaks(j)) && s.topic(i) != nil && !s.is(after, tokenRecords) && !s.is(after, tokenAmount):
		// In "A: reviewed and closed" the topic is the subject, unless the verb has an object of its own.
		if s.is(after, tokenWord) && !prepositions[s.word(after)] && !ownWork[s.word(after)] && !s.breaks(after) || determiners[s.word(after)] {
			return false
		}
		base.tentative = base.tentative || s.skipping || joiners[s.word(j)] && s.has(pasts)
		s.readRecords(s.topic(i), after, base)
	default:
		return false
	}
	return true
}

// mayNotBeSubject finds records that belong to the word before them, as in "build #7 was merged".
func (s *sentence) mayNotBeSubject(i int, v voice) bool {
	return !s.breaks(i-1) && s.is(i-1, tokenWord) && (!v.passive || allDigits(s.at(i).records[0].text) && !isFunctionWord(s.word(i-1)))
}

// sharesOpeningCount finds the "and" of "6 invoices matched and were approved".
func (s *sentence) sharesOpeningCount(i int) bool {
	return joiners[s.word(i)] && s.clauseStart(i) == 0 && s.is(0, tokenAmount) && s.at(0).amount.unit == unitRecord && s.lists() == 0
}

func (s *sentence) readCommentTarget(j int, base statement) {
	if base.verb = verbs["commented"]; (s.word(j) == "to" || s.word(j) == "on") && s.is(j+1, tokenRecords) {
		s.readRecords(s.at(j+1).records, j+2, base)
	}
}

// readDistantSubject reads "3 tickets in Sales were closed".
func (s *sentence) readDistantSubject(i int, v voice, base statement) bool {
	start := s.clauseStart(i)
	if !v.passive || !prepositions[s.word(start+1)] || s.tokens[start:i].has(relatives) {
		return false
	}
	if list := s.at(start).records; list != nil && s.lists() == 1 {
		base.tentative = base.tentative || s.skipping
		s.readRecords(list, i+1, base)
		return true
	}
	a := s.at(start).amount
	if a == nil || a.unit == unitNone {
		return false
	}
	narrowed := *a
	narrowed.partial, narrowed.narrowing = true, slices.Concat(a.narrowing, s.wordsOf(start+1, v.subject+1))
	s.readCount(&narrowed, i+1, base)
	return true
}

// readSubjectOfLight reads "55 merges were made".
func (s *sentence) readSubjectOfLight(i int, v voice, base statement) bool {
	a := s.at(v.subject).amount
	if a == nil || a.unit != unitDeed || !s.breaks(v.subject-1) {
		return false
	}
	s.readCount(a, i+1, base)
	return true
}
