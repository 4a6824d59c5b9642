package ingest_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"holdout/ingest"
	"holdout/internal/testenv"
)

func archive(entries ...string) string {
	return "{\"log\": {\"version\": \"1.2\", \"entries\": [\n" + strings.Join(entries, ",\n") + "\n]}}\n"
}

func entry(method, target string, status int, content string, request ...string) string {
	return fmt.Sprintf(`{"startedDateTime":"2026-01-05T09:00:00.250+01:00","time":12.5,"request":{"method":%q,"url":"https://desk.test:443%s"%s},"response":{"status":%d,"content":{%s}}}`,
		method, target, strings.Join(append([]string{""}, request...), ","), status, content)
}

func TestHARCalls(t *testing.T) {
	s := newSystem(t)
	encoded := base64.StdEncoding.EncodeToString([]byte(`{"n":1.10}`))
	path := s.file("a", packed("\ufeff"+archive(
		entry("GET", "/a%2Fb?q=x+y&q=%zz", 200, `"mimeType":"application/json","encoding":"base64","text":"`+encoded+`"`),
		entry("POST", "/form", 500, `"mimeType":"text/plain","text":"oops"`, `"postData":{"mimeType":"application/x-www-form-urlencoded","text":"a=1&b=x%20y&a=2"}`),
		entry("POST", "/form", 204, ``, `"postData":{"mimeType":"multipart/form-data","params":[{"name":"a","value":"1"}]}`),
		entry("POST", "/form", 204, ``, `"postData":{"mimeType":"multipart/form-data","params":[{"name":"a","value":"1"}]}`),
	)))
	s.ingest(guess, path)
	var got []string
	for _, e := range s.events() {
		r, a := e.Call.Request, e.Call.Response
		got = append(got, fmt.Sprintln(e.Line, r.Method, r.Origin+r.Path, r.Query, r.Body, a.Status, a.Body, a.Raw))
	}
	equal(t, "calls", strings.Join(got, ""), `2 GET https://desk.test/a%2Fb [{q x y} {q %zz}]  200 {"n":1.10} false
3 POST https://desk.test/form [] {"a":["1","2"],"b":"x y"} 500 oops true
4 POST https://desk.test/form [] {"a":"1"} 204  false
5 POST https://desk.test/form [] {"a":"1"} 204  false
`)
	equal(t, "times", fmt.Sprint(s.events()[0].Time, s.events()[0].Call.Took), "1767600000250000 12.5ms")
	equal(t, "added again", s.ingest(guess, path).Added, 0)
}

func TestHARSkips(t *testing.T) {
	for text, want := range map[string]string{
		entry("GET", "/a", 0, ``): "map[no answer:1]",
		entry("GET", "/a", 200, `"size":120,"mimeType":"application/json"`):           "map[body not recorded:1]",
		entry("GET", "/a", 200, `"size":0,"mimeType":"application/json"`):             "map[body not recorded:1]",
		entry("GET", "/a", 404, `"size":120,"text":""`):                               "map[body not recorded:1]",
		entry("PUT", "/a", 204, ``, `"bodySize":20`):                                  "map[body not recorded:1]",
		entry("GET", "/app.js?v=2", 200, `"text":"x"`):                                "map[static asset:1]",
		entry("GET", "/avatar/7", 200, `"mimeType":"image/png","text":"x"`):           "map[static asset:1]",
		entry("GET", "/a", 304, `"text":"{}"`):                                        "map[answered from a cache:1]",
		entry("DELETE", "/a", 204, ``):                                                "map[]",
		entry("GET", "/a", 404, `"size":0,"mimeType":"application/json"`):             "map[]",
		entry("GET", "/a", 401, `"size":0,"text":""`):                                 "map[]",
		entry("GET", "/repos/d3.js", 200, `"mimeType":"application/json","text":"1"`): "map[]",
	} {
		s := newSystem(t)
		report := s.ingest(guess, s.file("a.har", archive(text)))
		equal(t, text, fmt.Sprint(report.Skipped), want)
		equal(t, "added or skipped", int(report.Added)+len(report.Skipped), 1)
	}
}

func TestBadHAR(t *testing.T) {
	s := newSystem(t)
	good := entry("GET", "/a", 200, `"text":"{}"`)
	whole := archive(good, good)
	for end := 20; end < len(whole)-1; end += 7 {
		s.refuses("truncated", ingest.Options{Rejects: filepath.Join(s.dir, "rejects")}, s.file("a.har", whole[:end]))
	}
	s.refuses(`no "entries"`, guess, s.file("a.har", `{"log":{"version":"1.2"}}`))
	s.refuses("method is not one word", guess, s.file("a.har", archive(good, entry(" GET ", "/a", 200, `"text":"{}"`))))
	path := s.file("a.har", archive(good, strings.Replace(good, "2026-01-05T", "", 1)))
	s.refuses("a.har:3: the entry is malformed: its startedDateTime", guess, path)
	report := s.ingest(ingest.Options{Rejects: filepath.Join(s.dir, "rejects")}, path)
	equal(t, "added and rejected", fmt.Sprint(report.Added, report.Rejected), "1 1")
}

func TestPublicHARs(t *testing.T) {
	for name, want := range map[string]string{
		"charles.har": "1 map[]", "chrome-postdata.har": "1 map[]", "chrome-with-bom.har": "1 map[]", "insomnia.har": "1 map[]",
		"firefox.har": "1 map[answered from a cache:2 static asset:11]", "safari.har": "3 map[static asset:16]",
		"mitmproxy-error_log.har": "1 map[no answer:1]", "mitmproxy-incomplete_log.har": "0 map[no answer:4]",
	} {
		report := newSystem(t).ingest(ingest.Options{Hosts: []string{"*"}}, testenv.Shared(t, "data/formats/har", name))
		equal(t, name, fmt.Sprint(report.Added, report.Skipped), want)
	}
}

func TestACredentialIsReplacedWhereverItShowsUp(t *testing.T) {
	const token, other = "9f8e7d6c5b4a39281706f5e4d3c2b1a0", "pw-41d8cd98f00b204e"
	s := newSystem(t)
	traffic := s.file("a.har", archive(
		entry("POST", "/login", 200, `"text":"{\"key\":\"`+token+`\"}"`),
		entry("GET", "/feeds/"+token+".json", 200, `"text":"{}"`, `"headers":[{"name":"Authorization","value":"Bearer `+token+`"}]`),
	))
	notes := s.file("notes.csv", "id,text\n1,use "+token+". or "+other+"\n")
	users := s.file("users.csv", long("id,password", func(i int) string { return fmt.Sprintf("%d,", i) }, "5000,"+other)+"5001,"+other+"\n")
	rejects := filepath.Join(s.dir, "rejects")
	s.ingest(ingest.Options{Rejects: rejects}, notes, users, traffic)

	events, hash := s.events(), s.key.Hash(token)
	login, feed := events[len(events)-2].Call, events[len(events)-1].Call
	equal(t, "the note", events[0].Fields.Get("text").String(), "use "+hash+". or "+s.key.Hash(other))
	equal(t, "the login's answer", login.Response.Body.Get("key").String(), hash)
	equal(t, "the path and caller", feed.Request.Path+" "+feed.Request.Credentials[0], "/feeds/"+hash+".json "+hash)
	equal(t, "the fingerprint", events[0].Source.KeyPrint, s.key.Fingerprint())
	data, err := os.ReadFile(rejects)
	must(t, err)
	equal(t, "a reject without its password", len(data) > 0 && !strings.Contains(string(data), other), true)
	equal(t, "added again", s.ingest(guess, notes).Added+s.ingest(guess, traffic).Added, 0)
}
