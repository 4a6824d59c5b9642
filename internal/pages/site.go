package pages

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"time"

	"holdout/internal/compare"
	"holdout/internal/history"
	"holdout/schemas/value"
	"holdout/score"
)

// route names a page: its kind, and up to two things that it is about.
type route struct{ Kind, A, B string }

// kind is a sort of page.
type kind struct {
	name  string
	build func(s *site, at route) (*page, error)
	// tab, if set, is the page's name in the menu. Otherwise under names the kind whose tab leads to it.
	tab   string
	under string
	// needs, if set, is a table without whose rows the tab is left out.
	needs string
}

// kinds lists every sort of page, those with a tab in the order of the menu.
func kinds() []kind {
	return []kind{
		{name: home, tab: "Overview", build: overviewPage},
		{name: "duty", under: home, build: dutyPage},
		{name: "run", under: home, build: runPage},
		{name: "compare", under: home, build: comparePage},
		{name: "trials", under: home, build: comparePage},
		{name: "nights", tab: "Nights", needs: "nights", build: nightsPage},
		{name: "night", under: "nights", build: nightPage},
		{name: "change", under: "nights", build: changePage},
		{name: copyRoute.Kind, tab: "The copy", build: copyPage},
		{name: "rules", tab: "Rules", needs: "models", build: rulesPage},
		{name: "probes", tab: "Live probes", needs: "probe_grid", build: probesPage},
		{name: "probe", under: "probes", build: probePage},
	}
}

const home = "overview"

var errNoPage = errors.New("there is no such page")

func kindOf(at route) (kind, error) {
	i := slices.IndexFunc(kinds(), func(k kind) bool { return k.name == at.Kind })
	if i < 0 {
		return kind{}, errNoPage
	}
	return kinds()[i], nil
}

func (r route) url() string {
	if r.Kind == home {
		return "/"
	}
	query := url.Values{}
	for name, text := range map[string]string{"a": r.A, "b": r.B} {
		if text != "" {
			query.Set(name, text)
		}
	}
	return (&url.URL{Path: "/" + r.Kind, RawQuery: query.Encode()}).String()
}

var plainName = regexp.MustCompile(`^[\w-]{1,80}$`)

// anchor is the page's id in a file that holds several.
func (r route) anchor() string {
	id := r.Kind
	for _, text := range []string{r.A, r.B} {
		if plainName.MatchString(text) {
			id += "." + text
		} else if text != "" {
			id += fmt.Sprintf(".%.8x", sha256.Sum256([]byte(text)))
		}
	}
	return id
}

// site builds pages from one state of the warehouse.
type site struct {
	ctx    context.Context
	reader history.Reader
	now    time.Time
	served bool
	// err is the first failure of a query. It spares each page from checking every one.
	err error
	// series and nights keep what several pages show.
	series []series
	nights map[string]*compare.Night
}

func newSite(ctx context.Context, reader *score.Reader, now time.Time, served bool) *site {
	return &site{ctx: ctx, reader: history.Reader{Reader: reader}, now: now, served: served, nights: map[string]*compare.Night{}}
}

// rows runs a query whose parameters are $a, $b and so on.
func (s *site) rows(query string, args ...string) []row {
	if s.err != nil {
		return nil
	}
	arguments := make([]sql.NamedArg, len(args))
	for i, arg := range args {
		arguments[i] = sql.Named(string(rune('a'+i)), arg)
	}
	result, err := s.reader.Select(s.ctx, query, arguments...)
	if s.err = err; err != nil {
		return nil
	}
	rows := make([]row, len(result.Rows))
	for i, object := range result.Objects() {
		rows[i] = row{object}
	}
	return rows
}

func (s *site) build(at route) (*page, error) {
	k, err := kindOf(at)
	if err != nil {
		return nil, err
	}
	p, err := k.build(s, at)
	return p, cmp.Or(s.err, err)
}

// tabs gives the kinds in the menu.
func (s *site) tabs() []kind {
	return slices.DeleteFunc(kinds(), func(k kind) bool {
		return k.tab == "" || k.needs != "" && len(s.rows("SELECT 1 FROM "+k.needs+" LIMIT 1")) == 0
	})
}

// row is a row of a query, or a JSON object. What is null or missing reads as empty or 0.
type row struct{ value.V }

func (r row) has(name string) bool { return !r.Get(name).IsNil() }

func (r row) text(name string) string { return r.Get(name).String() }

func (r row) number(name string) float64 {
	if r.Get(name).Kind() != value.KindNumber {
		return 0
	}
	return r.Get(name).Decimal().InexactFloat64()
}

func (r row) count(name string) int { return int(r.number(name)) }

func (r row) time(name string) time.Time {
	if r.Get(name).Kind() != value.KindTime {
		return time.Time{}
	}
	return r.Get(name).Time()
}
