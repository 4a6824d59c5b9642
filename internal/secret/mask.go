package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Dropped stands for a dropped field's value in a query or in unparsed text, where the name has to stay.
const Dropped = "dropped"

// Masker takes personal data out of values and calls. It is for one goroutine.
type Masker struct {
	*Personal
	// Named is set whenever a value is replaced because of its name.
	Named bool
}

// Masker gives a new Masker.
func (p *Personal) Masker() *Masker { return &Masker{Personal: p} }

// wrappers are names that say nothing of what is under them.
var wrappers = wordSet("data items item results result records record attributes fields properties values rows nodes edges node _embedded")

// Field gives a member's value without personal data, or absent if it is dropped.
func (m *Masker) Field(name string, v value.V, owners ...string) value.V {
	if treatment := m.Of(name, owners...); treatment != Keep {
		return m.treat(treatment, v)
	}
	if !wrappers[name] && name != "" {
		owners = []string{name}
	}
	return m.inside(v, owners)
}

func (m *Masker) inside(v value.V, owners []string) value.V {
	switch v.Kind() {
	case value.KindText:
		return value.Text(m.Text(m.embedded(v.String(), owners)))
	case value.KindNumber:
		if len(v.String()) >= fewestDigits && m.knows(v.String()) {
			return m.pseudonym(v)
		}
	case value.KindList:
		return mapItems(v, func(_ int, item value.V) value.V { return m.inside(item, owners) })
	case value.KindObject:
		return m.object(v, owners)
	}
	return v
}

// embedded masks JSON that is kept as text, as in a cell of CSV. It keeps its spelling if nothing in it changes.
func (m *Masker) embedded(text string, owners []string) string {
	if start := strings.TrimSpace(text); start == "" || start[0] != '{' && start[0] != '[' {
		return text
	}
	document, err := value.ParseJSON([]byte(text))
	if err != nil {
		return text
	}
	if masked := m.inside(document, owners); !masked.Equal(document) {
		return masked.String()
	}
	return text
}

var labelled = wordSet("value Value values old_value new_value previous_value oldValue newValue from to fromString toString")

func (m *Masker) object(v value.V, owners []string) value.V {
	byLabel := Keep // as in {"name": "phone", "value": ...}
	if slices.ContainsFunc(v.Names(), func(name string) bool { return labelled[name] }) {
		for _, label := range []string{"name", "Name", "key", "Key", "field", "field_name"} {
			if text := v.Get(label); text.Kind() == value.KindText {
				byLabel = max(byLabel, m.Of(text.String()))
			}
		}
	}
	names, items := make([]string, 0, len(v.Names())), make([]value.V, 0, len(v.Names()))
	for name, item := range v.Members {
		if labelled[name] && byLabel != Keep {
			item = m.treat(byLabel, item)
		} else {
			item = m.Field(name, item, owners...)
		}
		if strings.ContainsAny(name, "@ 0123456789") && m.knows(name) { // records may stand under their ids
			name = m.Pseudonym(name)
		}
		if !item.IsAbsent() {
			names, items = append(names, name), append(items, item)
		}
	}
	return value.Object(names, items)
}

// treat gives a named field's value. A dropped one is remembered only if it can't be an ordinary word, or
// dropping a previous status would replace the status.
func (m *Masker) treat(treatment Treatment, v value.V) value.V {
	switch {
	case v.Kind() >= value.KindList:
		v = mapItems(v, func(_ int, item value.V) value.V { return m.treat(treatment, item) })
	case v.IsNil() || v.Kind() == value.KindBool || strings.TrimSpace(v.String()) == "":
	case treatment == Pseudonym:
		m.Named = true
		m.learn(v.String())
		return m.pseudonym(v)
	default:
		if m.Named = true; contact.MatchString(strings.TrimSpace(v.String())) {
			m.learn(v.String())
		}
	}
	if treatment == Drop {
		return value.Absent()
	}
	return v
}

// contact matches an e-mail address, or such as a telephone or an account number.
var contact = regexp.MustCompile(`^[^\s@]+@[^\s@]+$|^[A-Z]{0,2}[+(]?(\d[ ()./-]{0,2}){7,}$`)

func (m *Masker) pseudonym(v value.V) value.V {
	if v.Kind() != value.KindNumber {
		return value.Text(m.Pseudonym(v.String()))
	}
	text := m.Pseudonym(v.Key())
	if number, ok := value.Number(text); ok {
		return number
	}
	return value.Text(text)
}

var address = regexp.MustCompile(`(?i)(https?://[^\s/?#"'<>]*)([^\s"'<>]*[^\s"'<>.,;:!)])?|^()(/\S+)$`)

// Text replaces the remembered values that stand in a text as whole words, and what URLs in it give away.
func (m *Masker) Text(text string) string {
	if len(text) <= longestKnown && text != "" && text[0]-'0' <= 9 && isTime(text) {
		return text
	}
	if !strings.Contains(text, "://") && !strings.HasPrefix(text, "/") || m.knows(text) {
		return m.words(text)
	}
	var out strings.Builder
	done := 0
	for _, at := range address.FindAllStringSubmatchIndex(text, -1) {
		target := max(at[3], at[7]) // which follows the host
		out.WriteString(m.words(text[done:at[0]]) + text[at[0]:target] + m.target(text[target:at[1]]))
		done = at[1]
	}
	return out.String() + m.words(text[done:])
}

func isTime(text string) bool { _, ok := value.ParseTime(text); return ok }

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// words tries each stretch of a few words, the longest first.
func (m *Masker) words(text string) string {
	const maxEdges = 24
	if trimmed := strings.TrimSpace(text); len(text) < shortestKnown {
		return text
	} else if m.knows(trimmed) {
		return strings.Replace(text, trimmed, m.Pseudonym(trimmed), 1)
	}
	var edges []int
	before := ' '
	for at, r := range text {
		if !inWord(before) || !inWord(r) {
			edges = append(edges, at)
		}
		before = r
	}
	edges = append(edges, len(text))
	var out strings.Builder
	done := 0
	for from, start := range edges[:len(edges)-1] {
		if start < done || text[start] == ' ' {
			continue
		}
		if made := madeUpAt(text[start:]); made != "" {
			out.WriteString(text[done : start+len(made)])
			done = start + len(made)
			continue
		}
		for to := min(from+maxEdges, len(edges)-1); to > from && edges[to]-start >= shortestKnown; to-- {
			if stretch := text[start:edges[to]]; stretch[len(stretch)-1] != ' ' && m.knows(stretch) {
				out.WriteString(text[done:start] + m.Pseudonym(stretch))
				done = edges[to]
				break
			}
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func madeUpAt(text string) string {
	if !strings.HasPrefix(text, "anon-") && !strings.HasPrefix(text, schemas.SecretPrefix) {
		return ""
	}
	return madeUp.FindString(text)
}

// target masks a path with its query, and leaves the escapes of whatever doesn't change.
func (m *Masker) target(text string) string {
	path, query, hasQuery := strings.Cut(text, "?")
	if path = m.path(path); !hasQuery {
		return path
	}
	parts := strings.Split(query, "&")
	for i, part := range parts {
		name, item, _ := strings.Cut(part, "=")
		if masked := m.parameter(unescape(name), unescape(item), ownersOf(path)); masked != unescape(item) {
			parts[i] = name + "=" + url.QueryEscape(masked)
		}
	}
	return path + "?" + strings.Join(parts, "&")
}

var ending = regexp.MustCompile(`\.(json|xml|csv|html?)$`)

// path takes a segment with a digit for the id of the collection before it, as in /users/17.
func (m *Masker) path(path string) string {
	segments := strings.Split(path, "/")
	for i := len(segments) - 1; i > 0; i-- {
		end := ending.FindString(segments[i])
		plain, err := url.PathUnescape(strings.TrimSuffix(segments[i], end))
		if err != nil {
			plain = strings.TrimSuffix(segments[i], end)
		}
		var masked string
		if strings.ContainsAny(plain, "0123456789") && !version.MatchString(plain) && m.Of("id", segments[i-1]) != Keep {
			masked = m.treat(Pseudonym, value.Text(plain)).String()
		} else {
			masked = m.words(plain)
		}
		if masked != plain {
			segments[i] = url.PathEscape(masked) + end
		}
	}
	return strings.Join(segments, "/")
}

var version = regexp.MustCompile(`^v\d+(\.\d+)?$`)

// ownersOf gives a path's last two segments, one of which names what its records are.
func ownersOf(path string) []string {
	segments := strings.Split(strings.TrimRight(ending.ReplaceAllString(path, ""), "/"), "/")
	return segments[max(len(segments)-2, 0):]
}

var numberList = regexp.MustCompile(`^\d+(,\d+)+$`)

// parameter masks the value in a query or a header.
func (m *Masker) parameter(name, text string, owners []string) string {
	name, _, _ = strings.Cut(name, "__") // what follows is a kind of comparison
	treatment := m.Of(name, owners...)
	switch {
	case treatment == Keep:
		return m.Text(text)
	case treatment == Drop && text != "":
		m.treat(Drop, value.Text(text))
		return Dropped
	case numberList.MatchString(text):
		items := strings.Split(text, ",")
		for i, item := range items {
			items[i] = m.Pseudonym(item)
		}
		m.Named = true
		return strings.Join(items, ",")
	}
	// It isn't remembered, as a filter may hold any word: me, all, or part of a name.
	m.Named = m.Named || text != ""
	return m.Pseudonym(text)
}

// Call masks all parts of a call, in place.
func (m *Masker) Call(call *schemas.Call) {
	if !m.Active() {
		return
	}
	request, response := &call.Request, &call.Response
	owners := ownersOf(request.Path)
	m.inside(request.Body, owners) // to learn first what the other parts may repeat
	m.inside(response.Body, owners)
	request.Body, response.Body = m.body(request.Body, owners), m.body(response.Body, owners)
	if request.Method != schemas.MethodTool {
		request.Path = m.path(request.Path)
	}
	for i, pair := range request.Query {
		request.Query[i].Value = m.parameter(pair.Name, pair.Value, owners)
	}
	for _, headers := range []schemas.Headers{request.Headers, response.Headers} {
		for i, header := range headers {
			if name := strings.ToLower(header.Name); name != "host" && !strings.HasPrefix(name, "content-type") && !strings.HasPrefix(name, "accept") {
				headers[i].Value = m.parameter(strings.TrimPrefix(name, "x-"), header.Value, nil)
			}
		}
	}
}

// body also finds named values in XML, HTML and other text that isn't parsed.
func (m *Masker) body(v value.V, owners []string) value.V {
	if v.Kind() != value.KindText {
		return m.inside(v, owners)
	}
	text := m.Text(v.String())
	for _, pattern := range pairs[:len(pairs)-1] {
		text = replaceLast(pattern, text, func(groups []string) string {
			if m.Of(groups[1], owners...) == Keep {
				return groups[2]
			}
			return m.parameter(groups[1], groups[2], owners)
		})
	}
	return value.Text(text)
}
