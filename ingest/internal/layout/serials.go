package layout

import (
	"slices"
	"strings"

	"holdout/schemas"
)

// A spreadsheet writes a date that has lost its format as a serial: the number of days since the end of 1899.

// observeSerial notes a number outside the days from 1954 to 2091, and one outside those from 2000 to 2039.
func (s *stats) observeSerial(text string) {
	const firstRecent, lastRecent = "36526", "51135"
	switch {
	case s.saw(sawNonSerial):
	case len(text) < 5 || text[0] < '2' || text[0] > '6' || len(text) > 5 && text[5] != '.' || strings.Contains(text[:5], "."):
		s.signs |= sawNonSerial
	case text[:5] < firstRecent || text[:5] > lastRecent:
		s.signs |= sawFarSerial
	}
}

var (
	dateLike   = named(`date|time|\b(at|on|due|day|dob|born|since|until|start|end)\b|birth|expir|deadline|(open|clos|issu|creat|updat|modifi|resolv|receiv)ed$`)
	numberLike = named(`\b(amount|price|cost|total|sum|balance|salary|revenue|count|quantity|qty|zip|postcode|port)\b`)
)

// mayBeDays reports whether a column's numbers could be serials. With nothing else to suggest dates, all must be recent.
func (l *Layout) mayBeDays(name string, s *stats) bool {
	switch {
	case s.saw(sawNonSerial) || s.counts[classStyled] > 0 || s.counts[classInt]+s.counts[classDecimal] == 0:
		return false
	case dateLike.fits(name) || s.counts[classDate] > 0 || l.earlier(name).Type == schemas.TypeTime:
		return true
	}
	return !s.saw(sawFarSerial) && !slices.Contains(l.Source.Key, name) && !anyID.fits(name) && !numberLike.fits(name)
}
