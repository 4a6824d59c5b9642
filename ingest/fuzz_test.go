package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"holdout/ingest"
	"holdout/schemas"
)

// sound demands that whatever a file holds, reading it ends, and fails only with a message about the input.
func sound(t *testing.T, s *system, options ingest.Options, text string) {
	for _, err := range ingest.Read(t.Context(), s.log, s.key, []string{(&system{TB: t, dir: s.dir}).file("a", text)}, options) {
		if _, input := errors.AsType[*schemas.InputError](err); err != nil && (!input || strings.Contains(err.Error(), "no one way")) {
			t.Fatal(err)
		}
	}
}

func fuzzFiles(f *testing.F, options ingest.Options, wrap func(string) string, seeds ...string) {
	for _, text := range seeds {
		f.Add(text)
	}
	s := newSystem(f)
	f.Fuzz(func(t *testing.T, text string) { sound(t, s, options, wrap(text)) })
}

func asItIs(text string) string { return text }

func FuzzTables(f *testing.F) {
	forms := savedForms()
	fuzzFiles(f, ingest.Options{Zone: "Europe/Rome"}, asItIs, ",id,updated,x\n1,A,30/10/2016 2:10,\"a\nb\"\n2,A,30/10/2016 2:05,?\n",
		forms["UTF-16"], forms["Excel's separator hint"], forms["titles"], forms["American"], forms["empty columns around"], fieldHistory)
}

func FuzzJSON(f *testing.F) {
	fuzzFiles(f, guess, asItIs, `{"id":1,"t":"2016-01-01","o":[{}]}`+"\n{}", `{"users":{"u1":{"n":1}},"orders":[{"id":2}]}`, ocelLog, accessLine,
		archive(entry("GET", "/", 200, `"text":"{}"`)), fmt.Sprintf(envelope, change("c", "u", 0, 1, "null", `{"id":1,"price":"/B4=","day":1}`)),
		`[{"ticket_id":1,"at":"2016-01-01","events":[{"field":"a","value":1,"old":2}]}]`)
}

func FuzzXES(f *testing.F) { fuzzFiles(f, guess, asItIs, xesLog) }

func FuzzSheet(f *testing.F) {
	fuzzFiles(f, guess, withSheet, `<worksheet><sheetData><row r="2"><c r="B2" t="inlineStr"><is><r><t>id_x000D_</t></r></is></c></row><row><c r="B3" s="1"><v>1.5E3</v></c><c t="b"><v>0</v></c></row></sheetData></worksheet>`)
}

func FuzzDecoder(f *testing.F) {
	f.Add(`{"id":1,"updated":"2016-01-01","mail":"a@b.test"}`, `{"id":"x","updated":5,"o":{"phone":1,"u":"http://h/users/1?mail=a%40b"}}`)
	f.Add(change("c", "t", 0, 1, "null", `{"id":1}`), entry("GET", "/users/a%40b.test?phone=1", 200, answer("<mail>x y</mail>")))
	s := newSystem(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		decoder, err := ingest.NewDecoder("t", ingest.Options{Pseudonym: []string{"mail", "user_id"}, Drop: []string{"phone"}}, nil)
		must(t, err)
		for _, message := range []string{first, second} {
			_, _, err := decoder.Decode(t.Context(), s.key, ingest.Message{Value: []byte(message)})
			if _, input := errors.AsType[*schemas.InputError](err); err != nil && !input {
				t.Fatal(err)
			}
		}
	})
}
