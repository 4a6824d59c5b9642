package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// edit changes a page of Markdown, or says what the page lacks.
type edit func(page string) (string, error)

// block replaces what stands between two marks.
func block(name string, lines ...string) edit {
	start, end := "<!-- "+name+": written by scripts/figures.sh -->\n", "<!-- end of "+name+" -->\n"
	return func(page string) (string, error) {
		before, rest, _ := strings.Cut(page, start)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return "", fmt.Errorf("these lines are missing:\n%s%s", start, end)
		}
		return before + start + strings.Join(lines, "\n") + "\n" + end + after, nil
	}
}

// row replaces the cells that follow the first in the one row of a table that starts so. Further cells stay, and so
// does a remark such as " ([file](...))" at the end of a cell.
func row(first string, cells ...string) edit {
	return func(page string) (string, error) {
		lines := strings.Split(page, "\n")
		starts := func(line string) bool { return strings.HasPrefix(line, "| "+first+" |") }
		at := slices.IndexFunc(lines, starts)
		if at < 0 || slices.ContainsFunc(lines[at+1:], starts) {
			return "", fmt.Errorf("exactly one row must start with the cell %q", first)
		}
		old := strings.Split(lines[at], "|")
		if len(old) < len(cells)+3 {
			return "", fmt.Errorf("the row %q has too few cells", first)
		}
		for i, cell := range cells {
			if link := strings.Index(old[i+2], " (["); link >= 0 {
				cell += strings.TrimRight(old[i+2][link:], " ")
			}
			old[i+2] = " " + cell + " "
		}
		lines[at] = strings.Join(old, "|")
		return strings.Join(lines, "\n"), nil
	}
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func tableHead(names ...string) string {
	return tableRow(names...) + "\n" + tableRow(slices.Repeat([]string{"---"}, len(names))...)
}

// count groups thousands.
func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

// percent rounds down, so that only all of something is 100%.
func percent(part, whole, places int) string {
	if part == whole {
		return "100%"
	}
	unit := 1
	for range places {
		unit *= 10
	}
	n := part * 100 * unit / whole
	return fmt.Sprintf("%d.%0*d%%", n/unit, places, n%unit)
}
