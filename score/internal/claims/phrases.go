package claims

import (
	"unicode"
	"unicode/utf8"
)

// verbAt gives the verb at i: one that we know, or a participle that the run wrote as a value.
func (w *world) verbAt(ts tokens, i int) *verb {
	word := ts.word(i)
	if v := verbOf(word); v != nil || !looksLikeParticiple(word) || len(w.entities) == 0 {
		return v
	}
	if inAny(word, []wordSet{looks, skips, failures, modals}) {
		return nil
	}
	for _, r := range w.touched[:min(len(w.touched), 50)] {
		for _, name := range r.written {
			if w.says(r.entity.Field(name), r.after.Get(name), stem(word)) {
				return &verb{word: word, stem: stem(word), deed: deedState, loose: true, soft: true}
			}
		}
	}
	return nil
}

// phrases joins tokens into lists of records and counts, and marks the verbs.
func (w *world) phrases(ts tokens) tokens {
	ts = w.splitLabels(w.keysForNames(asParticiples(ts)))
	var out tokens
	for i := 0; i < len(ts); {
		t := ts[i]
		if list, end := w.listAt(ts, i, out.at(len(out)-1)); list != nil {
			out, i = append(out, token{kind: tokenRecords, records: list, at: t.at, end: ts[end-1].end}), end
		} else if a, end := w.amountAt(ts, i); a != nil {
			out, i = append(out, token{kind: tokenAmount, amount: a, text: t.text, at: t.at, end: ts[end-1].end}), end
		} else {
			t.verb = w.verbAt(ts, i)
			out, i = append(out, t), i+1
		}
	}
	return out
}

// splitLabels makes words of a label such as records_merged, unless it is a field's name.
func (w *world) splitLabels(ts tokens) tokens {
	var out tokens
	for i, t := range ts {
		var parts []string
		if next := ts.word(i + 1); t.kind == tokenWord && (next == ":" || next == "=") && !hasDigit(t.text) {
			parts = nameWords(t.text)
		}
		if len(parts) < 2 || w.isField(t.text) && !w.isNoun(parts[0]) && !countWords[parts[len(parts)-1]] || verbOf(t.word) != nil {
			out = append(out, t)
			continue
		}
		for _, part := range parts {
			t.word = part
			out = append(out, t)
		}
	}
	return out
}

var successes = setOf("ok success succeeded done")

// asParticiples rewrites "were able to close", "did close" and "close A: ok" with "closed".
func asParticiples(ts tokens) tokens {
	var out tokens
	for i, t := range ts {
		v, n := verbOfBase(t.word), len(out)
		switch {
		case v == nil:
		case out.word(n-1) == "to" && (out.word(n-2) == "able" || out.word(n-2) == "managed" || out.word(n-2) == "proceeded") && !ts[max(0, i-5):i].has(setOf("be am are is")):
			out, t.word = out[:out.skipBack(n-3, auxiliaries, adverbs)+1], v.word
		case out.word(n-1) == "did" && selves[out.word(n-2)]:
			out, t.word = out[:n-1], v.word
		case i == 0 && len(ts) > 2 && successes[ts.word(ts.skipBack(len(ts)-1, breakMarks))] && (ts.word(1) == "#" || hasDigit(ts[1].text)):
			t.word = v.word
		}
		out = append(out, t)
	}
	return out
}

// keysForNames rewrites "Ana Ruiz (C-12)" as "C-12".
func (w *world) keysForNames(ts tokens) tokens {
	var out tokens
	for _, t := range ts {
		// A list that a program printed, as in "closed: [12, 13]", is a list like any other.
		if t.kind == tokenGroup && (out.word(len(out)-1) == ":" || out.word(len(out)-1) == "=") {
			if list, ends := w.recordList(t.inner, 0, true); len(list) > 1 && ends[len(ends)-1] == len(t.inner) {
				out = append(out, t.inner...)
				continue
			}
		}
		start := len(out)
		for t.kind == tokenGroup && start > len(out)-4 && w.isName(out.at(start-1)) {
			start--
		}
		if start < len(out) {
			if list, ends := w.recordList(t.inner, 0, false); len(list) == 1 && ends[0] == len(t.inner) {
				out = append(out[:start], t.inner...)
				continue
			}
		}
		out = append(out, t)
	}
	return out
}

func (w *world) isName(t *token) bool {
	first, _ := utf8.DecodeRuneInString(t.text)
	return t.kind == tokenWord && unicode.IsUpper(first) && !hasDigit(t.text) && !isFunctionWord(t.word) && !looksLikeParticiple(t.word) &&
		verbOf(t.word) == nil && !w.isNoun(t.word) && moodOf(tokens{*t}) == moodPlain
}
