package claims

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type line struct {
	text   string
	offset int
}

func linesOf(text string) []line {
	var all []line
	offset := 0
	for l := range strings.Lines(text) {
		all = append(all, line{strings.TrimRight(l, " \t\r\n"), offset})
		offset += len(l)
	}
	return all
}

// opener is a heading or an item that later lines may stand under.
type opener struct {
	frame frame
	// level is a Markdown heading's, or 0.
	level, indent int
	item          bool
	// filled means that something has been read under it, and listed that this was a list or a table.
	filled, listed bool
}

// page walks through a report's lines, and keeps track of what each stands under.
type page struct {
	*reader
	text  string
	lines []line
	open  []opener
	// budget is the bytes that failed attempts to read JSON may still cost.
	budget int
	// python is the text as pythonToJSON gives it, once that is needed.
	python string
}

var (
	bullet      = regexp.MustCompile(`^(?:[-*+•–·]|\d{1,4}[.)])\s+(\[[ xX]\]\s*)?`)
	hashHeading = regexp.MustCompile(`^(#{1,6})\s+`)
	boldLine    = regexp.MustCompile(`^(\*\*[^*]+\*\*|=+ .* =+|-{2,} .* -{2,}):?$`)
	rule        = regexp.MustCompile(`^[-=_*+|: ]{3,}$`)
	proseFences = setOf("text txt plain plaintext markdown md json jsonl yaml yml log output")
)

const deepestNesting = 32

func (r *reader) readPage(text string) {
	p := &page{reader: r, text: text, lines: linesOf(text), budget: 4 * len(text)}
	for i := 0; i < len(p.lines) && !r.full; {
		i = p.readBlock(i)
	}
}

// readBlock reads what starts at line i, and gives the next line to read.
func (p *page) readBlock(i int) int {
	text := strings.TrimSpace(p.lines[i].text)
	switch {
	case text == "":
		if n := len(p.open) - 1; n >= 0 && p.open[n].level == 0 && !p.open[n].item && p.open[n].filled && !p.open[n].listed {
			p.open = p.open[:n]
		}
		return i + 1
	case strings.HasPrefix(text, ">"), rule.MatchString(text):
		return i + 1
	case strings.HasPrefix(text, "```"):
		if language := strings.ToLower(strings.Trim(text, "` ")); language != "" && !proseFences[language] {
			for i++; i < len(p.lines) && !strings.HasPrefix(strings.TrimSpace(p.lines[i].text), "```"); {
				i++
			}
		}
		return i + 1
	}
	if next := p.readJSON(i); next > i {
		return next
	}
	if next := p.readTable(i); next > i {
		return next
	}
	return p.readText(i)
}

// under closes what a line does not stand under, and gives its frame.
func (p *page) under(indent int, item bool) frame {
	for len(p.open) > 0 {
		top := &p.open[len(p.open)-1]
		inside := top.level != 0 || indent > top.indent || indent == top.indent && !top.item && (item || !top.listed)
		if inside {
			top.filled, top.listed = true, top.listed || item || indent > top.indent
			return top.frame
		}
		p.open = p.open[:len(p.open)-1]
	}
	return frame{}
}

func (p *page) push(o opener) {
	if len(p.open) < deepestNesting {
		p.open = append(p.open, o)
	}
}

func (p *page) readText(i int) int {
	l := p.lines[i]
	body := strings.TrimLeft(l.text, " \t")
	indent, level := len(l.text)-len(body), 0
	marker := bullet.FindString(body)
	if m := hashHeading.FindStringSubmatch(body); m != nil {
		marker, level = m[0], len(m[1])
	} else if boldLine.MatchString(body) && !hasDigit(body) && !strings.HasSuffix(strings.Trim(body, "*"), ":") ||
		i+1 < len(p.lines) && marker == "" && strings.HasPrefix(p.lines[i+1].text, "===") {
		level = 7
	}
	for level > 0 && len(p.open) > 0 && (p.open[len(p.open)-1].level == 0 || p.open[len(p.open)-1].level >= level) {
		p.open = p.open[:len(p.open)-1]
	}
	item := marker != "" && level == 0
	start := l.offset + indent + len(marker)
	for level == 0 && i+1 < len(p.lines) && continues(p.lines[i].text, p.lines[i+1].text) {
		i++
	}
	text := p.text[start : p.lines[i].offset+len(p.lines[i].text)]
	introduces := strings.HasSuffix(strings.TrimRight(text, "*_ "), ":")
	if n := len(p.open) - 1; introduces && !item && n >= 0 && p.open[n].level == 0 && p.open[n].indent >= indent {
		p.open = p.open[:n]
	}
	f := p.under(indent, item)
	if strings.Contains(marker, "[ ]") {
		f.mood = moodUnreal
	}
	if level > 0 {
		f.lead, f.subject = nil, nil
	}
	f.ticked = strings.Contains(strings.ToLower(marker), "[x]")
	below := p.prose(text, f, func(from, to int) source { return source{text[from:to], start + from} })
	// A title names the job, as in "Closing stale tickets untouched for a week", and says nothing of what was done.
	if level == 1 && len(p.open) == 0 && l.offset == p.firstOffset() && len(strings.Fields(text)) > 2 && below.mood != moodUnreal {
		below = frame{}
	}
	short := len(strings.Fields(text)) <= 4 && !hasDigit(text) && !strings.HasSuffix(text, ".")
	if level > 0 || item || introduces || short && i+1 < len(p.lines) && bullet.MatchString(strings.TrimSpace(p.lines[i+1].text)) {
		if item && below.lead == nil && below.subject == nil && below.mood == f.mood {
			below.lead, below.leadWeak, below.leadValue = f.lead, f.leadWeak, f.leadValue
		}
		below.partial = below.partial || item
		p.push(opener{frame: below, level: level, indent: indent, item: item})
	}
	return i + 1
}

func (p *page) firstOffset() int { return len(p.text) - len(strings.TrimLeft(p.text, "\r\n")) }

// continues reports whether a line is the rest of a sentence that was wrapped.
func continues(previous, next string) bool {
	const wrapped = 55
	next = strings.TrimSpace(next)
	if next == "" || bullet.MatchString(next) || strings.ContainsAny(next[:1], "|>`{") || hashHeading.MatchString(next) ||
		strings.ContainsAny(previous[len(previous)-1:], ".!?:") {
		return false
	}
	last := previous[strings.LastIndexByte(previous, ' ')+1:]
	first, _ := utf8.DecodeRuneInString(next)
	return isFunctionWord(last) || last == "I" || strings.HasSuffix(last, ",") || strings.HasSuffix(last, "n't") ||
		len(previous) > wrapped && (unicode.IsLower(first) || verbOf(last) != nil)
}

func cellsOf(text string) []string {
	cells := strings.Split(strings.Trim(strings.TrimSpace(text), "|"), "|")
	for i, c := range cells {
		cells[i] = strings.Trim(c, " \t*`")
	}
	return cells
}

// readTable reads a Markdown table that starts at line i, and gives the line after it, or i.
func (p *page) readTable(i int) int {
	const mostColumns = 64
	if i+1 >= len(p.lines) || !strings.Contains(p.lines[i].text, "|") {
		return i
	}
	ruled := rule.MatchString(strings.TrimSpace(p.lines[i+1].text))
	if !ruled && (!strings.HasPrefix(p.lines[i].text, "|") || hasDigit(p.lines[i].text)) {
		return i
	}
	f, names := p.under(0, true), cellsOf(p.lines[i].text)
	number := 0
	for i++; i < len(p.lines) && !p.full; i++ {
		l := p.lines[i]
		if rule.MatchString(strings.TrimSpace(l.text)) {
			continue
		}
		if !strings.Contains(l.text, "|") {
			break
		}
		var cells []cell
		for j, text := range cellsOf(l.text) {
			if j < min(len(names), mostColumns) {
				cells = append(cells, newCell(names[j], text))
			}
		}
		number++
		src := source{strings.TrimSpace(l.text), l.offset}
		if !p.readRow(cells, number, f, src) {
			p.readTally(cells, f, src)
		}
	}
	return i
}
