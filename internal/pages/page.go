// Package pages shows the warehouse to people, as one HTML file or over HTTP.
//
// A page is plain data, which one template turns into HTML. So no page can put a user's text into markup.
package pages

import "slices"

// page is what a route shows.
type page struct {
	// Above is a short line over the title, and Lead a sentence under it.
	Above, Title, Lead string
	Sections           []section
}

// section shows those of its parts that are set, in this order.
type section struct {
	// Name, if set, lets tests and scripts find the section, as data-name.
	Name        string
	Title, Note string
	Notices     []notice
	Figures     []figure
	Chart       *chart
	Quote       string
	Picker      *picker
	Table       *table
	// Cards are laid out in a grid. Beside are two sections side by side, where there is room.
	Cards, Beside []section
	// Folded shows only the title until it is clicked.
	Folded bool
	// More is a link at the end.
	More cell
}

// tone colours a thing by what it means. Words always say the same.
type tone string

const (
	neutral tone = ""
	good    tone = "good"
	warn    tone = "warn"
	bad     tone = "bad"
	quiet   tone = "quiet"
)

type notice struct {
	Tone        tone
	Title, Text string
	More        cell
}

// figure is a large number with its label.
type figure struct {
	Label, Value, Note string
	Tone               tone
}

// picker is a form for choosing two things to show side by side. It works only when served.
type picker struct {
	Kind    string
	Options []option
	A, B    string
}

type option struct{ Value, Label string }

type table struct {
	Columns []column
	Rows    [][]cell
	// Empty is said in place of a table without rows.
	Empty string
	// Short shows fewer rows at a time, so that what follows the table is not lost from sight.
	Short bool
}

type column struct {
	Name string
	Kind columnKind
}

type columnKind string

const (
	textColumn   columnKind = ""
	numberColumn columnKind = "number"
	// A badge column shows its text as a coloured label, and a long table can be filtered by the first one.
	badgeColumn columnKind = "badge"
	// A name column is kept on one line if it fits.
	nameColumn columnKind = "name"
)

// cell is text with an optional smaller line under it.
type cell struct {
	Text, Note string
	Tone       tone
	Link       route
}

// How many of a table's rows are shown at a time.
const pageRows, shortPageRows = 50, 15

// First gives the rows that are shown without a script.
func (t *table) First() [][]cell {
	if t.Short {
		return t.Rows[:min(len(t.Rows), shortPageRows)]
	}
	return t.Rows[:min(len(t.Rows), pageRows)]
}

// Long reports whether the table needs paging.
func (t *table) Long() bool { return len(t.Rows) > len(t.First()) }

// walk visits a page's sections, in the order shown.
func walk(sections []section, visit func(*section)) {
	for i := range sections {
		visit(&sections[i])
		walk(sections[i].Cards, visit)
		walk(sections[i].Beside, visit)
	}
}

// links gives the routes that a page leads to, in order, and counts its rows.
func (p *page) links() (routes []route, rows int) {
	seen := map[route]bool{{}: true}
	add := func(cells ...cell) {
		for _, c := range cells {
			if !seen[c.Link] {
				seen[c.Link], routes = true, append(routes, c.Link)
			}
		}
	}
	walk(p.Sections, func(s *section) {
		for _, n := range s.Notices {
			add(n.More)
		}
		if s.Table != nil {
			rows += len(s.Table.Rows)
			add(slices.Concat(s.Table.Rows...)...)
		}
		add(s.More)
	})
	return routes, rows
}
