package twin

import (
	"regexp"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	conjunction = regexp.MustCompile(`(?i)^(\s+and\s+|\s*&&\s*|\^|;)`)
	disjunction = regexp.MustCompile(`(?i)^(\s+or\s+|\s*\|\|\s*)`)
	clause      = regexp.MustCompile(`^([\pL_][\w./{}\[\]]*)(?:\s*([=!<>~?:]+)\s*|\s+((?i:not\s+|is\s+not\b)?[A-Za-z]*)\s+)(.+)$`)
	negation    = regexp.MustCompile(` (!\S*|<>|ne|not\b.*)$`)
	callClause  = regexp.MustCompile(`^(\w+)\(\s*([\w./]+)\s*,\s*(.+)\)$`)
)

// ExpandClauses replaces each of the named parameters, which hold a query in a small language or in JSON,
// by a parameter for each of its clauses: q=size > 3 AND kind = 'a' becomes "q size >" and "q kind =".
// One that it can't read stays as it is.
func ExpandClauses(query value.V, params []string) value.V {
	if len(params) == 0 {
		return query
	}
	var pairs []schemas.Pair
	for name, v := range query.Members {
		texts := []value.V{v}
		if v.Kind() == value.KindList {
			texts = v.Items()
		}
		for _, text := range texts {
			var clauses []schemas.Pair
			if slices.Contains(params, name) {
				clauses = readClauses(name, text.String())
			}
			if clauses == nil {
				clauses = []schemas.Pair{{Name: name, Value: text.String()}}
			}
			pairs = append(pairs, clauses...)
		}
	}
	return QueryObject(pairs)
}

func readClauses(param, text string) []schemas.Pair {
	if document, err := value.ParseJSON([]byte(text)); err == nil && document.Kind() == value.KindObject {
		return jsonClauses(nil, param, document)
	}
	var pairs []schemas.Pair
	seen := map[string]bool{}
	parts := cutOutside(unbracket(text), conjunction)
	for _, part := range parts {
		choices, ok := readChoices(param, part)
		// A parameter that is repeated means any of its values, so only a choice may repeat one. Without
		// brackets, OR binds more loosely than AND.
		if !ok || seen[choices[0].Name] || len(parts) > 1 && len(cutOutside(part, disjunction)) > 1 {
			return nil
		}
		seen[choices[0].Name] = true
		pairs = append(pairs, choices...)
	}
	return pairs
}

// readChoices reads clauses joined by OR, which must differ only in their values.
func readChoices(param, text string) (pairs []schemas.Pair, ok bool) {
	for _, choice := range cutOutside(unbracket(text), disjunction) {
		pair, ok := readClause(param, unbracket(choice))
		if !ok || len(pairs) > 0 && (pairs[0].Name != pair.Name || negation.MatchString(pair.Name)) {
			return nil, false
		}
		pairs = append(pairs, pair)
	}
	return pairs, true
}

// unquote refuses an operand that may be more than one value, or hold escapes.
func unquote(operand string) (string, bool) {
	if !strings.HasPrefix(operand, "'") && !strings.HasPrefix(operand, `"`) {
		return operand, !strings.ContainsAny(operand, " \t^;") && !strings.Contains(operand, "&&") && !strings.Contains(operand, "||")
	}
	inner, rest, closed := strings.Cut(operand[1:], operand[:1])
	return inner, closed && rest == ""
}

func readClause(param, text string) (schemas.Pair, bool) {
	var field, operator, operand string
	if parts := callClause.FindStringSubmatch(text); parts != nil {
		field, operator, operand = parts[2], parts[1], parts[3]
	} else if parts := clause.FindStringSubmatch(text); parts != nil {
		field, operator, operand = parts[1], parts[2]+parts[3], parts[4]
	}
	operand, ok := unquote(operand)
	return schemas.Pair{Name: param + " " + field + " " + strings.ToLower(operator), Value: operand}, ok && operator != ""
}

func jsonClauses(pairs []schemas.Pair, name string, v value.V) []schemas.Pair {
	switch {
	case v.Kind() == value.KindObject:
		for member, item := range v.Members {
			pairs = jsonClauses(pairs, name+" "+member, item)
		}
	case v.Kind() == value.KindList && len(v.Items()) > 0:
		for _, item := range v.Items() {
			pairs = jsonClauses(pairs, name, item)
		}
	case v.Kind() == value.KindText:
		pairs = append(pairs, schemas.Pair{Name: name, Value: v.String()})
	default:
		pairs = append(pairs, schemas.Pair{Name: name, Value: string(v.AppendJSON(nil))})
	}
	return pairs
}

// scanOutside calls visit at each place outside quotes and brackets; visit gives how much to skip.
func scanOutside(text string, visit func(at int) int) {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0:
			i += max(0, visit(i)-1)
		}
	}
}

func cutOutside(text string, separator *regexp.Regexp) []string {
	var parts []string
	start := 0
	scanOutside(text, func(at int) int {
		n := len(separator.FindString(text[at:min(len(text), at+32)]))
		if n > 0 {
			parts, start = append(parts, text[start:at]), at+n
		}
		return n
	})
	return append(parts, text[start:])
}

func unbracket(text string) string {
	text = strings.TrimSpace(text)
	enclosed := strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")")
	scanOutside(text, func(int) int { enclosed = false; return 0 })
	if enclosed {
		return strings.TrimSpace(text[1 : len(text)-1])
	}
	return text
}
