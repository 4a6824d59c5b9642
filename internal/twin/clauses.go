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
	for _, part := range cutOutside(unbracket(text), conjunction) {
		choices := cutOutside(unbracket(part), disjunction)
		first := len(pairs)
		for _, choice := range choices {
			pair, ok := readClause(param, unbracket(choice))
			// A parameter that is repeated means any of its values, so only a choice may repeat one.
			repeats := slices.ContainsFunc(pairs[:first], func(p schemas.Pair) bool { return p.Name == pair.Name })
			if !ok || repeats || len(pairs) > first && pairs[first].Name != pair.Name {
				return nil
			}
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func readClause(param, text string) (schemas.Pair, bool) {
	var field, operator, operand string
	if parts := callClause.FindStringSubmatch(text); parts != nil {
		field, operator, operand = parts[2], parts[1], parts[3]
	} else if parts := clause.FindStringSubmatch(text); parts != nil {
		field, operator, operand = parts[1], parts[2]+parts[3], parts[4]
	}
	if n := len(operand); n >= 2 && operand[0] == operand[n-1] && strings.ContainsAny(operand[:1], `'"`) {
		operand = operand[1 : n-1]
	} else if strings.ContainsAny(operand, " \t") {
		return schemas.Pair{}, false
	}
	return schemas.Pair{Name: param + " " + field + " " + strings.ToLower(operator), Value: operand}, operator != ""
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
