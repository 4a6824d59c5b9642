package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"holdout/internal/history"
	"holdout/schemas"
	"holdout/score"
)

// FileOptions say what a file holds besides the menu's pages and those that they lead to first.
type FileOptions struct {
	// Pages is how many further pages it may hold, newest first.
	Pages int
	// Runs, and each pair in Compare, get a page in any case.
	Runs    []string
	Compare [][2]string
	// Note is said under the overview's title.
	Note string
}

// mostRows ends the adding of further pages, so that a file stays small enough to mail.
const mostRows = 100_000

// Write writes the pages as one HTML file that needs nothing else, and counts them.
func Write(ctx context.Context, out io.Writer, reader *score.Reader, now time.Time, options FileOptions) (int, error) {
	c := &collection{site: newSite(ctx, reader, now, false), seen: map[route]bool{}}
	var tabs []route
	for _, tab := range c.tabs() {
		tabs = append(tabs, route{Kind: tab.name})
	}
	if err := c.add(tabs); err != nil {
		return 0, err
	}
	c.pages[0].Lead = cmp.Or(options.Note, c.pages[0].Lead)
	if err := c.addAsked(options); err != nil {
		return 0, err
	}
	// What the overview points at is what a reader must see, however large it is.
	first, _ := c.pages[0].links()
	if err := c.add(first); err != nil {
		return 0, err
	}
	slices.SortStableFunc(c.leads, func(a, b lead) int { return cmp.Compare(a.place, b.place) })
	c.rows = 0
	for i, most := 0, len(c.pages)+options.Pages; i < len(c.leads) && len(c.pages) < most && c.rows < mostRows; i++ {
		if err := c.add([]route{c.leads[i].to}); err != nil {
			return 0, err
		}
	}
	return len(c.pages), c.render(out, c.pages)
}

// collection gathers a file's pages by following links.
type collection struct {
	*site
	pages []shownPage
	seen  map[route]bool
	leads []lead
	rows  int
}

// lead is a link, with its place on its page. Lists are newest first, so going by place treats them all alike.
type lead struct {
	to    route
	place int
}

func (c *collection) add(routes []route) error {
	for _, at := range routes {
		if c.seen[at] {
			continue
		}
		c.seen[at] = true
		p, err := c.build(at)
		if errors.Is(err, errNoPage) {
			continue // a link to a run that another warehouse holds stays plain text
		}
		if err != nil {
			return fmt.Errorf("build the page %s: %w", at.anchor(), err)
		}
		links, rows := p.links()
		for place, to := range links {
			c.leads = append(c.leads, lead{to, place})
		}
		c.pages, c.rows = append(c.pages, shownPage{page: p, at: at}), c.rows+rows
	}
	return nil
}

// addAsked adds the pages that were asked for by name, and lists them on the overview.
func (c *collection) addAsked(options FileOptions) error {
	var routes []route
	ids := slices.Clone(options.Runs)
	for _, id := range options.Runs {
		routes = append(routes, runRoute(id))
	}
	for _, pair := range options.Compare {
		routes, ids = append(routes, compareRoute(pair[0], pair[1])), append(ids, pair[:]...)
	}
	for _, id := range ids {
		if len(c.site.rows("SELECT 1 FROM runs WHERE run_id = $a", id)) == 0 {
			return cmp.Or[error](c.err, &schemas.InputError{Cause: fmt.Sprintf("there is no run %q", id), Advice: history.ListRuns})
		}
	}
	if err := c.add(routes); err != nil || len(routes) == 0 {
		return err
	}
	list := &table{Columns: []column{{Name: "Page"}}}
	for _, p := range c.pages {
		if slices.Contains(routes, p.at) {
			list.Rows = append(list.Rows, []cell{{Text: p.Title, Note: p.Above, Link: p.at}})
		}
	}
	c.pages[0].Sections = append(c.pages[0].Sections, section{Title: "Also in this report", Table: list})
	return nil
}

func runRoute(id string) route { return route{Kind: "run", A: id} }

func compareRoute(earlier, later string) route { return route{Kind: "compare", A: earlier, B: later} }
