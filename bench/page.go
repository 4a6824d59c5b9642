//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pageQuery is a request for a page, in no API's words.
type pageQuery struct {
	filters       []filter
	sort          []string
	offset, limit int
}

type filter struct{ field, value string }

var filterFields, orderFields = slices.Sorted(maps.Keys(ticketFilters)), slices.Sorted(maps.Keys(ticketOrders))

// drawQuery asks for one of the first five pages of the tickets that are like one in a field or two, in an
// order by a field or two.
func drawQuery(random *rand.Rand, like ticket) pageQuery {
	q := pageQuery{limit: pick(random, []int{20, 50, 100})}
	q.offset = q.limit * random.IntN(5)
	for _, i := range random.Perm(len(filterFields))[:1+random.IntN(2)] {
		q.filters = append(q.filters, filter{filterFields[i], ticketFilters[filterFields[i]](&like)})
	}
	for _, i := range random.Perm(len(orderFields))[:1+random.IntN(2)] {
		q.sort = append(q.sort, pick(random, []string{"", "-"})+orderFields[i])
	}
	return q
}

func (q pageQuery) filtered() string {
	path := "/ticket?"
	for _, f := range q.filters {
		path += f.field + "=" + url.QueryEscape(f.value) + "&"
	}
	return path
}

func (q pageQuery) path() string {
	return fmt.Sprintf("%ssort=%s&offset=%d&limit=%d", q.filtered(), strings.Join(q.sort, ","), q.offset, q.limit)
}

func (q pageQuery) jsonServerPath() string {
	var fields, directions []string
	for _, word := range q.sort {
		field, reversed := strings.CutPrefix(word, "-")
		fields, directions = append(fields, field), append(directions, map[bool]string{false: "asc", true: "desc"}[reversed])
	}
	return fmt.Sprintf("%s_sort=%s&_order=%s&_start=%d&_limit=%d", q.filtered(), strings.Join(fields, ","), strings.Join(directions, ","), q.offset, q.limit)
}

func (s *server) checkPage(ctx context.Context, q pageQuery, want ticketPage) error {
	got, err := requestJSON[ticketPage](ctx, http.MethodGet, s.URL+q.path(), "", http.StatusOK)
	if err != nil {
		return err
	}
	return got.differs(want, q.path())
}

// pageLoads gives the same calls in the words of both sides: pages, and if writing a change as every tenth.
func pageLoads(tickets []ticket, writing bool) (ours, theirs []call) {
	random := rand.New(rand.NewPCG(2, 0))
	for n := range 100_000 {
		t := pick(random, tickets)
		if writing && n%10 == 0 {
			change := t.edit(random)
			ours, theirs = append(ours, call{http.MethodPatch, "/ticket/" + t.Number, change}), append(theirs, t.jsonServerChange())
		} else {
			q := drawQuery(random, t)
			ours, theirs = append(ours, call{http.MethodGet, q.path(), ""}), append(theirs, call{http.MethodGet, q.jsonServerPath(), ""})
		}
	}
	return ours, theirs
}

// jsonServerChange also sends the fields that a copy's rules set.
func (t *ticket) jsonServerChange() call {
	return call{http.MethodPatch, "/ticket/" + t.Number, fmt.Sprintf(`{"state":%q,"impact":%d,"cost":%.2f,"priority":%d,"active":%t,"updated_at":%q,"updated_by":%q}`,
		t.State, t.Impact, t.Cost, t.Priority, t.Active, t.UpdatedAt, t.UpdatedBy)}
}

const comparedPages = 200

func benchPage(ctx context.Context, l *lab) ([]row, error) {
	rows, err := pagesBesideJSONServer(ctx, l, l.size(25_000))
	if err != nil {
		return nil, err
	}
	large, err := pagesAlone(ctx, l, l.size(1_000_000))
	return append(rows, large...), err
}

func pagesBesideJSONServer(ctx context.Context, l *lab, records int) ([]row, error) {
	d, err := l.desk(ctx, records)
	if err != nil {
		return nil, err
	}
	s, err := serve(ctx, l.holdout, d.workspace)
	if err != nil {
		return nil, err
	}
	defer s.close()
	peer, err := serveJSONServer(ctx, l, d.tickets)
	if err != nil {
		return nil, err
	}
	defer peer.close()
	if err := comparePages(ctx, s, peer, d.tickets); err != nil {
		return nil, err
	}
	var rows []row
	for _, writing := range []bool{false, true} {
		ours, theirs := &load{url: s.URL}, &load{url: peer.URL}
		ours.calls, theirs.calls = pageLoads(d.tickets, writing)
		if err := errors.Join(ours.warm(ctx, l, 1), theirs.warm(ctx, l, 1)); err != nil {
			return nil, err
		}
		rates, err := race(ctx, l, ours, theirs)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{
			Work: pageWork(records, writing), Ours: perSecond(rates[0]), Peer: "json-server, in memory", Theirs: perSecond(rates[1]),
			Ratio: timesItsRate(rates[0], rates[1]), Reach: "20 times its rate", Holds: rates[0] >= 20*rates[1], Headline: !writing,
		})
	}
	rows[0].Checked = fmt.Sprintf("%d varied pages, the later half between writes, have the same total and the same records in the same order", comparedPages)
	return rows, nil
}

func pageWork(records int, writing bool) string {
	return "Filtered, sorted pages of " + count(records) + " records" + map[bool]string{true: ", every tenth call a write"}[writing]
}

// serveJSONServer gives it the records as a script, since it would write a JSON file again after every change.
func serveJSONServer(ctx context.Context, l *lab, tickets []ticket) (*server, error) {
	program, err := peerFile("node_modules/.bin/json-server")
	if err != nil {
		return nil, err
	}
	dir, err := l.fresh("json-server")
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(map[string][]ticket{"ticket": tickets}) // plain fields always marshal
	err = errors.Join(os.WriteFile(filepath.Join(dir, "db.json"), data, 0o644),
		os.WriteFile(filepath.Join(dir, "db.js"), []byte("module.exports = () => require('./db.json')\n"), 0o644))
	if err != nil {
		return nil, err
	}
	return servePeer(ctx, dir, "/ticket?_limit=1", program, "db.js", "--id", "number", "--host", "127.0.0.1", "--port", "PORT", "--quiet", "--no-gzip", "--no-cors")
}

// comparePages changes tickets on both sides, and in the slice.
func comparePages(ctx context.Context, s, peer *server, tickets []ticket) error {
	random := rand.New(rand.NewPCG(1, 0))
	for n := range comparedPages {
		t := &tickets[random.IntN(len(tickets))]
		if n >= comparedPages/2 {
			change := call{http.MethodPatch, "/ticket/" + t.Number, t.edit(random)}
			if err := errors.Join(s.send(ctx, []call{change}), peer.send(ctx, []call{t.jsonServerChange()})); err != nil {
				return err
			}
		}
		q := drawQuery(random, *t)
		answer, err := request(ctx, http.MethodGet, peer.URL+q.jsonServerPath(), "", http.StatusOK)
		if err != nil {
			return err
		}
		var want ticketPage
		want.Total, err = strconv.Atoi(answer.header.Get("X-Total-Count"))
		if err := errors.Join(err, json.Unmarshal(answer.body, &want.Records), s.checkPage(ctx, q, want)); err != nil {
			return err
		}
	}
	return nil
}

// pagesAlone has no peer. It also gives the price of the indexes: the slowest of the first pages, and memory.
func pagesAlone(ctx context.Context, l *lab, records int) ([]row, error) {
	const pages = 40
	d, err := l.desk(ctx, records)
	if err != nil {
		return nil, err
	}
	s, err := serve(ctx, l.holdout, d.workspace)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var slowest time.Duration
	random := rand.New(rand.NewPCG(1, 0))
	for range pages {
		t := &d.tickets[random.IntN(len(d.tickets))]
		if err := s.send(ctx, []call{{http.MethodPatch, "/ticket/" + t.Number, t.edit(random)}}); err != nil {
			return nil, err
		}
		q := drawQuery(random, *t)
		want, start := q.answer(d.tickets), time.Now()
		if err := s.checkPage(ctx, q, want); err != nil {
			return nil, err
		}
		slowest = max(slowest, time.Since(start))
	}
	memory, err := s.memory()
	if err != nil {
		return nil, err
	}
	rows := []row{{
		Work:    fmt.Sprintf("The slowest of the first %d pages of %s records, which build the indexes", pages, count(records)),
		Ours:    elapsed(slowest) + "; then " + mebibytes(memory) + " in all",
		Checked: fmt.Sprintf("%d pages of %s records, between writes, equal a plain filter and sort", pages, count(records)),
	}}
	for _, writing := range []bool{false, true} {
		ours := &load{url: s.URL}
		ours.calls, _ = pageLoads(d.tickets, writing)
		rates, err := race(ctx, l, ours)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{Work: pageWork(records, writing), Ours: perSecond(rates[0])})
	}
	return rows, nil
}
