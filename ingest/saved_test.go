package ingest_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"holdout/ingest"
)

const cleanHistory = `number,updated at,owner,amount,code,open
T1,2016-02-29 01:16:00,Zoë,1200.50,00123,true
T1,2016-03-01 13:05:00,"Köln, Büro",7.25,00123,false
T2,2016-03-14 09:00:00,,-15.00,12345678901234567890,true
`

func encoded(to encoding.Encoding, text string) string {
	out, _ := to.NewEncoder().String(text)
	return out
}

func zipped(namesAndTexts ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.Create(namesAndTexts[i])
		_, _ = member.Write([]byte(namesAndTexts[i+1]))
	}
	_ = w.Close()
	return out.String()
}

func squeezed(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

// records spells each event's time and fields, without their names.
func (s *system) records() string {
	var out strings.Builder
	for _, event := range s.events() {
		fmt.Fprintln(&out, event.Time, event.Fields.Items())
	}
	return out.String()
}

func savedForms() map[string]string {
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanHistory) }
	german := changed("Köln, ", "Köln, ", ",", ";", "1200.50", "1.200,50", "7.25", "7,25", "15.00", "15,00", "2016-02-29", "29.02.2016", "2016-03-01", "01.03.2016", "2016-03-14", "14.03.2016")
	return map[string]string{
		"UTF-16":                   encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), changed("Köln, ", "Köln, ", ",", "\t", "\n", "\r\n")),
		"UTF-16 with no mark":      encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), cleanHistory),
		"Windows-1252":             encoded(charmap.Windows1252, cleanHistory),
		"carriage returns":         changed("\n", "\r"),
		"decimal commas":           german,
		"Excel's separator hint":   "\ufeffsep=;\r\n" + german,
		"titles":                   "Open tickets\nExported:,2016-04-01\n\n" + cleanHistory,
		"a padded title":           "Open tickets,,,,,\n,,,,,\n" + cleanHistory + ",,,,,\n",
		"a remark":                 "# from the desk, by hand\n" + cleanHistory,
		"empty columns around":     "," + strings.TrimSuffix(changed("\n", ",,\n,"), ","),
		"a last delimiter in rows": changed("true\n", "true,\n", "false\n", "false,\n"),
		"other letter case":        changed("number,updated at,owner", " NUMBER ,Updated_At,Owner", "true", "TRUE"),
		"American":                 changed("2016-02-29 01:16:00", "2/29/2016 1:16 AM", "2016-03-01 13:05:00", "3/1/2016 1:05 PM", "2016-03-14 09:00:00", "3/14/2016 9:00 AM", "1200.50", `"$1,200.50"`, "7.25", "$7.25", "-15.00", "($15.00)"),
		"another zone":             changed("01:16:00", "02:16:00+01:00", "13:05:00", "13:05:00Z"),
		"ids kept from Excel":      changed("00123", `"=""00123"""`),
		"a row of totals":          cleanHistory + "Total,,,1192.75,,\n",
		"a null marker":            changed(",,", ",NULL,"),
		"a space after a key":      changed("T2,", "T2 ,"),
		"zstd":                     squeezed(cleanHistory),
		"zip":                      zipped("README.md", "# About", "__MACOSX/._t.csv", "\x00", "export/t.csv.gz", packed(cleanHistory)),
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	clean := newSystem(t)
	clean.ingest(guess, clean.file("t.csv", cleanHistory))
	for name, text := range savedForms() {
		s := newSystem(t)
		if _, err := s.try(guess, s.file("t.csv", text)); err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		equal(t, name, s.records(), clean.records())
		again := clean.ingest(guess, clean.file("saved again.csv", text))
		equal(t, name+" after the clean file", fmt.Sprint(again.Entity, again.Added, again.Duplicates), "t0 3")
	}
}

func TestTheSameRowsAsJSONAddNothing(t *testing.T) {
	s := newSystem(t)
	s.ingest(guess, s.file("t.csv", cleanHistory))
	typed := `{"number":"T1","updated at":"2016-02-29T01:16:00Z","owner":"Zoë","amount":1200.5,"code":"00123","open":true}`
	texts := `{"number":"T2","updated at":"14/3/2016 09:00","owner":"","amount":"-15.00","code":"12345678901234567890","open":"true"}`
	equal(t, "added", s.ingest(guess, s.file("t.jsonl", typed+"\n"+texts)).Added, 0)
	s.ingest(guess, s.file("t.json", strings.Replace(texts, "14/3", "15/3", 1)))
	equal(t, "JSON strings follow the CSV", s.events()[3].Fields.String(), strings.Replace(s.events()[2].Fields.String(), "03-14", "03-15", 1))
}

func TestALaterFileKeepsTheEntitysNames(t *testing.T) {
	s := newSystem(t)
	s.ingest(guess, s.file("t.csv", cleanHistory))
	report := s.ingest(guess, s.file("t.csv", "Number,UPDATED_AT,Owner,Amount,Code,Open,Team\nT3,2016-04-01,Al,unknown,7,true,A\n"))
	equal(t, "the record", s.events()[3].Fields.String(), `{"number":"T3","updated at":"2016-04-01T00:00:00Z","owner":"Al","amount":"unknown","code":"7","open":true,"Team":"A"}`)
	equal(t, "warnings", strings.Join(report.Warnings, "\n"), `column "Team" is new since t.csv
column "amount" was of type decimal, and is text from now on because of "unknown" (line 2)`)
}

func TestNumbers(t *testing.T) {
	t.Parallel()
	comma, point := ingest.Options{DecimalComma: new(true)}, ingest.Options{DecimalComma: new(false)}
	for _, c := range []struct {
		text          string
		options       ingest.Options
		want, warning string
	}{
		{"id;x\n1;1.200\n2;7\n", comma, "1200 7", ""},
		{"id;x\n1;1.200\n2;7\n", point, "1.200 7", ""},
		{"id;x\n1;1.200\n2;0,5\n", guess, "1200 0.5", ""},
		{"id;x;y\n1;1.200;0,5\n", guess, "1200", ""},
		{"id;x;y\n1;1.200;0.5\n", guess, "1.200", ""},
		{"id;x\n1;123 456 789 012 345 678,99\n2;12,50-\n", guess, "123456789012345678.99 -12.50", ""},
		{"id;x\n1;1'200.50\n2;\u22123\n", guess, "1200.50 -3", ""},
		{"id;x\n1;12,50 €\n", guess, "12.50", "without the sign €"},
		{"id;x\n1;12,50 €\n2;$3\n", guess, `"12,50 €" "$3"`, "several currencies"},
		{"id;x\n1;0,5\n2;0.5\n", guess, `"0,5" "0.5"`, "mixes decimal points"},
		{"id;x\n1;555 123 456\n", guess, `"555 123 456"`, "telephone"},
		{"id,x\n1,4.0\n2,\n", guess, "4 null", ""},
		{"id,x\n1,4.0\n2,4.5\n", guess, "4.0 4.5", ""},
		{"id,x\n1,１２００．５０\n", guess, "1200.50", ""},
		{"id,x\n1,2.17008E+13\n2,A7\n", guess, `"2.17008E+13" "A7"`, "rounded a long id"},
		{"id,x,due date\n1,45306,45306\n", guess, "45306", `"due date" is read as numbers, which may be a spreadsheet's dates`},
		{"id,x\n1,5\n2,6\n3,7\n4,#DIV/0!\n", guess, `"5" "6" "7" "#DIV/0!"`, "not like its other values"},
		{"id;x\n1;+3912345\n", guess, `"+3912345"`, ""},
		{"id,x\n1,\"12,34,567.5\"\n", guess, "1234567.5", ""},
		{"id,x\n1,\"1,200\"\n", guess, "1200", "give --decimal-comma"},
		{"id,x\n1,\"3,7\"\n", guess, `"3,7"`, "may part lists"},
		{"id,x\n1,\"3,7\"\n", comma, "3.7", ""},
		{"id,x\n1,192.168.100.200\n", guess, `"192.168.100.200"`, "stays text"},
	} {
		s := newSystem(t)
		warnings := strings.Join(s.ingest(c.options, s.file("a.csv", c.text)).Warnings, "\n")
		if equal(t, c.text, s.column("x"), c.want); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%q: warnings %q, want %q", c.text, warnings, c.warning)
		}
	}
	s := newSystem(t)
	s.refuses(`a.csv:3: the number "1.200" in column "x" is ambiguous`, guess, s.file("a.csv", "id;x\n1;7\n2;1.200\n"))
	s.refuses("a.csv:3: the last row looks like a total", guess, s.file("a.csv", "vendor,x\nA,5\nTotal,5\n"))
	s.refuses("--decimal-point or --decimal-comma", guess, s.file("a.csv", "id\tx\n1\t1,200\n"))
	s.ingest(guess, s.file("a.csv", "id;x\n1;0,5\n"))
	s.ingest(guess, s.file("a.csv", "id;x\n2;1.200\n"))
	equal(t, "a later file follows the earlier", s.column("x"), "0.5 1200")
}

func TestTheRepeatedHourKeepsItsOrder(t *testing.T) {
	t.Parallel()
	rows := []string{"1,2016-10-30 01:50,a", "1,2016-10-30 02:40,b", "1,2016-10-30 02:10,c", "1,2016-10-30 02:45,d", "1,2016-10-30 03:05,e", "1,2016-10-30 04:00,f"}
	const want = "@2016-10-29T23:50:00Z @2016-10-30T00:40:00Z @2016-10-30T01:10:00Z @2016-10-30T01:45:00Z @2016-10-30T02:05:00Z @2016-10-30T03:00:00Z"
	oldestFirst, newestFirst := "id,updated,step\n", ""
	for _, row := range rows {
		oldestFirst, newestFirst = oldestFirst+row+"\n", row+"\n"+newestFirst
	}
	for _, text := range []string{oldestFirst, "id,updated,step\n" + newestFirst} {
		s := newSystem(t)
		s.ingest(ingest.Options{Zone: "Europe/Rome"}, s.file("a.csv", text))
		equal(t, "steps", s.column("step")+s.column("updated"), `"a" "b" "c" "d" "e" "f"`+want)
	}
	s := newSystem(t)
	equal(t, "with no zone", strings.Join(s.ingest(guess, s.file("a.csv", oldestFirst)).Warnings, ""),
		"a record's time goes back at line 4, as when daylight saving ends; if the times are local, give --zone to keep their order")

	// In a file sorted by time, the rows of other records show when the clocks went back.
	s, text, zone := newSystem(t), "id,updated\n", time.FixedZone("", -4*3600)
	start := time.Date(2016, 11, 6, 2, 0, 0, 0, time.UTC)
	for i := range 24 {
		at := start.Add(time.Duration(i) * 20 * time.Minute)
		if at.Hour() >= 6 {
			zone = time.FixedZone("", -5*3600)
		}
		text += fmt.Sprintf("%d,%s\n", i, at.In(zone).Format(time.DateTime))
	}
	s.ingest(ingest.Options{Zone: "America/New_York", Time: "updated"}, s.file("a.csv", text))
	for i, event := range s.events() {
		equal(t, "time of "+event.Key.String(), event.Time, start.Add(time.Duration(i)*20*time.Minute).UnixMicro())
	}
}

func TestEncodings(t *testing.T) {
	t.Parallel()
	s := newSystem(t)
	s.ingest(ingest.Options{Encoding: "windows-1251"}, s.file("a.csv", encoded(charmap.Windows1251, "id,x\n1,Москва\n")))
	equal(t, "a given encoding", s.column("x"), `"Москва"`)
	s.refuses(`--encoding "ebcdic" is unknown`, ingest.Options{Encoding: "ebcdic"}, s.file("b.csv", "id\n1\n"))

	s = newSystem(t)
	report := s.ingest(guess, s.file("a.csv", "id,x\n1,"+strings.Repeat("y", 600<<10)+"\n2,5 \x80\xe9\n"))
	equal(t, "the first accent comes late", s.events()[1].Fields.Get("x").String()+report.Warnings[0][:21], "5 €éthe text is not UTF-8")
}

func TestHeaderLine(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{HeaderLine: 2}, s.file("a.csv", "who,budget,budget\nid,2023,2024\n1,5,6\n"))
	equal(t, "the record", s.events()[0].Fields.String(), `{"id":1,"2023":5,"2024":6}`)
	s.refuses("--header-line names a line that is blank", ingest.Options{HeaderLine: 9}, s.file("b.csv", "id\n1\n"))
}

func TestFoldersArchivesAndPipes(t *testing.T) {
	t.Parallel()
	s := newSystem(t)
	for name, text := range map[string]string{
		"users.csv": "id\n1\n", "orders/part-0001.jsonl": `{"id":1}`, "orders/part-0002.jsonl": `{"id":2}`, "orders/_SUCCESS": "", ".git/config": "[core]",
		"notes.pdf": "%PDF-", "more.zip": packed(zipped("inner.zip", zipped("teams.csv", "id\n1\n"))),
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, "export", name)), 0o700))
		s.file(filepath.Join("export", name), text)
	}
	reports, err := s.try(ingest.Options{Stdin: strings.NewReader(squeezed("id\n7\n"))}, filepath.Join(s.dir, "export"), "-")
	must(t, err)
	var got []string
	for _, r := range reports {
		got = append(got, fmt.Sprint(strings.TrimPrefix(r.File, s.dir), " ", r.Entity, r.Added))
	}
	equal(t, "files", strings.Join(got, "\n"), `/export/more.zip/inner.zip/teams.csv teams1
/export/orders/part-0001.jsonl orders1
/export/orders/part-0002.jsonl orders1
/export/users.csv users1
stdin records1`)
	equal(t, "what is left out is named", strings.Contains(reports[0].Warnings[0], "notes.pdf"), true)

	deep := zipped("a.csv", "id\n1\n")
	for range 3 {
		deep = zipped("a.zip", deep)
	}
	s.refuses("nest more than 3 deep", guess, s.file("deep.zip", deep))
	s.refuses("damaged or truncated", guess, s.file("cut.zip", deep[:60]))
	s.refuses("zstd file is truncated", guess, s.file("cut.zst", squeezed(cleanHistory)[:60]))
	s.refuses("office document other than xlsx", guess, s.file("a.ods", zipped("mimetype", "application/vnd.oasis")))
}

func TestFullAndPartialExports(t *testing.T) {
	s := newSystem(t)
	at := new(time.Unix(1e9, 0))
	path := s.file("users.csv", "id,name\n1,a\n2,b\n")
	equal(t, "the default is partial", s.ingest(ingest.Options{At: at}, path).Full, false)
	equal(t, "a full one holds all its records itself", s.ingest(ingest.Options{At: at, Full: true}, path).Added, 2)
	equal(t, "and is known again", s.ingest(ingest.Options{At: at, Full: true}, path).Added, 0)
	s.refuses("needs the time of the export", ingest.Options{Full: true}, path)
	s.refuses("would count as deleted", ingest.Options{At: at, Full: true, Rejects: filepath.Join(s.dir, "rejects")}, s.file("users.csv", "id,name\n1,a\n2\n"))
	s.refuses("has no rows", ingest.Options{At: at, Full: true}, s.file("users.csv", "id,name\n"))
}
