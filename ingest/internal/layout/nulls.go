package layout

import (
	"regexp"
	"slices"
)

var (
	// sureMarkers are hardly ever values. The doubtful ones are null only on evidence.
	sureMarkers     = []string{`\N`, "NULL", "null", "(null)", "<null>", "NaN", "nan", "NaT", "<NA>", "#N/A"}
	doubtfulMarkers = []string{"?", "-", "--", "NA", "N/A", "n/a", "None", "NONE", "Null", "nil"}

	separatedNumber = regexp.MustCompile(`^[-+(]?\p{Sc}?\s?-?(\d{1,3}([,.' \x{a0}\x{202f}]\d{3})+([.,]\d+)?|\d+,\d+|\d*\.\d+)\)?$|^[-(]?\p{Sc}\s?-?[\d.,]+\)?$|^[\d.,-]+\s?[\p{Sc}%]$`)
)

// markerSet numbers the texts that may stand for null, so that a set of them is a bit mask.
type markerSet struct {
	texts  []string
	given  bool
	starts [256]bool
}

func newMarkerSet(given []string) *markerSet {
	m := &markerSet{texts: given, given: given != nil}
	if given == nil {
		m.texts = slices.Concat(sureMarkers, doubtfulMarkers)
	}
	for _, text := range m.texts {
		if text != "" {
			m.starts[text[0]] = true
		}
	}
	return m
}

func (m *markerSet) find(text string) uint64 {
	if text != "" && m.starts[text[0]] {
		if i := slices.Index(m.texts, text); i >= 0 {
			return 1 << i
		}
	}
	return 0
}

func (m *markerSet) mask(texts ...string) (mask uint64) {
	for _, text := range texts {
		mask |= m.find(text)
	}
	return mask
}

func (m *markerSet) list(mask uint64) (texts []string) {
	for i, text := range m.texts {
		if mask&(1<<i) != 0 {
			texts = append(texts, text)
		}
	}
	return texts
}

// inText gives the markers that are null in a column of text; proven are those that are null elsewhere
// in the file, where nothing else could be meant.
func (m *markerSet) inText(s *stats, proven uint64) uint64 {
	if m.given {
		return ^uint64(0)
	}
	sure := m.mask(sureMarkers...)
	if s.values() == 0 {
		return sure | proven | m.mask("?")
	}
	mask := proven | m.mask("?")
	if !s.saw(sawWord) { // among codes such as INC-17, a word is no value
		mask = ^uint64(0)
	}
	if !s.saw(sawNonCode) { // NA beside EU and APAC
		mask &^= m.mask("NA", "NONE")
	}
	if !s.saw(sawNonSymbol) { // - beside +
		mask &^= m.mask("?", "-", "--")
	}
	if !s.saw(sawBareText) { // whatever wrote the file quotes all text
		mask |= s.bareMarkers
	}
	return mask | sure
}
