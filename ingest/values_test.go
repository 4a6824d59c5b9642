package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"holdout/ingest"
	"holdout/schemas"
)

var asExport = ingest.Options{As: schemas.SourceExport, Key: []string{"id"}}

func TestCSVValues(t *testing.T) {
	for name, c := range map[string]struct{ cells, want, warning string }{
		"integers":               {"1|-2| 3 |", "1 -2 3 null", ""},
		"leading zeros":          {"00123|124", `"00123" "124"`, ""},
		"twenty digits":          {"12345678901234567890|12345678901234567891", `"12345678901234567890" "12345678901234567891"`, ""},
		"decimals":               {"0.10|7|123456789012345678.99", "0.10 7 123456789012345678.99", ""},
		"codes like exponents":   {"12E3|4E5", `"12E3" "4E5"`, ""},
		"booleans":               {"true|FALSE|?", "true false null", ""},
		"markers among numbers":  {"1|NA|-|n/a", "1 null null null", ""},
		"NA among regions":       {"EU|NA|APAC", `"EU" "NA" "APAC"`, `keeps "NA"`},
		"None among words":       {"Low|None|NULL", `"Low" "None" null`, `keeps "None"`},
		"minus among signs":      {"+|-", `"+" "-"`, `keeps "-"`},
		"a word among codes":     {"user_1|NONE", `"user_1" null`, ""},
		"bare NA among quotes":   {`"Yes"|NA`, `"Yes" null`, ""},
		"text stays as it is":    {` a |"b ""c"", d"|5" disk`, `" a " "b \"c\", d" "5\" disk"`, ""},
		"day first":              {"3/4/2016|13/4/2016 1:05", "@2016-04-03T00:00:00Z @2016-04-13T01:05:00Z", ""},
		"month first":            {"3/4/2016|4/13/2016", "@2016-03-04T00:00:00Z @2016-04-13T00:00:00Z", ""},
		"mixed orders":           {"13/4/2016|4/13/2016", `"13/4/2016" "4/13/2016"`, "mixes day-first"},
		"a date that isn't":      {"2016-01-02|soon", `"2016-01-02" "soon"`, `"soon" (line 3) is not a date`},
		"numbers with separator": {`"1,200.50"|7`, `1200.50 7`, ""},
		"percentages":            {`12%|7`, `"12%" "7"`, "written like 1234.5"},
	} {
		t.Run(name, func(t *testing.T) {
			s, text := newSystem(t), "id,x\n"
			for i, cell := range strings.Split(c.cells, "|") {
				text += fmt.Sprintf("%d,%s\n", i, cell)
			}
			warnings := strings.Join(s.ingest(asExport, s.file("a.csv", text)).Warnings, "\n")
			equal(t, "x", s.column("x"), c.want)
			if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("warnings %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestMarkerProvenByOneColumnIsNullInAnotherUnlessItFitsThere(t *testing.T) {
	s := newSystem(t)
	s.ingest(guess, s.file("a.csv", "id,n,owner,region\n1,NA,NA,NA\n2,5,ann lee,EU\n"))
	equal(t, "owner and region", s.column("owner")+" "+s.column("region"), `null "ann lee" "NA" "EU"`)
}

func TestNullAndTextFlags(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Nulls: []string{"none yet"}, Text: []string{"v"}}, s.file("a.csv", "id,x,v\n1,NULL,1.10\n2,none yet,2\n"))
	equal(t, "x and v", s.column("x")+" "+s.column("v"), `"NULL" null "1.10" "2"`)
}

func TestDialects(t *testing.T) {
	for name, text := range map[string]string{
		"byte-order mark, CRLF": "\ufeffid,x\r\n1,a\r\n2,\"b,c\"\r\n",
		"semicolons":            "id;x\n1;a\n2;b,c",
		"tabs":                  "id\tx\n1\ta\n2\tb,c\n",
		"pipes":                 "id|x\n1|a\n2|b,c\n",
		"blank rows":            "\n,\nid,x\n1,a\n\n,\n2,\"b,c\"\n\n",
		"padded":                "id, x\n1, a\n2, \"b,c\"\n",
	} {
		s := newSystem(t)
		s.ingest(guess, s.file("a.txt", text))
		equal(t, name, s.column("id")+" "+s.column("x"), `1 2 "a" "b,c"`)
	}
}

func TestRepeatedAndEmptyNames(t *testing.T) {
	s := newSystem(t)
	s.ingest(guess, s.file("a.csv", "id,x,X,,x_2, x\n1,2,3,4,5,6\n"))
	equal(t, "the record", s.events()[0].Fields.String(), `{"id":1,"x":2,"X_3":3,"column_4":4,"x_2":5,"x_4":6}`)
}

func TestAmbiguousDates(t *testing.T) {
	s := newSystem(t)
	path := s.file("a.csv", "id,updated\n1,4/4/2016\n1,03/04/2016\n")
	s.refuses(`a.csv:3: the date "03/04/2016" in column "updated" is ambiguous`, guess, path)
	s.refuses("--day-first or --month-first", guess, path)
	s.ingest(ingest.Options{DayFirst: new(true)}, path)
	s.ingest(guess, s.file("b.csv", "id,updated\n1,05/06/2016\n"))
	equal(t, "a later file follows the earlier", s.column("updated"), "@2016-04-03T00:00:00Z @2016-04-04T00:00:00Z @2016-06-05T00:00:00Z")

	s = newSystem(t)
	s.ingest(guess, s.file("a.csv", "id,updated,due\n1,3/4/2016,25/4/2016\n"))
	equal(t, "another column settles it", s.column("updated"), "@2016-04-03T00:00:00Z")

	s = newSystem(t)
	history := ingest.Options{Time: "updated"}
	settled := s.file("b.csv", "id,updated\n1,25/4/2016\n")
	s.refuses(`"25/4/2016" in the time column "updated" is not a month-first date`, ingest.Options{Time: "updated", DayFirst: new(false)}, settled)
	s.ingest(history, s.file("a.csv", "id,updated\n1,3/4/2016\n"), settled)
	equal(t, "another file settles it", s.column("updated"), "@2016-04-03T00:00:00Z @2016-04-25T00:00:00Z")
}

func TestZone(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Zone: "Europe/Rome"}, s.file("a.csv", "id,updated\n1,2016-01-10 12:00\n1,2016-07-10 12:00\n1,2016-08-10T12:00:00Z\n"))
	s.ingest(guess, s.file("b.csv", "id,updated\n1,2016-09-10 12:00\n"))
	equal(t, "updated", s.column("updated"), "@2016-01-10T11:00:00Z @2016-07-10T10:00:00Z @2016-08-10T12:00:00Z @2016-09-10T10:00:00Z")
}

func TestJSONValuesStayAsTheyAre(t *testing.T) {
	s := newSystem(t)
	record := `{"id":1,"at":"2016-02-29T01:00:00+01:00","day":"2016-02-29","n":1.10,"big":12345678901234567890,"e":"","na":"NA","z":null,"s":"7","o":{"d":"29/2/2016","l":[1,null]}}`
	s.ingest(guess, s.file("a.jsonl", record+"\n"+`{"id":2}`))
	equal(t, "the record", s.events()[0].Fields.String(), record)
	equal(t, "null and absent", s.column("z"), "null _")
	equal(t, "ISO times", s.column("day"), `"2016-02-29" _`)
}

func TestJSONDatesThatNeedReading(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Zone: "Asia/Tokyo", Time: "t"}, s.file("a.jsonl", `{"id":1,"t":1456751100,"a":"29/2/2016 09:00","b":"2016-02-29T09:00:00","c":"2016-02-29T09:00:00Z"}`))
	equal(t, "t a b c", s.column("t")+s.column("a")+s.column("b")+s.column("c"), `@2016-02-29T13:05:00Z@2016-02-29T00:00:00Z@2016-02-29T00:00:00Z"2016-02-29T09:00:00Z"`)
}

// long makes a file that is larger than the survey reads, with a row in quotes over two lines in it.
func long(header string, row func(i int) string, last string) string {
	var text strings.Builder
	text.WriteString(header + ",pad\n")
	for i := range 5000 {
		text.WriteString(row(i) + ",\"" + strings.Repeat("x ", 250) + "\n" + strings.Repeat("y ", 250) + "\"\n")
	}
	return text.String() + last + ",z\n"
}

func TestALateRowDecidesForTheWholeFile(t *testing.T) {
	s := newSystem(t)
	report := s.ingest(guess, s.file("a.csv", long("id,code,late,day", func(i int) string { return fmt.Sprintf("%d,7,,3/4/2016", i) }, "5000,007,5,13/4/2016")))
	events := s.events()
	equal(t, "added", report.Added, 5001)
	equal(t, "the first code", events[0].Fields.Get("code").Kind().String(), "text")
	equal(t, "the first day", events[0].Fields.Get("day").String(), "2016-04-03T00:00:00Z")
	equal(t, "the late value", events[5000].Fields.Get("late").Kind().String(), "number")
	equal(t, "the last line", events[5000].Line, 10_002)
}

func TestALateRowRefutesAGuessedKey(t *testing.T) {
	s := newSystem(t)
	report := s.ingest(guess, s.file("a.csv", long("code,mail", func(i int) string { return fmt.Sprintf("c%d,m%d", i, i) }, "c1,other")))
	equal(t, "the key", fmt.Sprint(report.Key, report.Added), "[mail] 5001")

	report = s.ingest(guess, s.file("b.csv", long("id,updated", func(i int) string { return fmt.Sprintf("%d,2016-01-01", i) }, "1,2016-01-02")))
	equal(t, "the kind", fmt.Sprintf("%s %s %d", report.As, report.Key, report.Added), "history [id] 5001")
}
