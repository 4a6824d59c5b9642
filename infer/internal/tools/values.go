package tools

import (
	"regexp"
	"slices"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// alike compares values but for floating-point noise. If lax, null is as good as absent, and a scalar as the text
// that spells it, as they are once a field stores them.
func alike(a, b value.V, lax bool) bool {
	switch {
	case a.Kind() != b.Kind():
		return lax && lang.Same(a, b)
	case a.Kind() == value.KindList:
		return slices.EqualFunc(a.Items(), b.Items(), func(x, y value.V) bool { return alike(x, y, lax) })
	case a.Kind() == value.KindObject:
		for name, item := range a.Members {
			if !alike(item, b.Get(name), lax) {
				return false
			}
		}
		for name, item := range b.Members {
			if a.Get(name).IsAbsent() && !alike(value.Absent(), item, lax) {
				return false
			}
		}
		return true
	case a.Kind() == value.KindNumber:
		return a.Equal(b) || max(len(a.String()), len(b.String())) > 12 && lang.Denoise(a).Equal(lang.Denoise(b))
	}
	return a.Equal(b) || a.Kind() == value.KindText && lang.Denoise(a).Equal(lang.Denoise(b))
}

func agree(a, b value.V) bool { return alike(a, b, true) }

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

func mapped[T, U any](items []T, change func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = change(item)
	}
	return out
}

func kept[T any](items []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}

func is(kind value.Kind) func(value.V) bool {
	return func(v value.V) bool { return v.Kind() == kind }
}

func isSet(v value.V) bool { return !v.IsNil() }

// distinct gives the different values, in order of first sight.
func distinct(values []value.V) []value.V {
	seen := map[string]bool{}
	return kept(values, func(v value.V) bool {
		key := v.Key()
		fresh := !seen[key]
		seen[key] = true
		return fresh
	})
}

// namesOf gives the names of the objects' members, in order of first sight.
func namesOf(objects []value.V) (names []string) {
	seen := map[string]bool{}
	for _, object := range objects {
		for name := range object.Members {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}

func member(name string) func(value.V) value.V {
	return func(object value.V) value.V { return object.Get(name) }
}

// at follows a path of members.
func at(v value.V, path []string) value.V {
	for _, name := range path {
		v = v.Get(name)
	}
	return v
}

// leaves visits the scalars in a value, each with the names that lead to it. An item of a list is named "*".
func leaves(v value.V, path []string, visit func(path []string, leaf value.V)) {
	if v.IsScalar() {
		visit(path, v)
	}
	for i, item := range v.Items() {
		name := anyItem
		if v.Kind() == value.KindObject {
			name = v.Names()[i]
		}
		leaves(item, append(slices.Clip(path), name), visit)
	}
}

const anyItem = "*"

var manyDigits = regexp.MustCompile(`\d.*\d.*\d|^\d+$`)

// isData tells a name that is itself a value, as in an object keyed by id or by date, from the name of a property.
func isData(name string, item value.V) bool {
	return manyDigits.MatchString(name) || item.Kind() == value.KindObject && slices.ContainsFunc(item.Items(), value.Text(name).Equal)
}

// isKeyed reports whether the objects' names are values.
func isKeyed(objects []value.V) bool {
	data, all := 0, 0
	for _, object := range objects {
		for name, item := range object.Members {
			if all++; isData(name, item) {
				data++
			}
		}
	}
	return data*2 > all
}

// dot spells a member. Unlike lang.Dot it keeps the #, by which an expression shows that it holds a loop.
func dot(owner schemas.Expr, names ...string) schemas.Expr {
	return owner + lang.Dot("_", names...)[1:]
}

func variable(name string) *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\.\w+|\b` + name + `\b`)
}

// rename replaces a variable, and leaves texts and members of the same name alone.
func rename(expr schemas.Expr, name, to string) schemas.Expr {
	if !strings.Contains(string(expr), name) {
		return expr
	}
	return schemas.Expr(variable(name).ReplaceAllStringFunc(string(expr), func(found string) string {
		if found == name {
			return to
		}
		return found
	}))
}

func uses(expr schemas.Expr, name string) bool { return rename(expr, name, "") != expr }

func holds(expr, part schemas.Expr) bool { return strings.Contains(string(expr), string(part)) }

// bare takes the brackets from around a whole expression.
func bare(expr schemas.Expr) schemas.Expr {
	depth := 0
	for i, c := range quoted.ReplaceAllStringFunc(string(expr), func(s string) string { return strings.Repeat("_", len(s)) }) {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && i < len(expr)-1 {
			return expr
		}
	}
	if len(expr) < 2 || expr[0] != '(' {
		return expr
	}
	return expr[1 : len(expr)-1]
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// fn spells a call; an argument needs no brackets of its own.
func fn(name string, args ...schemas.Expr) schemas.Expr {
	return lang.Call(name, mapped(args, bare)...)
}
