package lang

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Dot spells access to members, one inside the other.
func Dot(owner schemas.Expr, names ...string) schemas.Expr {
	for _, name := range names {
		switch {
		case !identifier.MatchString(name):
			owner += schemas.Expr("[" + strconv.Quote(name) + "]")
		case owner == pointer:
			owner = schemas.Expr("." + name)
		default:
			owner += schemas.Expr("." + name)
		}
	}
	return owner
}

// Call spells a call.
func Call(name string, args ...schemas.Expr) schemas.Expr {
	return schemas.Expr(name) + "(" + Join(args, ", ") + ")"
}

// Join spells expressions with a separator between them.
func Join(parts []schemas.Expr, separator string) schemas.Expr {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = string(part)
	}
	return schemas.Expr(strings.Join(texts, separator))
}

// Quote spells text.
func Quote(text string) schemas.Expr { return schemas.Expr(strconv.Quote(text)) }

// Literal spells a value.
func Literal(v value.V) schemas.Expr {
	var parts []schemas.Expr
	switch v.Kind() {
	case value.KindAbsent:
		return "absent"
	case value.KindNull:
		return "nil"
	case value.KindText:
		return Quote(v.String())
	case value.KindTime:
		return Call("time", Quote(v.String()))
	case value.KindNumber:
		// The parser refuses what is beyond a float or a 64-bit integer.
		if n, whole := v.Int(); n == math.MinInt64 || !whole && (len(v.String()) > 15 || strings.ContainsAny(v.String(), "eE")) {
			return Call("number", Quote(v.String()))
		}
	case value.KindList:
		for _, item := range v.Items() {
			parts = append(parts, Literal(item))
		}
		return "[" + Join(parts, ", ") + "]"
	case value.KindObject:
		for name, item := range v.Members {
			parts = append(parts, Quote(name)+": "+Literal(item))
		}
		return "{" + Join(parts, ", ") + "}"
	}
	return schemas.Expr(v.String())
}
