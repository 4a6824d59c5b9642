package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	keywords   = []string{"and", "or", "not", "in", "matches", "contains", "startsWith", "endsWith", "let", "if", "else", "nil", "true", "false"}
)

// member writes a field of `record` or `old` in the model's language.
func member(of, name string) string {
	if identifier.MatchString(name) && !slices.Contains(keywords, name) {
		return of + "." + name
	}
	return of + "[" + strconv.Quote(name) + "]"
}

// literal writes null, text, a number or a boolean in the model's language.
func literal(v value.V) string {
	switch {
	case v.IsNil():
		return "nil"
	case v.Kind() == value.KindText:
		return strconv.Quote(v.String())
	}
	return v.String()
}

func all(conditions ...string) schemas.Expr {
	return schemas.Expr(strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" }), " && "))
}

func (t *trigger) literals(s set) []string {
	var values []value.V
	for i, code := range t.codes {
		if s.listed()&(1<<i) != 0 {
			values = append(values, t.on.values[code])
		}
	}
	slices.SortFunc(values, value.Compare)
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = literal(v)
	}
	return words
}

func (t *trigger) test(of string, s set) string {
	words, outside := t.literals(s), s&allOthers != 0
	subject := member(of, t.on.field.Name)
	switch {
	case s == everything:
		return ""
	case len(words) == 1 && outside:
		return subject + " != " + words[0]
	case len(words) == 1:
		return subject + " == " + words[0]
	case outside:
		subject += " not"
	}
	return subject + " in [" + strings.Join(words, ", ") + "]"
}

// condition is the trigger in the model's language; it is empty for every write.
func (t *trigger) condition() string {
	if t.on == nil {
		return ""
	}
	changed := "changed(" + strconv.Quote(t.on.field.Name) + ")"
	if t.from&t.to == 0 {
		changed = ""
	}
	return string(all(changed, t.test("old", t.from), t.test("record", t.to)))
}

// String is the trigger in plain words.
func (t *trigger) String() string {
	if t.on == nil {
		return "on every write"
	}
	words := "when " + t.on.field.Name + " changes"
	for i, s := range []set{t.from, t.to} {
		if s == everything {
			continue
		}
		words += [...]string{" from ", " to "}[i]
		if s&allOthers != 0 {
			words += "anything but "
		}
		words += strings.Join(t.literals(s), " or ")
	}
	return words
}
