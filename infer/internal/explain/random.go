package explain

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	uuidForm  = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	tokenForm = regexp.MustCompile(`^([A-Za-z]+[_-]|W/"|")?([A-Za-z0-9_-]{6,}?)("?)$`)
)

var alphabets = []string{
	"0123456789", "0123456789abcdef", "0123456789ABCDEF", "0123456789abcdefghijklmnopqrstuvwxyz", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-",
}

// RandomLike gives an expression that draws values of the same form, if the values are all different tokens
// of one form; else "".
func RandomLike(values []value.V, known Bits) schemas.Expr {
	var texts []string
	seen := map[string]bool{}
	for i := range known.All {
		text := values[i].String()
		if values[i].Kind() != value.KindText || seen[text] {
			return ""
		}
		seen[text], texts = true, append(texts, text)
	}
	if len(texts) > 0 && all(texts, uuidForm.MatchString) {
		return "uuid()"
	}
	if len(texts) < 3 {
		return ""
	}
	parts := tokenForm.FindStringSubmatch(texts[0])
	if parts == nil {
		return ""
	}
	prefix, suffix := parts[1], parts[3]
	if !all(texts, func(text string) bool { return strings.HasPrefix(text, prefix) }) {
		prefix = ""
	}
	for _, alphabet := range alphabets {
		fits := func(text string) bool {
			return len(text) == len(texts[0]) && strings.Trim(text[len(prefix):len(text)-len(suffix)], alphabet) == ""
		}
		if !all(texts, fits) {
			continue
		}
		drawn := lang.Call("random", lang.Quote(alphabet), schemas.Expr(strconv.Itoa(len(texts[0])-len(prefix)-len(suffix))))
		if prefix != "" {
			drawn = lang.Quote(prefix) + " + " + drawn
		}
		if suffix != "" {
			drawn += " + " + lang.Quote(suffix)
		}
		return drawn
	}
	return ""
}

func all(texts []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !holds(text) })
}
