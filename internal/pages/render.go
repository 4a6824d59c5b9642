package pages

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"slices"
)

var (
	//go:embed page.html
	layout string
	//go:embed style.css
	style string
	//go:embed tables.js
	script string
)

// policy lets a browser run only our own style and script, and fetch nothing.
var policy = "default-src 'none'; style-src " + policyHash(style) + "; script-src " + policyHash(script) + "; img-src data:; base-uri 'none'; form-action 'self'"

func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// document is one HTML file.
type document struct {
	Title, System, Made, Policy string
	Style                       template.CSS
	Script                      template.JS
	Pages                       []shownPage
}

type shownPage struct {
	*page
	at   route
	ID   string
	Menu []menuItem
}

type menuItem struct {
	cell
	Current bool
}

// render writes pages as one document, which starts on the first.
func (s *site) render(out io.Writer, pages []shownPage) error {
	d := document{
		Title: pages[0].Title, System: s.reader.System(), Made: moment(s.now), Policy: policy,
		Style: template.CSS(style), Script: template.JS(script), Pages: pages,
	}
	tabs, present := s.tabs(), map[route]bool{}
	for i, p := range pages {
		k, _ := kindOf(p.at) // an unknown page is under no tab
		present[p.at], pages[i].ID = true, p.at.anchor()
		for _, tab := range tabs {
			pages[i].Menu = append(pages[i].Menu, menuItem{cell{Text: tab.tab, Link: route{Kind: tab.name}}, tab.name == cmp.Or(k.under, k.name)})
		}
	}
	href := func(to route) string {
		switch {
		case s.served && to.Kind != "":
			return to.url()
		case present[to]:
			return "#" + to.anchor()
		}
		return ""
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"href": href, "text": visible, "thousands": thousands,
		"rest": func(t *table) (template.JS, error) { return rest(t, href) },
	}).Parse(layout)
	if err = cmp.Or(s.err, err); err != nil {
		return err
	}
	return t.Execute(out, d)
}

// rest gives the rows after the first page as JSON for tables.js: a cell is its text, or a list of its text,
// note, tone and link. The encoder escapes every < and &, so nothing in it can end its element.
func rest(t *table, href func(route) string) (template.JS, error) {
	rows := make([][]json.RawMessage, 0, len(t.Rows))
	for _, cells := range t.Rows[len(t.First()):] {
		encoded := make([]json.RawMessage, len(cells))
		for i, c := range cells {
			parts := []string{visible(c.Text), visible(c.Note), string(c.Tone), href(c.Link)}
			for len(parts) > 1 && parts[len(parts)-1] == "" {
				parts = slices.Delete(parts, len(parts)-1, len(parts))
			}
			if len(parts) == 1 {
				encoded[i], _ = json.Marshal(parts[0]) // text always encodes
			} else {
				encoded[i], _ = json.Marshal(parts)
			}
		}
		rows = append(rows, encoded)
	}
	data, err := json.Marshal(rows)
	return template.JS(data), err
}
