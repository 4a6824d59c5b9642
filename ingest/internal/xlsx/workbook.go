// Package xlsx reads the sheets of an Excel workbook as text that spells each cell exactly. (excelize's
// streaming reader ends without an error at damaged XML, and gives dates as they are displayed, often without
// their seconds, or as bare numbers.)
package xlsx

import (
	"archive/zip"
	"errors"
	"fmt"
	"iter"
	"path"
	"strconv"
	"strings"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
)

// MaxStrings is the most that a workbook's shared texts, which are held in memory, may unpack to.
const MaxStrings = 1 << 30

type workbook struct {
	sheets   []sheet
	texts    []string
	formats  []numberFormat // by style
	from1904 bool
}

type sheet struct {
	name, part string
	hidden     bool
}

// Tables gives a table for each sheet that has cells and is wanted. Unless some are named, hidden ones aren't.
func Tables(file *input.File, headerLine int, named func(string) bool) (tables []*rows.Table, err error) {
	w := &workbook{}
	if err := w.load(file); err != nil {
		return nil, file.Malformed(0, "workbook", err)
	}
	var notes []string
	for _, s := range w.sheets {
		switch {
		case named != nil && !named(s.name):
			tables = append(tables, &rows.Table{Name: s.name})
		case named == nil && s.hidden:
			notes = append(notes, fmt.Sprintf("the hidden sheet %q is left out; to read it, name it with --table", s.name))
		default:
			t, err := w.table(file, s, headerLine)
			if err != nil {
				return nil, err
			}
			if t != nil {
				tables = append(tables, t)
			}
		}
	}
	if len(tables) == 1 && named == nil { // whose name is most likely the one that it was born with
		tables[0].Name = ""
	}
	if len(tables) > 0 {
		tables[0].Notes = append(tables[0].Notes, notes...)
	}
	return tables, nil
}

// part calls visit for each child of the root of an XML file in the workbook.
func part(file *input.File, name string, limit uint64, visit func(*input.XML, input.Element) error) error {
	content, err := file.Random()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, member := range archive.File {
		if !strings.EqualFold(member.Name, name) {
			continue
		}
		if member.UncompressedSize64 > limit { // which archive/zip holds it to
			return file.Fault(0, fmt.Sprintf("the workbook's %s unpacks to more than %d GiB", name, limit>>30), "save it as CSV")
		}
		text, err := member.Open()
		if err != nil {
			return err
		}
		defer text.Close()
		x := input.NewXML(text)
		return x.Children(func(input.Element) error { return x.Children(func(e input.Element) error { return visit(x, e) }) })
	}
	return fmt.Errorf("it has no %s", name)
}

func (w *workbook) load(file *input.File) error {
	targets, kinds := map[string]string{}, map[string]string{}
	err := part(file, "xl/_rels/workbook.xml.rels", MaxStrings, func(_ *input.XML, e input.Element) error {
		target, absolute := strings.CutPrefix(e.Get("Target"), "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		if kind := path.Base(e.Get("Type")); kind == "worksheet" {
			targets[e.Get("Id")] = target
		} else {
			kinds[kind] = target
		}
		return nil
	})
	if err == nil {
		err = part(file, "xl/workbook.xml", MaxStrings, func(x *input.XML, e input.Element) error { return w.readBook(x, e, targets) })
	}
	if name := kinds["sharedStrings"]; err == nil && name != "" {
		err = part(file, name, MaxStrings, w.readText)
	}
	if name := kinds["styles"]; err == nil && name != "" {
		codes := map[int]string{}
		err = part(file, name, MaxStrings, func(x *input.XML, e input.Element) error { return w.readStyles(x, e, codes) })
	}
	return err
}

func (w *workbook) readBook(x *input.XML, e input.Element, targets map[string]string) error {
	if e.Name.Local == "workbookPr" {
		w.from1904, _ = strconv.ParseBool(e.Get("date1904"))
	}
	if e.Name.Local != "sheets" {
		return nil
	}
	return x.Children(func(s input.Element) error {
		if target := targets[s.Get("id")]; target != "" { // and so not a chart
			w.sheets = append(w.sheets, sheet{s.Get("name"), target, s.Get("state") != "" && s.Get("state") != "visible"})
		}
		return nil
	})
}

func (w *workbook) readText(x *input.XML, e input.Element) error {
	if e.Name.Local != "si" {
		return nil
	}
	text, err := richText(x)
	w.texts = append(w.texts, text)
	return err
}

// richText joins the runs of a text, and leaves out its phonetic guides.
func richText(x *input.XML) (string, error) {
	var whole strings.Builder
	var visit func(input.Element) error
	visit = func(e input.Element) error {
		switch e.Name.Local {
		case "r":
			return x.Children(visit)
		case "t":
			text, err := x.Text()
			whole.WriteString(text)
			return err
		}
		return nil
	}
	err := x.Children(visit)
	return unescape(whole.String()), err
}

func (w *workbook) readStyles(x *input.XML, list input.Element, codes map[int]string) error {
	return x.Children(func(e input.Element) error {
		switch id, _ := strconv.Atoi(e.Get("numFmtId")); list.Name.Local {
		case "numFmts":
			codes[id] = e.Get("formatCode")
		case "cellXfs":
			w.formats = append(w.formats, formatOf(id, codes[id]))
		}
		return nil
	})
}

func (w *workbook) table(file *input.File, s sheet, headerLine int) (*rows.Table, error) {
	var top []rows.Row
	for row, err := range w.rows(file, s) {
		if err != nil {
			return nil, err
		}
		if top = append(top, row); len(top) == rows.TopRows {
			break
		}
	}
	width := 0
	for _, row := range top {
		width = max(width, len(row.Cells))
	}
	for i := range top {
		pad(&top[i], width)
	}
	header, _, bad := rows.FindHeader(top, headerLine)
	switch {
	case bad != nil && len(w.sheets) > 1:
		return nil, file.Fault(bad.Line, fmt.Sprintf("in the sheet %q, %s", s.name, bad.Cause), strings.TrimPrefix(bad.Advice+"; or pick other sheets with --table", "; or "))
	case bad != nil:
		return nil, file.Fault(bad.Line, bad.Cause, bad.Advice)
	case header == nil:
		return nil, nil //nolint:nilnil // an empty sheet is no table
	}
	return &rows.Table{Format: "xlsx", Name: s.name, Notes: header.Notes, Chunks: func(file *input.File) iter.Seq2[rows.Chunk, error] {
		return rows.Gather(markLast(w.rows(file, s)), func(row sheetRow) int { return rows.Size(row.Row) }, func(row sheetRow, batch *rows.Batch) {
			switch pad(&row.Row, width); {
			case row.Line <= header.Line, row.last && rows.TakeTotal(row.Row, batch):
			case header.Fit(&row.Row):
				batch.Rows = append(batch.Rows, row.Row)
			default:
				batch.Bad = append(batch.Bad, input.Bad{Line: row.Line, Cause: "the row has a value to the right of all column names", Advice: "name that column, or clear the cell"})
			}
		})
	}}, nil
}

type sheetRow struct {
	rows.Row
	last bool
}

func markLast(all iter.Seq2[rows.Row, error]) iter.Seq2[sheetRow, error] {
	return func(yield func(sheetRow, error) bool) {
		var held rows.Row
		for row, err := range all {
			if (held.Line > 0 || err != nil) && !yield(sheetRow{Row: held}, err) || err != nil {
				return
			}
			held = row
		}
		if held.Line > 0 {
			yield(sheetRow{held, true}, nil)
		}
	}
}
