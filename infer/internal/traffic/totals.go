package traffic

import (
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/words"
	"holdout/schemas/value"
)

// numbersIn gives the ways to read a whole number from the answers of a route, by name.
func numbersIn(r *route, sample *call) (names []string, readers []func(*call) int) {
	add := func(name string, text func(*call) string) {
		names, readers = append(names, name), append(readers, func(c *call) int {
			if n, err := strconv.Atoi(text(c)); err == nil {
				return n
			}
			return -1
		})
	}
	for _, m := range leaves(r.envelope.members) {
		if m.kind == leafMember {
			add(m.name, func(c *call) string { return m.raw(c.wrapped()).String() })
		}
	}
	for _, header := range sample.Response.Headers {
		if !strings.EqualFold(header.Name, "Content-Length") {
			add(header.Name, func(c *call) string {
				text := c.Response.Headers.Get(header.Name)
				return text[strings.LastIndex(text, "/")+1:] // as in Content-Range
			})
		}
	}
	return names, readers
}

// findTotal finds the number in an answer that counts all rows: never less than those shown, and often equal.
func findTotal(r *route, calls []*call) func(*call) int {
	best, bestScore := func(*call) int { return -1 }, 0.0
	names, readers := numbersIn(r, calls[0])
	for i, read := range readers {
		given := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return read(c) < 0 })
		rows := func(c *call) int { return len(c.shown[r.rows]) }
		asked := func(c *call) bool {
			return slices.ContainsFunc(c.query.Items(), func(v value.V) bool { return v.String() == strconv.Itoa(read(c)) })
		}
		equal := share(given, func(c *call) bool { return read(c) == rows(c) })
		named := words.Has(names[i], "total", "count", "range") && !words.Has(names[i], "page")
		if len(given) == 0 || share(given, func(c *call) bool { return read(c) >= rows(c) }) < 1 || share(given, asked) > 0.9 ||
			equal == 1 && slices.ContainsFunc(given, func(c *call) bool { return len(c.query.Names()) > 0 }) || !named && (equal == 0 || len(given) < 5) {
			continue
		}
		score := 1 + equal
		if named {
			score++
		}
		if score > bestScore {
			best, bestScore = read, score
		}
	}
	return best
}

// echoedSize takes the default size from an answer that states its size, where no page was long enough to
// show it. The route's own answers go first, then those of others.
func (l *learner) echoedSize(r *route, calls []*call) {
	paging := &r.op.List.Paging
	if paging.DefaultSize > 0 || paging.Size == "" {
		return
	}
	given := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return c.query.Get(paging.Size).IsAbsent() })
	names, readers := numbersIn(r, calls[0])
	echo := slices.IndexFunc(readers, func(read func(*call) int) bool {
		return share(given, func(c *call) bool { return strconv.Itoa(read(c)) == c.query.Get(paging.Size).String() }) == 1
	})
	if echo < 0 {
		return
	}
	for _, other := range append([]*route{r}, l.routes...) {
		i := slices.IndexFunc(other.good, func(c *call) bool { return c.query.Get(paging.Size).IsAbsent() })
		if i < 0 || other.rows == nil {
			continue
		}
		theirs, reads := numbersIn(other, other.good[i])
		if k := slices.Index(theirs, names[echo]); k >= 0 && reads[k](other.good[i]) > 0 {
			paging.DefaultSize, paging.ProvenSize = reads[k](other.good[i]), 0
			return
		}
	}
}
