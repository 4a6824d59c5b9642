package ingest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"holdout/ingest"
)

func answer(body string) string { return `"text":` + strconv.Quote(body) }

func TestPseudonymsJoinAcrossRowsURLsAndBodies(t *testing.T) {
	s := newSystem(t)
	options := ingest.Options{Pseudonym: []string{"email", "users.name", "user_id", "born"}, Drop: []string{"Phone"}, Rejects: filepath.Join(s.dir, "rejects")}
	s.ingest(options,
		s.file("tickets.csv", "id,user_id,note,name\n17,17,\"Ann Lee rang from +49 30 1234567, see ann@desk.test.\",Printer\n18,Ann Lee\n"),
		s.file("users.csv", "id,name,E-Mail,phone,born\n17,Ann Lee,ann@desk.test,+49 30 1234567,29/2/1980\n"),
		s.file("a.har", archive(
			entry("GET", "/users/17.json?phone=5", 200, answer(`{"data":{"id":17,"name":"Ann Lee","phone":"1","born":"1980-02-29","url":"https://desk.test/users/17?email=ann%40desk.test"}}`)),
			entry("GET", "/tickets/17?user_id=17,18&q=Ann+Lee", 200, answer(`{"id":17,"user":{"id":17},"fields":[{"name":"phone","value":"555"}]}`)),
			entry("POST", "/people/ann%40desk.test", 200, answer(`<email>bob@desk.test</email>`), `"postData":{"mimeType":"application/x-www-form-urlencoded","text":"user[email]=cy@desk.test"}`),
		)))
	var got []string
	for _, e := range s.events() {
		if e.Call == nil {
			got = append(got, e.Fields.String())
		} else {
			got = append(got, fmt.Sprint(e.Call.Request.Path, e.Call.Request.Query, e.Call.Request.Body, e.Call.Response.Body))
		}
	}
	var pairs []string
	for _, text := range []string{"17", "18", "Ann Lee", "ann@desk.test", "bob@desk.test", "cy@desk.test", "+49 30 1234567", "1980-02-29"} {
		pseudonym := s.key.Personal().Pseudonym(text)
		pairs = append(pairs, pseudonym, "<"+text+">", strings.Replace(pseudonym, "@", "%40", 1), "<"+text+">")
	}
	equal(t, "events, with <x> for the pseudonym of x", strings.NewReplacer(pairs...).Replace(strings.Join(got, "\n")),
		`{"id":17,"user_id":<17>,"note":"<Ann Lee> rang from <+49 30 1234567>, see <ann@desk.test>.","name":"Printer"}
{"id":<17>,"name":"<Ann Lee>","E-Mail":"<ann@desk.test>","born":"<1980-02-29>"}
/users/<17>.json[{phone dropped}]  {"data":{"id":<17>,"name":"<Ann Lee>","born":"<1980-02-29>","url":"https://desk.test/users/<17>?email=<ann@desk.test>"}}
/tickets/17[{user_id <17>,<18>} {q <Ann Lee>}]  {"id":17,"user":{"id":<17>},"fields":[{"name":"phone"}]}
/people/<ann@desk.test>[] {"user[email]":"<cy@desk.test>"} <email><bob@desk.test></email>`)

	sources, err := s.log.Sources(t.Context())
	must(t, err)
	described, _ := json.Marshal(sources)
	rejects, err := os.ReadFile(options.Rejects)
	must(t, err)
	if text := string(described) + string(rejects); strings.Contains(text, "Ann") || strings.Contains(text, "phone") || !strings.Contains(text, `"line":3`) {
		t.Errorf("sources and rejects: %s", text)
	}
}

func TestAnIDDoesNotGivePersonalDataAway(t *testing.T) {
	const text = "id,updated,email\n1,2016-01-01,a@b.test\n"
	id := func(options ingest.Options, text string) string {
		s := newSystem(t)
		s.ingest(options, s.file("a.csv", text))
		equal(t, "added again", s.ingest(guess, s.file("a.csv", text)).Added, 0)
		return s.events()[0].ID.String()
	}
	pseudonym, drop := ingest.Options{Pseudonym: []string{"email"}}, ingest.Options{Drop: []string{"email"}}
	underOneKey := id(pseudonym, text)
	equal(t, "the same under another key", underOneKey == id(pseudonym, text), false)
	equal(t, "with a dropped column", id(drop, text), id(guess, "id,updated\n1,2016-01-01\n"))
}

func TestPersonalFieldsThatCannotWork(t *testing.T) {
	const text = "id,updated,email\n1,2016-01-01,a@b.test\n1,2016-01-02,a@b.test\n"
	for want, options := range map[string]ingest.Options{
		`no file has a field "emial"`:    {Drop: []string{"emial"}},
		`"id" is the key`:                {Drop: []string{"id"}},
		`"updated" is the time`:          {Pseudonym: []string{"updated"}},
		`so it can't have a pseudonym`:   {Drop: []string{"email"}, Pseudonym: []string{"EMAIL"}},
		`already holds the column "zip"`: {Drop: []string{"zip"}},
	} {
		s := newSystem(t)
		s.ingest(guess, s.file("places.csv", "zip\n1\n"))
		s.refuses(want, options, s.file("a.csv", text))
	}
}

func TestNamedFieldsAreFoundInRepeatedColumnsAndInText(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Pseudonym: []string{"email", "surname"}, Drop: []string{"phone"}},
		s.file("users.csv", `id,email,email,data,other
1,ann@desk.test,bob@desk.test,"{""email"": ""cy@desk.test"", ""phone"": 5551234, ""plan"": ""gold""}","{""a"":  1}"
`),
		s.file("a.har", archive(entry("GET", "/me", 200,
			answer(`{'email': 'di@desk.test', 'surname': "O'Neil", 'phone': '5551234', 'password': 'hunter22', 'plan': 'free'}`)))))
	var stored string
	for _, e := range s.events() {
		if stored += e.Fields.String(); e.Call != nil {
			stored += e.Call.Response.Body.String()
		}
	}
	for text, kept := range map[string]bool{"desk.test": false, "5551234": false, "Neil": false, "hunter22": false, "gold": true, "free": true, ":  1}": true} {
		if strings.Contains(stored, text) != kept {
			t.Errorf("%q is to be kept: %v, in %s", text, kept, stored)
		}
	}
}
