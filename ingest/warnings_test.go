package ingest_test

import (
	"strings"
	"testing"

	"holdout/ingest"
)

// warns ingests the files one by one, and demands the text among the last one's warnings, or none if it is empty.
func warns(t *testing.T, want string, options ingest.Options, files ...string) {
	t.Helper()
	s, warnings := newSystem(t), ""
	for _, text := range files {
		warnings = strings.Join(s.ingest(options, s.file("a", text)).Warnings, "\n")
	}
	if !strings.Contains(warnings, want) || want == "" && warnings != "" {
		t.Errorf("%+q: warnings %q, want %q", files, warnings, want)
	}
}

func TestDayNumbersGetAWarning(t *testing.T) {
	const days = "may be a spreadsheet's dates"
	for text, want := range map[string]string{
		"id,Lieferung\n1,45306\n2,\n3,45400.5\n": days,
		"id,birthday\n1,25306\n":                 days,
		"id,x\n1,2024-01-15\n2,25306\n":          days,
		"id,x\n1,45306\n2,61000\n":               "",
		"id,x\n1,45306\n2,7\n":                   "",
		"id,amount,owner_id\n1,45306,45306\n":    "",
		"ticket,x\n45306,a\n45307,a\n":           "",
	} {
		warns(t, want, guess, text)
	}
	warns(t, days, guess, "id,x\n1,1970-01-15\n", "id,x\n2,25306\n")
}

func TestKeysThatLookTheSameGetAWarning(t *testing.T) {
	keyed := ingest.Options{Key: []string{"id"}}
	for text, want := range map[string]string{
		"id,x\nJos\u00e9,1\nJose\u0301,2\n":          `the key "Jose\u0301" (line 3) with a letter that is not in`,
		"id,x\nAnn Lee,1\nAnn\u00a0Lee,2\n":          "an unusual space",
		"id,x\nAnn Lee,1\nBob Lee,2\nAnn  Lee,3\n":   "(line 4) with two spaces",
		"id,x\n7,1\n7\u200b,2\n":                     "an invisible character",
		`{"id":"A1"}` + "\n" + `{"id":"A1 "}` + "\n": "a space at its start or end",
		"id,x\n A1 ,e\u0301\nJos\u00e9 Lee,b\n":      "",
		"id,x\n\u5c71\u7530\u3000\u592a,1\n":         "",
	} {
		warns(t, want, keyed, text)
	}
}

func TestASheetsThousandsPointGetsAWarning(t *testing.T) {
	sheet := func(rows ...string) string {
		const start, end = `<c t="inlineStr"><is><t>`, `</t></is></c>`
		text := "<worksheet><sheetData>"
		for _, row := range rows {
			text += "<row>" + start + strings.ReplaceAll(row, ";", end+start) + end + "</row>"
		}
		return withSheet(text + "</sheetData></worksheet>")
	}
	warns(t, `"visits" has "1.400" (line 3), which is read with a decimal point`, guess, sheet("id;balance;visits", "1;1.200,50;3", "2;15,25;1.400"))
	warns(t, "", guess, sheet("id;balance;visits", "1;1.200,50;0.5", "2;15,25;1.400"))
	warns(t, "", guess, sheet("id;visits", "1;3", "2;1.400"))
}
