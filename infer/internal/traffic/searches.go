package traffic

import (
	"net/http"
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

// findSearches recognises a POST that answers a list of records that were there before, and is about none
// in particular. Its body is then read as a query.
func (l *learner) findSearches() {
	for _, r := range l.routes {
		if r.Method != http.MethodPost || r.rows == nil {
			continue
		}
		named := words.Has(r.lastLiteral(), "search", "query", "filter", "list", "find")
		old := share(r.good, func(c *call) bool {
			return !slices.ContainsFunc(c.shown[r.rows], func(s *sight) bool { return s.record.sights[0].at == c.at })
		})
		namesRecords := slices.ContainsFunc(r.good, func(c *call) bool { return c.namesAll(c.rowKeys()) })
		if r.searches = named || old > 0.9 && !namesRecords && !slices.ContainsFunc(r.Segments, isParam); r.searches {
			for _, c := range r.calls {
				c.query = twin.ListQuery(&schemas.List{InBody: true}, c.query, c.Request.Body)
			}
		}
	}
}

// namesAll reports whether the request spells each of several keys, as a bulk update does.
func (c *call) namesAll(keys []value.V) bool {
	body := c.Request.Body.String()
	return len(keys) > 1 && !slices.ContainsFunc(keys, func(key value.V) bool { return !strings.Contains(body, key.String()) })
}
