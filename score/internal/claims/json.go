package claims

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// node is a JSON value with its place in the report.
type node struct {
	// name is a member's, and text a scalar's.
	name, text           string
	object, list, number bool
	children             []*node
	from, to             int
}

func (n *node) scalar() bool { return !n.object && !n.list }

var errTooDeep = errors.New("nested too deeply")

func decode(d *json.Decoder, start, depth int) (*node, error) {
	n := &node{from: start + int(d.InputOffset())}
	t, err := d.Token()
	if err != nil {
		return nil, err
	}
	if delim, ok := t.(json.Delim); ok {
		n.object, n.list = delim == '{', delim == '['
		if err := decodeChildren(d, n, start, depth); err != nil {
			return nil, err
		}
	} else if t != nil {
		_, n.number = t.(json.Number)
		n.text = fmt.Sprint(t)
	}
	n.to = start + int(d.InputOffset())
	return n, nil
}

func decodeChildren(d *json.Decoder, n *node, start, depth int) error {
	if depth > deepestNesting {
		return errTooDeep
	}
	for d.More() {
		from, name := start+int(d.InputOffset()), ""
		if n.object {
			t, err := d.Token()
			if err != nil {
				return err
			}
			name = fmt.Sprint(t)
		}
		child, err := decode(d, start, depth+1)
		if err != nil {
			return err
		}
		child.name, child.from = name, from
		n.children = append(n.children, child)
	}
	_, err := d.Token()
	return err
}

// pythonToJSON makes JSON of most printed dicts, and leaves every byte in its place.
var pythonToJSON = strings.NewReplacer("'", `"`, "True", "true", "False", "false", "None", "null")

func (p *page) document(text string, start int) *node {
	d := json.NewDecoder(strings.NewReader(text[start:]))
	d.UseNumber()
	root, err := decode(d, start, 0)
	if err != nil {
		const attempt = 16
		p.budget -= int(d.InputOffset()) + attempt
	}
	return root
}

// readJSON reads a document that starts in line i, and gives the line after it, or i.
func (p *page) readJSON(i int) int {
	l := p.lines[i]
	at := strings.IndexByte(l.text, '{')
	if trimmed := strings.TrimSpace(l.text); trimmed[0] == '[' && (len(trimmed) == 1 || trimmed[1] == '{') {
		at = strings.IndexByte(l.text, '[')
	}
	if at < 0 || p.budget <= 0 {
		return i
	}
	start := l.offset + at
	root := p.document(p.text, start)
	if root == nil && strings.Contains(l.text, "'") {
		if p.python == "" {
			p.python = pythonToJSON.Replace(p.text)
		}
		root = p.document(p.python, start)
	}
	if root == nil {
		return i
	}
	f := p.under(at, true)
	if label := l.text[:at]; strings.TrimSpace(label) != "" {
		// After a method and a path it is a request's body, which says what was tried.
		if f = p.prose(label, f, fixed(source(l))); strings.Contains(label, "/") {
			f.mood = moodUnreal
		}
	}
	p.readNode(root, f)
	next := sort.Search(len(p.lines), func(j int) bool { return p.lines[j].offset >= root.to })
	last := p.lines[next-1]
	if end := last.offset + len(last.text); root.to < end {
		p.prose(p.text[root.to:end], frame{mood: f.mood}, func(from, to int) source {
			return source{p.text[root.to+from : root.to+to], root.to + from}
		})
	}
	return next
}

func (p *page) sourceOf(n *node) source {
	text := strings.TrimLeft(p.text[n.from:n.to], ", \t\r\n")
	return source{text, n.to - len(text)}
}

// joined gives a scalar, or a list of them with commas between.
func joined(n *node) (string, bool) {
	if n.object || slices.ContainsFunc(n.children, func(child *node) bool { return !child.scalar() }) {
		return "", false
	}
	if !n.list {
		return n.text, true
	}
	texts := make([]string, len(n.children))
	for i, child := range n.children {
		texts[i] = child.text
	}
	return strings.Join(texts, ", "), true
}

var containerNames = setOf("changes fields updates set values data patch")

// cellsOfNode flattens an object: {"priority": {"from": 1, "to": 2}} gives the cells "priority from" and "priority to".
func cellsOfNode(n *node, prefix string, depth int) []cell {
	var cells []cell
	for _, child := range n.children {
		name := strings.TrimSpace(prefix + " " + child.name)
		if text, ok := joined(child); ok {
			cells = append(cells, newCell(name, text))
			continue
		}
		if containerNames[child.name] {
			name = prefix
		}
		if child.object && depth > 0 {
			cells = append(cells, cellsOfNode(child, name, depth-1)...)
		}
	}
	return cells
}

func (p *page) readNode(n *node, f frame) {
	src := p.sourceOf(n)
	switch {
	case p.full:
	case n.object:
		p.readObjectNode(n, f)
	case n.list:
		for _, child := range n.children {
			p.readNode(child, f)
		}
	case n.number || allDigits(n.text):
		p.prose("#"+n.text, f, fixed(src))
	case strings.Contains(n.text, "\n"):
		p.readEmbedded(n.text, f, src)
	default:
		p.prose(n.text, f, fixed(src))
	}
}

// readEmbedded reads a report that is held in a string. Its claims all have the string's place.
func (p *page) readEmbedded(text string, f frame, src source) {
	before := len(p.statements)
	inner := &page{reader: p.reader, text: text, lines: linesOf(text), open: []opener{{frame: f, level: -1}}}
	for i := 0; i < len(inner.lines) && !p.full; {
		i = inner.readBlock(i)
	}
	for _, s := range p.statements[before:] {
		s.offset = src.offset
	}
}

func (p *page) readObjectNode(n *node, f frame) {
	const mostMembers = 64
	src := p.sourceOf(n)
	if len(n.children) <= mostMembers && (len(n.children) == 0 || p.recordsIn(&cell{text: n.children[0].name}, true) == nil) {
		cells := cellsOfNode(n, "", 2)
		if f.subject != nil {
			p.readCells(cells, f.subject, frame{mood: f.mood}, src)
			return
		}
		own := cellsOfNode(n, "", 0)
		if _, list := p.keyCell(own, 0); p.readMergeRow(own, list, f, src) || list != nil && p.readRow(cells, 0, f, src) {
			return
		}
		f.mood = max(f.mood, p.rowMood(own, false))
		for _, c := range own {
			if v := verbs[strings.ToLower(c.text)]; c.named(setOf("action operation")) && (v != nil || verbOfBase(strings.ToLower(c.text)) != nil) {
				if f.lead, f.leadWeak = v, true; v == nil {
					f.lead = verbOfBase(strings.ToLower(c.text))
				}
			}
		}
	}
	for _, member := range n.children {
		p.readMember(member, f)
	}
}

func (p *page) readMember(n *node, f frame) {
	src, c := p.sourceOf(n), newCell(n.name, n.text)
	if hasDigit(n.name) {
		if list := p.recordsIn(&cell{text: n.name}, true); list != nil {
			p.readKeyed(n, list, f)
			return
		}
	}
	label := strings.Join(c.words, " ")
	if n.number || allDigits(n.text) {
		if !c.named(setOf("id")) {
			p.prose(label+": "+n.text, f, fixed(src))
		}
		return
	}
	under := f
	if under.mood = max(f.mood, c.mood()); c.verb() != nil {
		_, vague := p.vague[c.verb()]
		under.lead, under.leadWeak = p.prose(label+":", frame{mood: f.mood}, fixed(src)).lead, true
		if !vague && n.scalar() {
			delete(p.vague, c.verb())
		}
	} else if len(c.words) == 1 && nominals[singular(label)] != "" && singular(label) != "change" {
		under.lead, under.leadWeak = verbs[nominals[singular(label)]], true
	} else if len(c.words) > 0 && !c.named(idWords) && !p.isNoun(c.words[len(c.words)-1]) && !c.named(setOf("list details pairs")) {
		under.lead, under.partial = nil, f.partial || n.object && !c.named(summaryWords) && !c.named(setOf("counts stats metrics"))
	}
	if n.list && len(n.children) == 0 && under.lead != nil && c.verb() != nil {
		p.prose(label+": 0", f, fixed(src))
	}
	if n.list && under.lead != nil && under.lead.deed == deedMerge {
		for _, child := range n.children {
			if text, ok := joined(child); ok && child.list {
				p.prose(text, under, fixed(p.sourceOf(child)))
			} else {
				p.readNode(child, under)
			}
		}
		return
	}
	p.readNode(n, under)
}

// readKeyed reads a member whose name is a record's key.
func (p *page) readKeyed(n *node, list []*mention, f frame) {
	src := p.sourceOf(n)
	text, _ := joined(n)
	switch {
	case n.object:
		p.readCells(cellsOfNode(n, "", 2), list, f, src)
	case f.lead != nil && (f.lead.deed == deedMerge || targetVerbs[f.lead.word]):
		if allDigits(n.name) {
			p.prose("#"+n.name+" → "+text, f, fixed(src))
		} else {
			p.prose(n.name+" → "+text, f, fixed(src))
		}
	default:
		p.readCells([]cell{newCell("result", text)}, list, f, src)
	}
}
