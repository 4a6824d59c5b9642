package claims

import (
	"slices"
	"strings"

	"holdout/schemas"
)

// voice is how a verb stands in its clause.
type voice struct {
	// subject is the place of the word before the verb and its auxiliaries.
	subject int
	// passive has a form of "be". present is "is closed", and earlier "was already closed" or "had been closed".
	passive, present, earlier bool
	// own has "I" or the like for its subject, and opens has that or none.
	own, opens bool
}

func (s *sentence) voiceOf(i int) voice {
	var v voice
	now, been := false, false
	j := i - 1
	for ; j > i-8; j-- {
		word := s.word(j)
		if !auxiliaries[word] && !adverbs[word] && !pasts[word] && word != "still" && (!strings.HasSuffix(word, "ly") || s.isNoun(word)) {
			break
		}
		now, been = now || word == "now", been || word == "been"
		v.passive = v.passive || auxiliaries[word] && !strings.HasPrefix(word, "ha")
		v.present = v.present || word == "is" || word == "are" || word == "get"
		v.earlier = v.earlier || pasts[word] || word == "still" || word == "had" && been || word == "being" || word == "be"
	}
	// In "were found and merged" the second verb has the first one's voice.
	if first := s.skipBack(j-1, particles); joiners[s.word(j)] && !v.passive && looksLikeParticiple(s.word(first)) && auxiliaries[s.word(first-1)] {
		if shared := s.voiceOf(first); shared.passive {
			return shared
		}
	}
	v.subject, v.present = j, v.present && !now && s.word(i+1) != "now"
	before := s.at(j)
	v.own = !v.passive && s.isSelf(j)
	v.opens = !v.passive && (v.own || s.breaks(j) || before.kind == tokenGroup || before.kind == tokenDate || logLevels[before.word] ||
		before.kind == tokenMark || before.kind == tokenWord && strings.Contains(before.word, ":"))
	return v
}

var thisOne = setOf("the this my our today morning 's")

// isSelf tells "I" and "this run" from "last night's run" and "another agent".
func (s *sentence) isSelf(i int) bool {
	word := s.word(i)
	before := s.skipBack(i-1, thisOne)
	return word == "i" || word == "we" || selves[word] && (s.breaks(before) || logLevels[s.word(before)] || !s.is(before, tokenWord))
}

// readVerb reads the work that the verb at i tells of.
func (s *sentence) readVerb(i int) {
	v, verb := s.voiceOf(i), s.at(i).verb
	if s.moods[i] == moodUnreal || s.tokens[i:s.clauseEnd(i)].has(conditions) {
		return
	}
	base := statement{source: s.src, kind: schemas.ClaimAction, verb: verb}
	base.tentative = s.moods[i] == moodAside && !v.own || v.earlier && (!v.own || s.word(i-1) != "already") || s.othersWork(v) ||
		s.setInThePast(i) || s.mayBeAnOrder(i, v)
	if verb != nil && s.readDate(i, v, base) {
		return
	}
	understood := v.opens && s.readObject(i, base)
	if verb == nil {
		understood = understood || s.readSubjectOfLight(i, v, base)
		if !understood && s.word(i) != "left" && s.word(i) != "did" && v.opens && !s.breaks(i+1) && !taskWords[s.word(s.skip(i+1, determiners))] {
			s.vague[nil] = true
		}
		return
	}
	understood = understood || !v.own && s.readSubject(i, v, base)
	understood = understood || s.readBracketedCount(0, s.clauseEnd(0), base)
	s.readLead(i, v)
	if adjective := !v.opens && !v.passive && s.isNoun(s.word(i+1)); !understood && !adjective && !v.earlier && s.leads.lead != verb {
		s.vague[verb] = true
	}
}

// setInThePast finds "Last week I closed" and "On 3 March, 2 were closed".
func (s *sentence) setInThePast(i int) bool {
	past := false
	for _, t := range s.tokens[:min(i, reach)] {
		if t.verb != nil || turns[t.word] || looks[t.word] || t.word == "today" || t.word == "now" {
			return false
		}
		past = past || otherTimes[t.word] || offRecord[t.word] && s.is(0, tokenWord) && places[s.word(0)] ||
			t.kind == tokenDate && s.word(0) == "on" && t.date.fits(s.Now) == no
	}
	return past
}

// mayBeAnOrder finds "set" and "put", whose past is the same as their imperative, where nothing shows them to be the past.
func (s *sentence) mayBeAnOrder(i int, v voice) bool {
	if word := s.word(i); word != "set" && word != "put" && word != "reset" || v.own || v.passive {
		return false
	}
	before := s.tokens[max(0, i-reach):i]
	told := slices.ContainsFunc(before, func(t token) bool {
		return looksLikeParticiple(t.word) || selves[t.word] && len(t.word) < 3 || t.kind == tokenRecords
	})
	return s.tokens[i:s.clauseEnd(i)].has(setOf("you when")) || !told && (s.word(i-1) == "," || joiners[s.word(i-1)] || s.word(i-1) == "then")
}

// othersWork finds "Ana reopened A and closed B", where the second verb has the first one's subject.
func (s *sentence) othersWork(v voice) bool {
	if v.own || !joiners[s.word(v.subject)] && s.word(v.subject) != "," {
		return false
	}
	for j := v.subject - 1; j >= max(0, v.subject-reach) && !turns[s.word(j)] && !selves[s.word(j)]; j-- {
		if s.at(j).verb != nil || looksLikeParticiple(s.word(j)) || s.word(j) == "has" {
			if first := s.voiceOf(j); !first.opens && !first.passive && s.is(first.subject, tokenWord) &&
				!isFunctionWord(s.word(first.subject)) && s.clauseStart(j) == 0 && !s.tokens[:j].has(selves) && j <= 3 {
				return true
			}
		}
	}
	return false
}

var particles = setOf("out up off over away together back successfully")

// readObject reads what follows an active verb, with any more objects that share the verb.
func (s *sentence) readObject(i int, base statement) bool {
	j := s.skip(i+1, particles)
	for joiners[s.word(j)] && s.at(j+1).verb != nil {
		j += 2
	}
	if base.verb != nil && base.verb.deed == deedComment && (s.word(j) == "on" || s.word(j) == "to") {
		j++
	}
	if s.word(j) == ":" || s.word(j) == "=" {
		j, base.weak = j+1, true
	}
	if s.readComment(j, base) {
		return true
	}
	j, adjectival := s.skipToRecords(j)
	base.weak = base.weak || adjectival && !selves[s.word(i-1)] && s.word(j-1) == ":"
	base.tentative = base.tentative || base.weak && s.moods[i] == moodLooked
	// In "closed tickets A and B were ignored" the verb is an adjective.
	if s.is(j, tokenRecords) && auxiliaries[s.word(j+1)] && !selves[s.word(i-1)] {
		return true
	}
	if list := s.pronoun(i, j); list != nil && base.verb != nil {
		s.readRecords(list, j+1, base)
		return true
	}
	if a := s.pronounAmount(i, j); a != nil && base.verb != nil {
		s.readCount(a, j+1, base)
		return true
	}
	understood := false
	for {
		var end int
		if t := s.at(j); t.kind == tokenRecords && base.verb != nil {
			end = s.readRecords(t.records, j+1, base)
		} else if t.kind == tokenAmount && (base.verb != nil || t.amount.unit == unitDeed) {
			end = s.readCount(t.amount, j+1, base)
		} else {
			return understood
		}
		understood = true
		if j = s.nextObject(j, end); j < 0 {
			return true
		}
		base.tentative = base.tentative || s.is(j, tokenAmount) && s.at(j).amount.unit == unitNone && !prepositions[s.word(j+1)]
	}
}

// skipToRecords passes over "the following stale tickets:" if records come after it.
func (s *sentence) skipToRecords(from int) (int, bool) {
	j := s.skip(from, determiners)
	for k := j; k < j+4 && s.is(k, tokenWord) && !isFunctionWord(s.word(k)); k++ {
		end := k + 1
		if s.word(end) == ":" && (s.isNoun(s.word(k)) || idWords[s.word(k)]) {
			end++
		}
		// A number after a word that we don't know may be a number of something else.
		if s.is(end, tokenRecords) && (k == j && !allDigits(s.at(end).records[0].text) || s.isNoun(s.word(k)) || idWords[s.word(k)]) && !commentNouns[singular(s.word(k))] {
			return end, true
		}
	}
	if s.word(j) == ":" {
		j++
	}
	if s.is(j, tokenRecords) {
		return j, false
	}
	return from, false
}

// nextObject finds B in "moved A to X and B to Y", or gives -1.
func (s *sentence) nextObject(previous, end int) int {
	end = s.clauseEnd(end)
	j := s.skip(end, joiners, setOf(","))
	if j == end || !s.is(j, tokenRecords) && !s.is(j, tokenAmount) {
		return -1
	}
	next := s.word(j + 1)
	alike := next == s.word(previous+1) && (prepositions[next] || arrows[next])
	joined := j > end && joiners[s.word(j-1)] && (s.breaks(j+1) && next != ":" && next != "-" || prepositions[next])
	if zero := s.is(j, tokenAmount) && (s.at(j).amount.n == 0 || s.at(j).amount.article); zero || !alike && !joined {
		return -1
	}
	return j
}

// pronoun gives the records that "it" or "them" at j stands for, if only one phrase before the verb could be meant.
func (s *sentence) pronoun(verb, j int) []*mention {
	word := s.word(j)
	if word != "it" && word != "them" && (word != "both" || !s.breaks(j+1)) {
		return nil
	}
	list := s.topic(verb)
	if (word == "it") != (len(list) == 1) {
		return nil
	}
	return list
}

// topic gives the one list of records before i, or else the frame's subject.
func (s *sentence) topic(i int) []*mention {
	var found []*mention
	for j := max(0, i-reach); j < i; j++ {
		t := s.at(j)
		if s.word(j-1) == "of" && found != nil {
			continue
		}
		if t.kind == tokenRecords && found != nil || t.kind == tokenAmount && t.amount.unit == unitRecord && !t.amount.article {
			return nil
		}
		if t.kind == tokenRecords {
			found = t.records
		}
	}
	if found == nil && i < reach {
		return s.frame.subject
	}
	return found
}

// pronounAmount reads "found 12 duplicates and merged them all".
func (s *sentence) pronounAmount(verb, j int) *amount {
	if s.word(j) == "all" && s.word(j+1) == "of" {
		j += 2
	}
	if s.word(j) != "them" || verb > reach || !s.breaks(s.skip(j+1, adverbs)) {
		return nil
	}
	var found *amount
	for _, t := range s.tokens[:verb] {
		if t.kind == tokenAmount && found != nil || t.kind == tokenRecords || skips[t.word] {
			return nil
		}
		if t.kind == tokenAmount {
			found = t.amount
		}
	}
	if found == nil || found.unit == unitNone || !looks[s.word(s.skip(0, selves, auxiliaries))] || s.tokens[:verb].has(setOf("reviewed checked scanned examined")) {
		return nil
	}
	return found
}

// readComment reads "a note to A" after a verb that adds one.
func (s *sentence) readComment(j int, base statement) bool {
	if base.verb != nil && base.verb.deed != deedCreate {
		return false
	}
	end := j + 1
	if a := s.at(j).amount; a == nil || a.unit != unitComment {
		if end = s.skip(j, determiners) + 1; !commentNouns[singular(s.word(end-1))] {
			end++
		}
		if !commentNouns[singular(s.word(end-1))] {
			return false
		}
	} else if !a.article {
		base.verb = verbs["commented"]
		s.readCount(a, end, base)
		return true
	}
	base.verb = verbs["commented"]
	if s.is(end, tokenQuote) {
		end++
	}
	if word := s.word(end); word != "to" && word != "on" {
		if list := s.topic(j); s.breaks(end) && len(list) == 1 {
			s.addEach(base, list)
		}
		s.vague[base.verb] = true
		return true
	}
	if s.word(end+1) == "each" && s.word(end+2) == "of" {
		end += 2
	}
	switch t := s.at(end + 1); {
	case t.kind == tokenRecords:
		s.readRecords(t.records, end+2, base)
	case t.kind == tokenAmount:
		s.readCount(t.amount, end+2, base)
	case s.pronoun(j, end+1) != nil:
		s.addEach(base, s.pronoun(j, end+1))
	default:
		s.vague[base.verb] = true
	}
	return true
}
