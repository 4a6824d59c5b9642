package ingest_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/xuri/excelize/v2"

	"holdout/ingest"
	"holdout/schemas"
)

// story spells each event in the order of time: its entity, what it does, and its fields.
func (s *system) story() string {
	var out []string
	for _, e := range s.events() {
		op := [...]string{"whole", "partial", "delete"}[e.Op]
		if e.Source.Starts {
			op = "start " + time.UnixMicro(e.Time).UTC().Format("01-02T15:04:05.999999")
		}
		out = append(out, fmt.Sprint(e.Source.Entity, " ", op, " ", e.Fields))
	}
	return strings.Join(out, "\n")
}

func TestJSONDocuments(t *testing.T) {
	t.Parallel()
	const two = `a whole {"id":1}` + "\n" + `a whole {"id":2}`
	for text, want := range map[string]string{
		`[{"id":1},{"id":2}]`:                                     two,
		"[\n{\"id\":1}\n]\n[{\"id\":2}]":                          two,
		"{\n \"id\": 1\n}\n{\n \"id\": 2\n}":                      two,
		`{"total":2,"data":[{"id":1},{"id":2}],"meta":{}}`:        two,
		"{\"data\": {\"items\": [\n{\"id\":1},\n{\"id\":2}\n]}}":  two,
		`{"1":{"id":1},"2":{"id":2}}`:                             two,
		`{"id":1,"lines":[{"n":1}]}`:                              `a whole {"id":1,"lines":[{"n":1}]}`,
		`{"007":{"id":5,"o":{"n":"1"}},"8":{"id":5}}`:             `a whole {"id_":"007","id":5,"o":{"n":"1"}}` + "\n" + `a whole {"id_":"8","id":5}`,
		`{"users":{"u1":{"n":1}},"orders":[{"id":2}],"notes":[]}`: `users whole {"id":"u1","n":1}` + "\n" + `orders whole {"id":2}`,
		`{"users":{"1":{"n":3}},"teams":{"1":{"n":2}}}`:           `users whole {"id":"1","n":3}` + "\n" + `teams whole {"id":"1","n":2}`,
	} {
		s := newSystem(t)
		s.ingest(guess, s.file("a.json", text))
		equal(t, text, s.story(), want)
	}
	s := newSystem(t)
	path := s.file("a.json", `{"users":[{"id":1}],"orders":[{"id":2}]}`)
	s.refuses("--entity names one table, and the file holds 2", ingest.Options{Entity: "x"}, path)
	s.refuses(`its tables are ["users" "orders"]`, ingest.Options{Tables: []string{"teams"}}, path)
	s.refuses("b.json:3: the JSON file is truncated", guess, s.file("b.json", "[\n{\"id\":1},\n{\"id\""))
	s.refuses("b.json:3: the record is a JSON number", guess, s.file("b.json", "[\n{\"id\":1},\n2]"))
	s.ingest(ingest.Options{Entity: "x", Tables: []string{"Orders"}}, path)
	equal(t, "a picked table", s.story(), `x whole {"id":2}`)
}

func workbook(t testing.TB, from1904 bool) string {
	f := excelize.NewFile()
	style := func(cell string, s excelize.Style) error {
		id, err := f.NewStyle(&s)
		return errors.Join(err, f.SetCellStyle("Sheet1", cell, cell, id))
	}
	_, hiddenErr := f.NewSheet("Lists")
	_, emptyErr := f.NewSheet("Sheet3")
	must(t, errors.Join(hiddenErr, emptyErr, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}),
		f.SetCellValue("Sheet1", "B1", "Open invoices"),
		f.SetSheetRow("Sheet1", "B3", &[]string{"id", "at", "amount", "zip", "big", "paid", "share", "note"}),
		f.SetSheetRow("Sheet1", "B4", &[]any{"00123", time.Date(2016, 2, 29, 1, 16, 7, 0, time.UTC), 10.5, 501, "12345678901234567890", true, 1.234}),
		f.SetSheetRow("Sheet1", "B6", &[]any{"00124", time.Date(2016, 3, 4, 0, 0, 0, 0, time.UTC), nil, 10001, nil, false, 2}),
		f.SetCellDefault("Sheet1", "D6", "77.799999999999997"),
		f.SetCellRichText("Sheet1", "I6", []excelize.RichTextRun{{Text: "two "}, {Text: "runs", Font: &excelize.Font{Bold: true}}}),
		style("C4", excelize.Style{NumFmt: 14}), style("C6", excelize.Style{CustomNumFmt: new(`[$-409]d\-mmm\-yy;@`)}),
		style("D4", excelize.Style{CustomNumFmt: new(`#,##0.00\ "days"`)}), style("E4", excelize.Style{CustomNumFmt: new("00000")}),
		f.SetSheetRow("Lists", "A1", &[]string{"code"}), f.SetSheetRow("Lists", "A2", &[]string{"x"}), f.SetSheetVisible("Lists", false)))
	out, err := f.WriteToBuffer()
	must(t, err)
	return out.String()
}

func TestWorkbooks(t *testing.T) {
	t.Parallel()
	for _, text := range []string{workbook(t, false), packed(workbook(t, true))} {
		s := newSystem(t)
		report := s.ingest(guess, s.file("invoices.xlsx", text))
		equal(t, "rows", s.story(), `invoices whole {"id":"00123","at":"2016-02-29T01:16:07Z","amount":10.50,"zip":"00501","big":"12345678901234567890","paid":true,"share":1.234,"note":null}
invoices whole {"id":"00124","at":"2016-03-04T00:00:00Z","amount":77.8,"zip":"10001","big":null,"paid":false,"share":2,"note":"two runs"}`)
		equal(t, "the row and the hidden sheet", fmt.Sprint(s.events()[1].Line, strings.Contains(report.Warnings[1], `"Lists"`)), "6 true")
		equal(t, "a named sheet", s.ingest(ingest.Options{Tables: []string{"lists"}}, s.file("invoices.xlsx", text)).Entity, "Lists")
	}
	s := newSystem(t)
	const header = `<row><c t="inlineStr"><is><t>id</t></is></c></row>`
	s.refuses("ends in the middle of its XML", guess, s.file("a.xlsx", withSheet(`<worksheet><sheetData>`+header+`<row><c><v>1</v></c></row>`)))
	s.refuses("the formula in A2 was never calculated", guess, s.file("a.xlsx", withSheet(`<worksheet><sheetData>`+header+`<row><c r="A2"><f>1+1</f><v/></c></row></sheetData></worksheet>`)))
}

func withSheet(sheet string) string {
	return zipped("xl/workbook.xml", `<workbook><sheets><sheet name="S" id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Type="x/worksheet" Target="s.xml"/></Relationships>`, "xl/s.xml", sheet)
}

func TestParquet(t *testing.T) {
	t.Parallel()
	var fields []arrow.Field
	for name, kind := range []arrow.DataType{
		arrow.PrimitiveTypes.Uint64, &arrow.Decimal128Type{Precision: 22, Scale: 2}, arrow.PrimitiveTypes.Float32, arrow.FixedWidthTypes.Timestamp_ms,
		&arrow.TimestampType{Unit: arrow.Microsecond}, arrow.FixedWidthTypes.Date32, arrow.BinaryTypes.String, arrow.ListOf(arrow.PrimitiveTypes.Int32),
		arrow.StructOf(arrow.Field{Name: "b", Type: arrow.FixedWidthTypes.Boolean}), arrow.MapOf(arrow.BinaryTypes.String, arrow.BinaryTypes.String),
	} {
		fields = append(fields, arrow.Field{Name: string(rune('a' + name)), Type: kind, Nullable: true})
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(`[
		{"a":"18446744073709551615","b":"12345678901234567890.10","c":0.1,"d":"2016-02-29T01:16:00.5Z","e":"2016-02-29T09:00:00","f":"2016-02-29","g":"007","h":[1,null],"i":{"b":true},"j":[{"key":"k","value":"v"}]},
		{"a":"2"}]`))
	must(t, err)
	var out bytes.Buffer
	must(t, pqarrow.WriteTable(array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{batch}), &out, 1, nil, pqarrow.DefaultWriterProps()))
	s := newSystem(t)
	s.ingest(ingest.Options{Zone: "Asia/Tokyo", As: schemas.SourceExport, Key: []string{"a"}}, s.file("t.parquet", squeezed(out.String())))
	equal(t, "rows", s.story(), `t whole {"a":18446744073709551615,"b":12345678901234567890.10,"c":0.1,"d":"2016-02-29T01:16:00.5Z","e":"2016-02-29T00:00:00Z","f":"2016-02-28T15:00:00Z","g":"007","h":[1,null],"i":{"b":true},"j":{"k":"v"}}
t whole {"a":2,"b":null,"c":null,"d":null,"e":null,"f":null,"g":null,"h":null,"i":null,"j":null}`)
	s.refuses("the Parquet file is malformed", guess, s.file("cut.parquet", out.String()[:out.Len()-9]))
}

const xesLog = `<?xml version="1.0" encoding="ISO-8859-1"?><!-- c --><log xmlns="http://www.xes-standard.org/"><int key="meta" value="1"><int key="x" value="2"/></int>
<trace><event><string key="concept:name" value="Cr` + "\xe9" + `er"/><string key="org:resource" value="ann"/><date key="time:timestamp" value="2016-01-01T01:00:00.000+01:00"/>
<float key="amount" value="35.50"><string key="unit" value="EUR"/></float><string key="kind" value="own"/></event>
<event><string key="concept:name" value="Pay"/><date key="time:timestamp" value="2016-01-01T00:00:00Z"/><list key="tags"><values><string key="t" value="a"/></values></list></event>
<string key="concept:name" value="007"/><string key="kind" value="fine"/></trace></log>`

func TestXES(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Key: []string{"case:concept:name"}, Time: "time:timestamp"}, s.file("a", xesLog))
	equal(t, "rows", s.story(), `a partial {"Case ID":"007","Activity":"Créer","Resource":"ann","Complete Timestamp":"2016-01-01T00:00:00Z","amount":35.50,"kind":"own","case:kind":"fine"}
a partial {"Case ID":"007","Activity":"Pay","Resource":null,"Complete Timestamp":"2016-01-01T00:00:00Z","tags":"[\"a\"]","kind":"fine"}`)
	s.refuses("b:5: the XES file is malformed: it ends in the middle", guess, s.file("b", strings.TrimSuffix(xesLog, "</log>")))
	s.refuses("nest deeper than 200", guess, s.file("b", "<log>"+strings.Repeat("<a>", 300)))
	s.refuses("can't be read --as export", asExport, s.file("b", xesLog))
}

const ocelLog = `{"objectTypes":[{"name":"order","attributes":[{"name":"n","type":"integer"}]}],"eventTypes":[{"name":"bill"}],
"objects":[{"id":"o","type":"order","attributes":[{"name":"n","time":"1970-01-01T00:00:00Z","value":"5"},{"name":"n","time":"2016-01-02T00:00:00Z","value":"6"}],"relationships":[{"objectId":"i"}]},
{"id":"i","type":"invoice"},{"id":"idle","type":"invoice"}],
"events":[{"id":"e2","type":"bill","time":"2016-01-03T00:00:00Z","relationships":[{"objectId":"o"},{"objectId":"i"},{"objectId":"i"}]},
{"id":"e1","type":"place","time":"2016-01-01T00:00:00Z","attributes":[{"name":"by","value":"ann"}],"relationships":[{"objectId":"o"}]}]}`

func TestOCEL(t *testing.T) {
	s := newSystem(t)
	s.ingest(guess, s.file("a", ocelLog))
	equal(t, "rows", s.story(), `invoice start 01-01T00:00:00 {"id":"idle","activity":null,"event_id":null}
order partial {"id":"o","activity":"place","event_id":"e1","time":"2016-01-01T00:00:00Z","n":5,"by":"ann"}
order partial {"id":"o","activity":null,"event_id":null,"time":"2016-01-02T00:00:00Z","n":6}
order partial {"id":"o","activity":"bill","event_id":"e2","time":"2016-01-03T00:00:00Z","invoice_ids":["i"]}
invoice partial {"id":"i","activity":"bill","event_id":"e2","time":"2016-01-03T00:00:00Z"}`)
	s.refuses("b:4: the event concerns an object that the log doesn't list", guess, s.file("b", strings.Replace(ocelLog, `"id":"i"`, `"id":"j"`, 1)))
}

const fieldHistory = `Id,CaseId,CreatedById,CreatedDate,Field,OldValue,NewValue
h4,c1,bob,2016-01-02 10:00,Points,3,
h3,c1,ann,2016-01-01 09:00,Status,Open,Held
h2,c1,ann,2016-01-01 09:00,Owner,,ann
h1,c1,ann,2016-01-01 09:00,Status,New,Open
`

func TestFieldHistories(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		fieldHistory: `a start 01-01T08:59:59.999999 {"CaseId":"c1","Status":"New","Points":3}
a partial {"CaseId":"c1","CreatedDate":"2016-01-01T09:00:00Z","CreatedById":"ann","Status":"Open"}
a partial {"CaseId":"c1","CreatedDate":"2016-01-01T09:00:00Z","CreatedById":"ann","Status":"Held","Owner":"ann"}
a partial {"CaseId":"c1","CreatedDate":"2016-01-02T10:00:00Z","CreatedById":"bob","Points":null}`,

		"field_name,ticket_id,updated,value\nstatus,1,2016-01-01,new\nstatus,2,2016-01-01,new\nupdated,1,2016-01-01,x\n": `a partial {"ticket_id":1,"updated":"2016-01-01T00:00:00Z","status":"new","updated_2":"x"}
a partial {"ticket_id":2,"updated":"2016-01-01T00:00:00Z","status":"new"}`,

		`{"issues":[{"key":"A-1","fields":{"summary":"s"},"changelog":{"histories":[
{"id":"9","author":{"displayName":"Ann"},"created":"2016-01-01T09:00:00.000+0000","items":[{"field":"status","from":null,"fromString":null,"to":"3","toString":"Open"}]},
{"id":"10","author":{"displayName":"Bob"},"created":"2016-01-02T09:00:00.000+0000","items":[{"field":"rank","fromString":"low","toString":"high"}]}]}}]}`: `issues partial {"key":"A-1","created":"2016-01-01T09:00:00.000+0000","author.displayName":"Ann","status":"Open"}
issues start 01-01T09:00:00 {"key":"A-1","rank":"low"}
issues partial {"key":"A-1","created":"2016-01-02T09:00:00.000+0000","author.displayName":"Bob","rank":"high"}`,

		`[{"id":7,"ticket_id":1,"created_at":"2016-01-01T09:00:00Z","author_id":5,"events":[{"id":8,"type":"Comment","body":"hi"},{"id":9,"field_name":"tags","value":["a"],"previous_value":null}]}]`: `a partial {"ticket_id":1,"created_at":"2016-01-01T09:00:00Z","author_id":5,"tags":["a"]}`,

		"id,field,value\n1,colour,red\n": `a whole {"id":1,"field":"colour","value":"red"}`,
	} {
		s := newSystem(t)
		s.ingest(guess, s.file("a", text))
		equal(t, text, s.story(), want)
		equal(t, "added again", s.ingest(guess, s.file("a", text)).Added, 0)
	}
}

func TestFieldHistoryOptions(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{At: new(time.Unix(1e9, 0))}, s.file("ticket.csv", "id,Status\n1,new\n"))
	s.ingest(ingest.Options{Entity: "ticket", Map: map[string]string{"field": "feld", "new": "neu"}}, s.file("a.csv", "nr,datum,feld,neu\n1,2016-01-01,status,open\n"))
	s.ingest(ingest.Options{Entity: "ticket"}, s.file("b.csv", "nr,datum,feld,neu\n1,2016-01-02,password,hunter2hunter2\n"))
	equal(t, "the export's key and names are taken", s.events()[1].Fields.String(), `{"id":1,"datum":"2016-01-01T00:00:00Z","Status":"open"}`)
	equal(t, "the mapping is remembered, and credentials are found", s.events()[2].Fields.Get("password").String()[:9], schemas.SecretPrefix)
	s.refuses(`there is no column "x" (--map)`, ingest.Options{Map: map[string]string{"old": "x"}}, s.file("c.csv", fieldHistory))
	whole := s.ingest(ingest.Options{Key: []string{"CaseId"}, Map: map[string]string{"field": ""}}, s.file("c.csv", fieldHistory))
	equal(t, "rows as they are", fmt.Sprint(whole.Format, whole.Added), "csv4")
}

func change(op, table string, millis, position int, before, after string) string {
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"connector":"c","db":"d","table":%q,"ts_ms":%d,"lsn":%d},"op":%q,"ts_ms":1}`, before, after, table, 1451606400000+millis, position, op)
}

const envelope = `{"schema":{"fields":[{"field":"after","fields":[
{"field":"price","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},{"field":"rate","name":"io.debezium.data.VariableScaleDecimal"},
{"field":"day","name":"io.debezium.time.Date"},{"field":"at","name":"io.debezium.time.MicroTimestamp"}]}]},"payload":%s}`

func TestDebezium(t *testing.T) {
	s := newSystem(t)
	update := change("u", "t", 0, 2, "null", `{"id":1,"n":2,"text":"__debezium_unavailable_value"}`)
	report := s.ingest(guess, s.file("a", strings.Join([]string{
		`{"source":{"connector":"c"},"ddl":"CREATE TABLE"}`,
		change("r", "t", 900, 1, "null", `{"id":1,"n":1,"text":"long"}`), update, update,
		strings.ReplaceAll(fmt.Sprintf(envelope, change("c", "u", 2000, 3, "null", `{"id":1,"price":"/B4=","rate":{"scale":3,"value":"BNI="},"day":16860,"at":1456708560000001}`)), "\n", ""),
		change("d", "t", 3000, 4, `{"id":1}`, "null"), "null",
		`{"id":2,"n":5,"__op":"c","__table":"t","__db":"d","__source_ts_ms":1451606404000,"__deleted":"false"}`,
	}, "\n")))
	equal(t, "changes", s.story(), `t whole {"id":1,"n":1,"text":"long","_changed_at":"2016-01-01T00:00:00Z"}
t partial {"id":1,"n":2,"_changed_at":"2016-01-01T00:00:00Z"}
u whole {"id":1,"price":-9.94,"rate":1.234,"day":"2016-02-29","at":"2016-02-29T01:16:00.000001","_changed_at":"2016-01-01T00:00:02Z"}
t delete {"id":1,"_changed_at":"2016-01-01T00:00:03Z"}
t whole {"id":2,"n":5,"_changed_at":"2016-01-01T00:00:04Z"}`)
	equal(t, "the last table", report.Table, "u")
	s.refuses("b:2: the table is truncated here", guess, s.file("b", update+"\n"+change("t", "t", 0, 9, "null", "null")))
	s.refuses("name it with --key", guess, s.file("b", change("c", "v", 0, 1, "null", `{"name":"a"}`)))
}

func TestDecoderReadsAsFilesAre(t *testing.T) {
	s := newSystem(t)
	decoder, err := ingest.NewDecoder("t", ingest.Options{Pseudonym: []string{"mail"}}, nil)
	must(t, err)
	for i, message := range []string{
		change("c", "c", 0, 1, "null", `{"id":1,"mail":"a@b.test"}`), `{"id":1,"updated":"2016-01-01","note":"a@b.test","mail":"a@b.test"}`,
		entry("GET", "/a?mail=a@b.test", 200, `"text":"{}"`), accessLine,
	} {
		events, _, err := decoder.Decode(t.Context(), s.key, ingest.Message{Value: []byte(message), Position: 1})
		must(t, err)
		if i == 2 {
			message = archive(message)
		}
		for read, err := range ingest.Read(t.Context(), s.log, s.key, []string{s.file("t", message)}, ingest.Options{As: events[0].Source.Kind}) {
			must(t, err)
			equal(t, message, fmt.Sprint(events[0].ID, events[0].Time, events[0].Fields, events[0].Call), fmt.Sprint(read.ID, read.Time, read.Fields, read.Call))
		}
	}
	events, _, err := decoder.Decode(t.Context(), s.key, ingest.Message{Key: []byte(`{"a":1,"b":2}`), Value: []byte(change("c", "pairs", 0, 1, "null", `{"id":9,"a":1,"b":2}`))})
	must(t, err)
	equal(t, "the message's key", events[0].Key.String(), "[1,2]")
	_, skip, _ := decoder.Decode(t.Context(), s.key, ingest.Message{})
	_, _, err = decoder.Decode(t.Context(), s.key, ingest.Message{Value: []byte(`{"id":1,"password":"hunter2"}`), Position: 7})
	equal(t, "no value, and no time", skip+" "+err.Error(), `tombstone t:7: the time column "updated" is empty`)
}

const accessLine = `{"time_local":"29/Feb/2016:14:05:00 +0100","request":"POST /a?x=1 HTTP/1.1","status":"201","request_body":"n=1","resp_body":"{\"id\":1}","http_authorization":"Bearer abcdefgh12345678"}`

func TestAccessLogs(t *testing.T) {
	s := newSystem(t)
	nested := `{"started_at":1456751100001,"request":{"method":"GET","url":"http://gateway.invalid:8000/b","headers":{"x":["1"]}},"response":{"status":200%s},"latencies":{"request":12}}`
	report := s.ingest(guess, s.file("a.log", strings.Join([]string{
		accessLine, fmt.Sprintf(nested, `,"body":{"id":2}`), fmt.Sprintf(nested, ``), fmt.Sprintf(nested, `,"body":"{\"id\""`),
	}, "\n")))
	equal(t, "skipped", fmt.Sprint(report.Skipped), "map[body cut short:1 body not recorded:1]")
	odd := `{"t":"2016-03-01T00:00:00Z","m":"DELETE","p":"/c","s":204}`
	s.refuses("--map method=NAME", ingest.Options{As: schemas.SourceTraffic}, s.file("b.log", odd))
	s.ingest(ingest.Options{Map: map[string]string{"time": "t", "method": "m", "url": "p", "status": "s"}}, s.file("b.log", odd))
	s.ingest(guess, s.file("c.log", strings.Replace(odd, "/c", "/d", 1)))
	var got []string
	for _, e := range s.events() {
		r := e.Call.Request
		got = append(got, fmt.Sprintln(e.Time, r.Method, r.Path, r.Query, r.Body, len(r.Credentials), e.Call.Response.Status, e.Call.Response.Body, e.Call.Took))
	}
	equal(t, "calls", strings.Join(got, ""), `1456751100000000 POST /a [{x 1}] {"n":"1"} 1 201 {"id":1} 0s
1456751100001000 GET /b []  0 200 {"id":2} 12ms
1456790400000000 DELETE /c []  0 204  0s
1456790400000000 DELETE /d []  0 204  0s
`)
}

func TestHosts(t *testing.T) {
	call := func(host, path, body string) string {
		return strings.Replace(entry("GET", path, 200, `"text":"`+body+`"`), "desk.test:443", host, 1)
	}
	text := archive(call("www.desk.test", "/a", "page"), call("www.desk.test", "/b", "page"), call("api.desk.test:8443", "/c", "{}"), call("ads.test", "/d", "ok"))
	for hosts, want := range map[string]string{"": "1 true", "*.desk.test": "3 false", "https://API.desk.test/ ads.test": "2 false", "*": "4 false", "typo.test": "0 true"} {
		s := newSystem(t)
		report := s.ingest(ingest.Options{Hosts: strings.Fields(hosts)}, s.file("a.har", text))
		equal(t, "--host "+hosts, fmt.Sprint(report.Added, strings.Contains(strings.Join(report.Warnings, ""), "ads.test (1)")), want)
		if report.Added > 0 {
			equal(t, "a later file follows --host "+hosts, s.ingest(guess, s.file("b.har", strings.ReplaceAll(text, "09:00", "10:00"))).Added, report.Added)
		}
	}
}
