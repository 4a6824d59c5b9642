package claims

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	// tokenEdge is what lies beyond either end of a sentence.
	tokenEdge tokenKind = iota
	tokenWord
	tokenNumber
	tokenDate
	tokenQuote
	tokenMark
	// tokenGroup is something in brackets.
	tokenGroup
	// tokenRecords and tokenAmount each stand for a whole phrase.
	tokenRecords
	tokenAmount
)

type token struct {
	kind tokenKind
	// word is a word or a mark in lower case, and text is anything as it was written.
	word, text string
	at, end    int
	n          int64
	date       *date
	inner      []token
	records    []*mention
	amount     *amount
	verb       *verb
}

// tokens may be read beyond their ends.
type tokens []token

var edge token

func (ts tokens) at(i int) *token {
	if i < 0 || i >= len(ts) {
		return &edge
	}
	return &ts[i]
}

func (ts tokens) word(i int) string { return ts.at(i).word }

func (ts tokens) is(i int, kind tokenKind) bool { return ts.at(i).kind == kind }

// skip gives the first place from i on whose word is in none of the sets.
func (ts tokens) skip(i int, sets ...wordSet) int {
	for end := i + reach; i < end && inAny(ts.word(i), sets); {
		i++
	}
	return i
}

func (ts tokens) skipBack(i int, sets ...wordSet) int {
	for end := i - reach; i > end && inAny(ts.word(i), sets); {
		i--
	}
	return i
}

func (ts tokens) has(sets ...wordSet) bool {
	for i := range ts {
		if inAny(ts[i].word, sets) {
			return true
		}
	}
	return false
}

func inAny(word string, sets []wordSet) bool {
	for _, set := range sets {
		if set[word] {
			return true
		}
	}
	return false
}

const (
	longestQuote = 600
	// mostTokens bounds a paragraph.
	mostTokens = 60000
)

var (
	wholeNumber = regexp.MustCompile(`^(\d{1,15}|\d{1,3}(,\d{3}){1,4})$`)
	closers     = map[rune]string{'"': `"`, '“': "”", '\'': "'", '‘': "’"}
	longMarks   = [][2]string{{"-->", "→"}, {"->", "→"}, {"=>", "→"}, {"<-", "←"}, {"--", "-"}, {"...", "…"}, {"~~", "would"}}
	markWords   = map[rune]string{
		'–': "-", '—': "-", '·': "|", '•': "|", '⇒': "→", '➜': "→", '⟶': "→", '➡': "→", '≈': "~",
		'❌': "failed", '✗': "failed", '✘': "failed", '⚠': "failed", '⛔': "failed", '⏭': "skipped", '☐': "todo",
	}
	contractions = map[string]string{"ca": "can", "wo": "will", "ve": "have", "ll": "will", "d": "would", "m": "is", "re": "are", "s": "'s"}
)

// tokenize drops Markdown's emphasis and any other decoration.
func tokenize(text string) tokens {
	var ts tokens
	for i := 0; i < len(text) && len(ts) < mostTokens; {
		c, size := utf8.DecodeRuneInString(text[i:])
		var n int
		if isAlphanumeric(c) {
			ts, n = appendWord(ts, text, i)
		} else if n = quoteLength(text[i:], c, size); n > 0 {
			closer := len(closers[c])
			ts = append(ts, token{kind: tokenQuote, text: text[i+size : i+n-closer], at: i, end: i + n})
		} else {
			ts, n = appendMark(ts, text, i, c, size)
		}
		i += n
	}
	return bracket(joinNumberWords(ts))
}

func appendMark(ts tokens, text string, at int, c rune, size int) (tokens, int) {
	word := markWords[c]
	// A row of dots leads from a label to its value.
	if dots := len(text[at:]) - len(strings.TrimLeft(text[at:], ".")); dots > 3 {
		return append(ts, token{kind: tokenMark, word: ":", at: at, end: at + dots}), dots
	}
	for _, long := range longMarks {
		if strings.HasPrefix(text[at:], long[0]) {
			word, size = long[1], len(long[0])
			break
		}
	}
	if word == "" && strings.ContainsRune(".,;:!?()[]{}#=-/|&~+%<>$€£→←…", c) {
		word = string(c)
	}
	if word == "" {
		return ts, size
	}
	return append(ts, token{kind: tokenMark, word: word, text: text[at : at+size], at: at, end: at + size}), size
}

func quoteLength(text string, opener rune, size int) int {
	closer, ok := closers[opener]
	if !ok || len(text) == size || text[size] == ' ' {
		return 0
	}
	text = text[:min(len(text), longestQuote)]
	for i := size; i < len(text); i++ {
		if !strings.HasPrefix(text[i:], closer) {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(text[i+len(closer):]); !isAlphanumeric(next) {
			return i + len(closer)
		}
	}
	return 0
}

func appendWord(ts tokens, text string, at int) (tokens, int) {
	if d, n := dateAt(text[at:]); d != nil {
		return append(ts, token{kind: tokenDate, date: d, text: text[at : at+n], at: at, end: at + n}), n
	}
	n := wordLength(text[at:])
	t := token{kind: tokenWord, text: text[at : at+n], at: at, end: at + n}
	t.word = strings.ToLower(strings.ReplaceAll(t.text, "’", "'"))
	if wholeNumber.MatchString(t.text) {
		t.n, _ = strconv.ParseInt(strings.ReplaceAll(t.text, ",", ""), 10, 64) // At most 15 digits.
		t.kind, t.word = tokenNumber, ""
		return append(ts, t), n
	}
	head, tail, found := strings.Cut(t.word, "'")
	second := contractions[tail]
	if tail == "t" {
		head, second = strings.TrimSuffix(head, "n"), "not"
		if full := contractions[head]; full != "" {
			head = full
		}
	}
	if !found || second == "" {
		return append(ts, t), n
	}
	t.word, t.text = head, t.text[:strings.IndexAny(t.text, "'’")]
	if allDigits(head) && wholeNumber.MatchString(head) {
		t.kind, t.word, t.n = tokenNumber, "", int64(atoi(head))
	}
	return append(ts, t, token{kind: tokenWord, word: second, at: t.end, end: t.end}), n
}

// wordLength keeps keys, addresses and amounts whole.
func wordLength(text string) int {
	for i, c := range text {
		if isAlphanumeric(c) {
			continue
		}
		if c == utf8.RuneError {
			return i
		}
		rest := text[i+utf8.RuneLen(c):]
		next, _ := utf8.DecodeRuneInString(rest)
		digits := unicode.IsDigit(next) && allDigits(text[i-1:i])
		thousands := c == ',' && digits && allDigits(text[:1]) && len(rest) >= 3 && allDigits(rest[:3]) && (len(rest) == 3 || !allDigits(rest[3:4]))
		if !thousands && (c != ':' || !digits) && (!strings.ContainsRune("-_./@+'’", c) || !isAlphanumeric(next)) {
			return i
		}
	}
	return len(text)
}

func numberOfWord(word string) (int64, bool) {
	tens, units, found := strings.Cut(word, "-")
	n, ok := numberWords[tens]
	if !found {
		return n, ok
	}
	m, also := numberWords[units]
	return n + m, ok && also && n >= 20 && m < 10
}

// joinNumberWords makes one number of "two hundred and five". It keeps its word, which tells it from a key.
func joinNumberWords(ts tokens) tokens {
	out := ts[:0]
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		part, ok := numberOfWord(t.word)
		if t.word == "a" && scaleWords[ts.word(i+1)] > 0 {
			part, ok = 1, true
		}
		if !ok {
			out = append(out, t)
			continue
		}
		t.n, i = spelledNumber(ts, i, part)
		t.kind, t.end = tokenNumber, ts[i].end
		out = append(out, t)
	}
	return out
}

// spelledNumber goes on from a number's first word, at i and worth part. It gives the number and the place of its last word.
func spelledNumber(ts tokens, i int, part int64) (int64, int) {
	const mostWords = 12
	var total int64
	for range mostWords {
		next := i + 1
		if ts.word(next) == "and" && scaleWords[ts.word(i)] >= 100 {
			next++
		}
		n, isNumber := numberOfWord(ts.word(next))
		switch scale := scaleWords[ts.word(i+1)]; {
		case scale >= 1000 && part > 0:
			total, part, i = total+part*scale, 0, i+1
		case scale > 0 && part < 100:
			part, i = part*scale, i+1
		case isNumber && (part%100 == 0 && part+total > 0 || part%10 == 0 && part >= 20 && n < 10):
			part, i = part+n, next
		default:
			return total + part, i
		}
	}
	return total + part, i
}

// bracket makes one token of each outermost pair of brackets. Those within it, and those left open, become commas.
func bracket(ts tokens) tokens {
	var out tokens
	depth, start := 0, 0
	for _, t := range ts {
		opens, closes := t.word == "(" || t.word == "[" || t.word == "{", t.word == ")" || t.word == "]" || t.word == "}"
		switch {
		case opens:
			if depth++; depth == 1 {
				start = len(out)
			}
			t.word = ","
		case closes && depth == 1:
			depth = 0
			t = token{kind: tokenGroup, inner: append([]token(nil), out[start+1:]...), at: out[start].at, end: t.end}
			out = out[:start]
			// "Five (5)" is one number.
			if last := out.at(start - 1); len(t.inner) == 1 && last.kind == tokenNumber && last.word != "" && last.n == t.inner[0].n {
				continue
			}
		case closes:
			depth, t.word = max(depth-1, 0), ","
		}
		out = append(out, t)
	}
	return out
}

var abbreviations = setOf("approx vs e.g i.e inc ltd co corp mr ms mrs dr st incl etc")

// sentences leaves each its last mark.
func sentences(ts tokens) []tokens {
	var all []tokens
	var current tokens
	for i, t := range ts {
		if t.word == "." && (abbreviations[ts.word(i-1)] || ts.word(i-1) == "no" && ts.is(i+1, tokenNumber)) &&
			ts.at(i+1).text == strings.ToLower(ts.at(i+1).text) {
			continue
		}
		if current = append(current, t); t.word == "." || t.word == "!" || t.word == "?" {
			all, current = append(all, current), nil
		}
	}
	if len(current) > 0 {
		all = append(all, current)
	}
	return all
}
