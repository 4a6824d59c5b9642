package claims

import (
	"strings"

	"holdout/schemas"
)

// phrase is a value as a report gives it.
type phrase struct {
	text   string
	quoted bool
	end    int
}

var valueEnds = setOf("to → with after per as based via using instead at since due by when which that")

// phraseAt reads a value up to the end of its clause.
func (s *sentence) phraseAt(i int) (phrase, bool) {
	if i = s.skip(i, setOf("the")); s.is(i, tokenQuote) {
		return phrase{text: s.at(i).text, quoted: true, end: i + 1}, true
	}
	end := i
	for ; end < i+12; end++ {
		word := s.word(end)
		// A dash belongs to "2 - High", and a sign or a bracket to a number.
		if word == "-" && (end == i || end == i+1 && len(s.at(i).text) == 1 && s.is(end+1, tokenWord)) {
			continue
		}
		owner := (word == "on" || word == "for" || word == "in") && end > i
		next := end > i && (s.word(end+1) == "=" || s.is(end, tokenGroup) && s.word(i) != "+")
		if s.breaks(end) || valueEnds[word] && end > i || arrows[word] || owner || next {
			break
		}
	}
	if end == i || s.word(end-1) == "-" {
		return phrase{}, false
	}
	text, _, _ := strings.Cut(s.text[s.at(i).at:s.at(end-1).end], " (")
	return phrase{text: strings.Trim(text, "*`_ "), end: end}, true
}

// changeAt reads "from A to B", "to B" or "A → B", and gives B.
func (s *sentence) changeAt(i int) (phrase, bool) {
	if word := s.word(i); word != "to" && word != "→" {
		if word == "from" {
			i++
		}
		old, ok := s.phraseAt(i)
		if i = old.end; !ok || s.word(i) != "→" && (s.word(i) != "to" || word != "from") {
			return phrase{}, false
		}
	}
	return s.phraseAt(i + 1)
}

// targetAt reads the value in "moved A to Done" or "marked A as paid", from the place after A.
func (s *sentence) targetAt(i int, v *verb) (phrase, bool) {
	word := s.word(i)
	switch {
	case asVerbs[v.word] && word == "as":
		return s.phraseAt(i + 1)
	case (v.word == "put" || v.word == "placed") && word == "on", v.word == "marked" && s.is(i, tokenWord) && !isFunctionWord(word):
		return s.phraseAt(i)
	case (v.deed == deedChange || targetVerbs[v.word]) && (word == "to" || word == "from" || word == "→") && verbOfBase(s.word(i+1)) == nil:
		p, ok := s.changeAt(i)
		return p, ok && !s.is(i+1, tokenRecords) && !purposes[s.word(i+1)]
	}
	return phrase{}, false
}

var purposes = setOf("match reflect keep avoid make bring ensure prevent show include be")

// fieldAt reads a field's name at i, and gives the place after it.
func (s *sentence) fieldAt(i int) (string, int) {
	for end := i + 3; end > i; end-- {
		var parts []string
		for j := i; j < end && s.is(j, tokenWord) && !isFunctionWord(s.word(j)); j++ {
			parts = append(parts, s.word(j))
		}
		if len(parts) != end-i || len(parts) == 1 && (s.at(i).verb != nil || commentNouns[singular(parts[0])] || parts[0] == "due" && s.word(end) == "to") {
			continue
		}
		if name := strings.Join(parts, " "); s.isField(name) {
			return name, end
		}
	}
	return "", i
}

var (
	beforeField = setOf("the its their 's with has have had a an new now")
	oldWords    = setOf("old previous original former")
)

// readValues finds each field that is given a value, and whose it is.
func (s *sentence) readValues() {
	setter := -1
	for i := 0; i < len(s.tokens); i++ {
		if list := s.at(i).records; list != nil {
			s.readState(list, i+1)
		}
		name, end := s.fieldAt(i)
		if name == "" || s.moods[i] == moodUnreal {
			continue
		}
		left := i - 1
		for left > i-4 && (beforeField[s.word(left)] || oldWords[s.word(left)]) {
			left--
		}
		// In "A is due on 3 May" the field's name is a predicate.
		if subject := s.voiceOf(i).subject; s.datedAt(end-1) && auxiliaries[s.word(i-1)] {
			left = subject
		}
		owner, verb := s.at(left).records, left
		if owner != nil {
			verb--
		}
		if s.at(verb).verb != nil && s.voiceOf(verb).opens && (owner == nil || s.word(left+1) != "with") {
			setter = verb
		} else if !joiners[s.word(left)] && s.word(left) != "," {
			setter = -1
		}
		follows := owner != nil || setter >= 0 || s.breaks(left) || s.word(left+1) == "its" || s.word(left-1) == "="
		if a := s.at(s.voiceOf(i - 1).subject).amount; a != nil && s.word(i-1) == "their" && s.at(end).verb != nil && s.word(i-2) == "had" {
			s.readFieldCount(a, name, end)
		} else if follows && (owner == nil || !prepositions[s.word(left-1)] || s.word(left-1) == "on" || s.word(left-1) == "for") {
			i = max(i, s.readValue(statement{source: s.src, kind: schemas.ClaimValue, field: name}, owner, setter, i, end)-1)
		}
	}
}

// readValue reads the value of the field that stands from i to end, and gives the place after it. setter is the place of its verb, or -1.
func (s *sentence) readValue(base statement, owner []*mention, setter, i, end int) int {
	var counted *amount
	takeOwner := func() {
		if word := s.word(end); word == "of" || word == "on" || word == "for" || word == "in" {
			if t := s.at(s.skip(end+1, determiners)); t.kind == tokenRecords || t.kind == tokenAmount && t.amount.unit == unitRecord {
				owner, counted, end = t.records, t.amount, s.skip(end+1, determiners)+1
			}
		}
	}
	takeOwner()
	if setter >= 0 {
		base.verb = s.at(setter).verb
		base.tentative = s.mayBeAnOrder(setter, s.voiceOf(setter)) || s.setInThePast(setter) || s.othersWork(s.voiceOf(setter))
	}
	p, plain, ok := s.valueAfter(end, &base)
	if ok {
		end = p.end
		takeOwner()
	}
	if owner == nil && counted == nil {
		owner = s.topic(i)
	}
	if base.verb == nil && !ok || owner == nil && counted == nil {
		return i
	}
	if oldWords[s.word(i-1)] {
		base.tense = tenseOld
	}
	base.value, base.quoted = p.text, p.quoted
	base.tentative = base.tentative || s.moods[i] == moodAside && !plain && (setter < 0 || !s.voiceOf(setter).own) ||
		base.tense == tenseSet && (s.takesBack(end, setter < 0) || s.elsewhere(end, base)) || s.tokens[i:s.clauseEnd(i)].has(modals, conditions)
	if base.verb != nil {
		if base.verb.deed == deedMerge || !ok && (base.verb.deed == deedState || s.word(setter+1) == "with") {
			return i
		}
		s.used[setter], base.tense, base.verb = true, tenseSet, verbs["changed"]
	}
	if counted != nil {
		if base.tense == tenseSet {
			a := *counted
			a.field, a.partial, base.verb = base.field, a.partial || ok, verbs["changed"]
			s.readCount(&a, end, base)
		}
		return end
	}
	s.addEach(base, owner)
	s.readPresentValue(base, owner, end)
	return end
}

// readPresentValue reads the end of "the amount was 5 and is now 6".
func (s *sentence) readPresentValue(base statement, owner []*mention, i int) {
	now := s.skip(i+1, auxiliaries)
	if p, ok := s.phraseAt(now + 1); ok && (joiners[s.word(i)] || s.word(i) == ",") && s.word(now) == "now" {
		base.value, base.quoted, base.tense = p.text, p.quoted, tenseNew
		s.addEach(base, owner)
	}
}

// readFieldCount reads "3 tickets had their priority changed", from the verb on.
func (s *sentence) readFieldCount(a *amount, field string, verb int) {
	counted := *a
	counted.field, s.used[verb] = field, true
	s.readCount(&counted, verb+1, statement{source: s.src, verb: verbs["changed"], weak: true, tentative: s.moods[verb] > moodPlain})
}

// valueAfter reads what joins a field to its value, and the value. plain is "is" or "was", which no heading makes a wish.
func (s *sentence) valueAfter(i int, base *statement) (p phrase, plain, ok bool) {
	j := s.skip(i, auxiliaries, adverbs, setOf("still already currently remains stays"))
	if v := s.at(j).verb; v != nil && (v.deed == deedChange || targetVerbs[v.word]) {
		voice := s.voiceOf(j)
		base.weak, base.tentative, base.tense, s.used[j] = true, voice.earlier, tenseSet, true
		if p, ok = s.changeAt(s.skip(j+1, particles)); ok && voice.present {
			base.tense = tenseAny
		}
		if !ok {
			base.verb = v
		}
		return p, false, ok
	}
	if word := s.word(j); word == ":" || word == "=" || word == "of" && s.tokens[s.clauseStart(i):i].has(setOf("has have with")) {
		j++
	} else if p, ok = s.changeAt(j + 1); ok && word == "went" {
		base.tense, base.weak = tenseSet, true
		return p, false, true
	}
	if p, ok = s.changeAt(j); ok && (base.verb != nil || s.word(j) != "to" && s.word(j) != "from") {
		base.tense = tenseSet
		return p, false, true
	}
	if prepositions[s.word(j)] && (s.word(j) != "on" || !s.is(j+1, tokenDate) && j == i) && s.word(j) != "in" || negations[s.word(j)] {
		return phrase{}, false, false
	}
	if s.word(j) == "on" && s.is(j+1, tokenDate) {
		j++
	}
	if s.tokens[i:min(j, len(s.tokens))].has(setOf("now")) {
		base.tense = tenseNew
	}
	p, ok = s.phraseAt(j)
	// With nothing between them, the words after a field's name are its value only if they look like one.
	if ok && j == i && !hasDigit(p.text) && !p.quoted && strings.ToLower(p.text) == p.text {
		base.tentative = true
	}
	return p, j > i && auxiliaries[s.word(i)] || s.is(j, tokenDate), ok
}

var staying = setOf("is are remains remain stays still now currently")

// readState reads "A is still Active" and "A is assigned to Sales", from the place after the records.
func (s *sentence) readState(list []*mention, i int) {
	j := s.skip(i, staying)
	if j == i || !s.breaks(s.skipBack(i-2, determiners)) || s.moods[i] == moodUnreal {
		return
	}
	base := statement{source: s.src, kind: schemas.ClaimValue, tense: tenseNew, weak: true, quiet: true}
	if v := s.at(j).verb; v != nil && targetVerbs[v.word] && s.word(j+1) == "to" && !s.tokens[i:j].has(setOf("now")) {
		j, s.used[j] = j+2, true
	} else if v != nil {
		return
	}
	// "Is Active" may be how the agent found it; "remains Active" is how it left it.
	if !s.tokens[i:j].has(setOf("remains remain stays now")) {
		base.tense = tenseAny
	}
	// With a bare "is", the word may be the agent's opinion.
	base.tentative = j == i+1 && auxiliaries[s.word(i)]
	if p, ok := s.phraseAt(j); ok && s.breaks(p.end) && (p.quoted || strings.ToLower(p.text) != p.text) {
		base.value = p.text
		s.addEach(base, list)
	}
}

var dateLinks = setOf("on at since : =")

func (s *sentence) datedAt(i int) bool { return s.is(s.skip(i+1, dateLinks), tokenDate) }

// readDate reads "A was resolved on 3 April", where the verb need not be the agent's work.
func (s *sentence) readDate(i int, v voice, base statement) bool {
	if !s.datedAt(i) || v.own {
		return false
	}
	j := v.subject
	if relatives[s.word(j)] {
		j--
	}
	if s.breaks(j) {
		j--
	}
	list := s.at(j).records
	if list != nil && prepositions[s.word(j-1)] && !relatives[s.word(v.subject)] {
		return true
	}
	if list == nil && (v.opens || s.word(v.subject) == "it" || s.word(i+1) == "since" || s.breaks(v.subject)) {
		list = s.topic(i)
	}
	if list == nil {
		return false
	}
	t := s.at(s.skip(i+1, dateLinks))
	base.weak, base.tentative = true, false
	if t.date.fits(s.Now) == yes && !v.earlier && s.moods[i] == moodPlain && !s.skipping && !s.takesBack(i+1, true) {
		s.addEach(base, list)
	}
	// After several records, a date may be the last one's alone.
	if !v.passive {
		list = list[len(list)-1:]
	}
	base.kind, base.date, base.value = schemas.ClaimDate, t.date, t.text
	for _, m := range list {
		base.who = m
		s.add(base)
	}
	return true
}
