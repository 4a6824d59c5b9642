package lang

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"holdout/schemas/value"
)

// The formats that are not layouts of time.
const (
	FormatUnix     = "unix"
	FormatUnixMs   = "unix_ms"
	FormatFloat    = "float"
	FormatShortest = "shortest"
	FormatText     = "text"
	// FormatPlaces, with a 0 after it for each place, writes a number as text.
	FormatPlaces = "text."
)

// Format writes a time or a number in a template's format. A layout may end in @ and an offset from UTC.
func Format(v value.V, format string) value.V {
	switch {
	case v.Kind() == value.KindTime && format == FormatUnix:
		return value.Int(v.Time().Unix())
	case v.Kind() == value.KindTime && format == FormatUnixMs:
		return value.Int(v.Time().UnixMilli())
	case v.Kind() == value.KindList && format != "":
		items := slices.Clone(v.Items())
		for i := range items {
			items[i] = Format(items[i], format)
		}
		return value.List(items...)
	case v.Kind() == value.KindNumber && strings.HasPrefix(format, FormatPlaces):
		return value.Text(v.Decimal().StringFixed(int32(len(format) - len(FormatPlaces))))
	case v.IsScalar() && format == FormatText:
		return value.Text(v.String())
	case v.Kind() == value.KindTime && format != "":
		layout, zone := zoned(format)
		return value.Text(v.Time().In(zone).Format(layout))
	case v.Kind() == value.KindNumber && (format == FormatFloat || format == FormatShortest):
		text := v.Key()
		if format == FormatFloat && !strings.Contains(text, ".") {
			text += ".0"
		}
		return orNull(value.Number(text))
	default:
		return v
	}
}

// ParseTime reads what Format wrote for a time.
func ParseTime(v value.V, format string) (value.V, bool) {
	n, whole := v.Int()
	switch {
	case v.IsNil() || v.Kind() == value.KindTime:
		return v, true
	case whole && format == FormatUnix:
		return value.Time(time.Unix(n, 0)), true
	case whole && format == FormatUnixMs:
		return value.Time(time.UnixMilli(n)), true
	}
	layout, zone := zoned(format)
	if t, err := time.ParseInLocation(layout, v.String(), zone); err == nil && layout != "" {
		return value.Time(t), true
	}
	return value.ParseTime(v.String())
}

// Resolution is the step of time that a format shows.
func Resolution(format string) time.Duration {
	switch {
	case format == FormatUnixMs:
		return time.Millisecond
	case strings.Contains(format, "05.000000"), strings.Contains(format, "05.999999"):
		return time.Microsecond
	case strings.Contains(format, "05."):
		return time.Millisecond
	case format == time.DateOnly:
		return 24 * time.Hour
	default:
		return time.Second
	}
}

func zoned(format string) (string, *time.Location) {
	layout, offset, _ := strings.Cut(format, "@")
	if offset == "" {
		return layout, time.UTC
	}
	t, _ := time.Parse("-07:00", offset)
	_, seconds := t.Zone()
	return layout, time.FixedZone("", seconds)
}

// address is address(url, query, changes, style): the URL with the query changed. A null change removes
// the parameter. The style may hold "sorted" (by name), "moved" or "first" (changed ones go last or first), "%20" (for
// spaces) "raw" (only what must be is escaped) and "quotes" (quotes and brackets are not).
func address(_ *Scope, a []Val) Val {
	var style string
	if len(a) == 4 {
		style = a[3].String()
	}
	names := slices.Clone(a[1].Names())
	for _, name := range a[2].Names() {
		if strings.Contains(style, "moved") || strings.Contains(style, "first") {
			names = slices.DeleteFunc(names, func(other string) bool { return other == name })
		}
		if strings.Contains(style, "first") {
			names = slices.Insert(names, 0, name)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if strings.Contains(style, "sorted") {
		slices.Sort(names)
	}
	var pairs []string
	for _, name := range names {
		v := a[2].Get(name)
		if v.IsAbsent() {
			v = a[1].Get(name)
		}
		for _, item := range Plain(v).Each() {
			pairs = append(pairs, escape(name, style)+"="+escape(item.String(), style))
		}
	}
	if len(pairs) == 0 {
		return Plain(a[0].V)
	}
	return Plain(value.Text(a[0].String() + "?" + strings.Join(pairs, "&")))
}

var unescapeRaw = strings.NewReplacer("%2C", ",", "%3A", ":", "%2F", "/", "%40", "@", "%5B", "[", "%5D", "]", "%2A", "*", "%24", "$")

var unescapeQuotes = strings.NewReplacer("%27", "'", "%28", "(", "%29", ")", "%2A", "*", "%21", "!")

func escape(s, style string) string {
	s = url.QueryEscape(s)
	if strings.Contains(style, "%20") {
		s = strings.ReplaceAll(s, "+", "%20")
	}
	if strings.Contains(style, "raw") {
		s = unescapeRaw.Replace(s)
	}
	if strings.Contains(style, "quotes") {
		s = unescapeQuotes.Replace(s)
	}
	return s
}
