package secret

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	tokenA = "b6c95f9c3c3443d8080151463ef41251d5fbe8f6"
	tokenB = "sk_live_4eC39HqLyjWDarjtT1zdp7dc"
	tokenC = "N0szSkk1WGpvZzdo/SDRVa1Vp+Y1ZY=="
	web    = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKey(t *testing.T) (*Key, *workspace.Workspace) {
	t.Helper()
	w, err := workspace.Open(filepath.Join(t.TempDir(), "w"))
	must(t, err)
	k, err := Load(w)
	must(t, err)
	return k, w
}

// legible writes the hashes of the test's tokens as A, B and C, and any other as #.
func legible(k *Key, text string) string {
	text = strings.NewReplacer(k.Hash(tokenA), "A", k.Hash(tokenB), "B", k.Hash(tokenC), "C").Replace(text)
	return regexp.MustCompile(schemas.SecretPrefix+"[0-9a-f]{32}").ReplaceAllString(text, "#")
}

func basic(user, pass string) string {
	r := http.Request{Header: http.Header{}}
	r.SetBasicAuth(user, pass)
	return "Authorization: " + r.Header.Get("Authorization")
}

func TestRequests(t *testing.T) {
	k, _ := newKey(t)
	const cookie = "Cookie: lang=en; sid=N0szSkk1WGpvZzdo%2FSDRVa1Vp+Y1ZY%3D%3D"
	for _, c := range []struct{ url, headers, want string }{
		{"/", "Authorization: Bearer " + tokenA, "[A] [] [{Authorization Bearer A}]"},
		{"/", "authorization: token " + tokenA, "[A] [] [{authorization token A}]"},
		{"/", "Authorization: " + tokenA, "[A] [] [{Authorization A}]"},
		{"/", `Authorization: Token token="` + tokenA + `"`, "[A] [] [{Authorization Token A}]"},
		{"/", "Authorization: Bearer " + k.Hash(tokenA), "[A] [] [{Authorization Bearer A}]"},
		{"/", basic(tokenA, "anything"), "[A] [] [{Authorization Basic A}]"},
		{"/", basic(tokenB, ""), "[B] [] [{Authorization Basic B}]"},
		{"/", basic("ann@example.com/token", tokenA), "[A] [] [{Authorization Basic A}]"},
		{"/", basic("ann", "hunter2"), "[# #] [] [{Authorization Basic #}]"},
		{"/", "X-Desk-API-Key: " + tokenA, "[A] [] [{X-Desk-API-Key A}]"},
		{"/", "DESKAPIKEY: short", "[#] [] [{DESKAPIKEY #}]"},
		{"/", "X-Auth-Token: Bearer " + tokenA, "[A] [] [{X-Auth-Token Bearer A}]"},
		{"/?a=1&key=" + tokenA, "", "[A] [{a 1}] []"},
		{"/?access_token=" + tokenB, cookie + "\nPrivate-Token: " + tokenA, "[A B C] [] [{Cookie lang=#; sid=C} {Private-Token A}]"},
		{"/", "X-CSRF-Token: " + tokenA + "\n" + cookie, "[C A] [] [{X-CSRF-Token A} {Cookie lang=#; sid=C}]"},
		{"/", "Referer: https://a.test/?x=1&api_key=" + tokenA, "[] [] [{Referer https://a.test/?x=1&api_key=A}]"},
		{"/", "Idempotency-Key: " + tokenA, "[] [] [{Idempotency-Key " + tokenA + "}]"},
	} {
		x := Exchange{Method: http.MethodGet, URL: "http://a.test" + c.url}
		for line := range strings.Lines(c.headers) {
			name, text, _ := strings.Cut(line, ": ")
			x.RequestHeaders = append(x.RequestHeaders, schemas.Pair{Name: name, Value: text})
		}
		call, err := k.Scrubber().Call(&x)
		must(t, err)
		if got := legible(k, fmt.Sprint(call.Request.Credentials, call.Request.Query, call.Request.Headers)); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.url, c.headers, got, c.want)
		}
	}
}

func TestInnocentParametersStay(t *testing.T) {
	k, _ := newKey(t)
	for _, query := range []string{
		"key=PROJ-17", "key=release-2024-q1-planning-notes", "key=3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f", "page_token=" + tokenA, "pageToken=" + tokenA,
		"next_token=" + tokenA, "NextToken=" + tokenA, "_token=" + tokenA, "$skiptoken=" + tokenA, "continuation-token=" + tokenA, "cursor=" + tokenA,
		"sha=" + tokenA, "author=someone2024x", "session_id=" + tokenA, "has_password=maybe", "max_tokens=100",
	} {
		request, err := k.Request(httptest.NewRequest(http.MethodGet, "/?"+query, nil), nil)
		must(t, err)
		if len(request.Query) != 1 || request.Query[0].Name+"="+request.Query[0].Value != query || request.Credentials != nil {
			t.Errorf("%s became %v", query, request.Query)
		}
	}
}

func TestBodies(t *testing.T) {
	k, _ := newKey(t)
	const innocent = `{"key":"` + tokenA + `","next_page_token":"` + tokenA + `","sid":"` + tokenA + `","passwd_changed_on":"2026-01-01T00:00:00Z","password":null,` +
		`"secret":false,"api_key":"","must_change_password":true,"token":"ETH","tokens":1200,"authorization":"AUTH-2024-001234","session":"2024-spring-term"}`
	for _, c := range []struct{ media, body, want string }{
		{"application/json", innocent, innocent},
		{"application/json", `{"a":[{"user":{"api_key":"` + tokenA + `","Password":"x","n":1}}]}`, `{"a":[{"user":{"api_key":"A","Password":"#","n":1}}]}`},
		{"text/plain", `{"accessToken":"` + tokenB + `","tokens":["` + tokenA + `"],"passcode":123456}`, `{"accessToken":"B","tokens":["A"],"passcode":"#"}`},
		{"", `[{"name":"client_secret","value":"` + tokenA + `"},{"name":"n","value":"v"}]`, `[{"name":"client_secret","value":"A"},{"name":"n","value":"v"}]`},
		{"", `{"u":"see https://ann:` + tokenA + `@git.test/x?token=` + tokenB + `&p=2","j":"` + web + `"}`, `{"u":"see https://ann:A@git.test/x?token=B&p=2","j":"#"}`},
		{"", `{"config":"{\"api_key\": \"` + tokenA + `\", \"n\": 1}"}`, `{"config":"{\"api_key\": \"A\", \"n\": 1}"}`},
		{"application/json", `{"password": "` + tokenA, `{"password": "A`},
		{"application/x-www-form-urlencoded", "user%5Bpassword%5D=" + tokenA + "&n=a+b", `{"user[password]":"A","n":"a b"}`},
		{"multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"token\"\r\n\r\n" + tokenA + "\r\n--b--\r\n", `{"token":"A"}`},
		{"application/xml", "<user><api_key>" + tokenA + "</api_key><n>1</n></user>", "<user><api_key>A</api_key><n>1</n></user>"},
		{"text/html", `<input name="authenticity_token" value="` + tokenC + `">`, `<input name="authenticity_token" value="C">`},
		{"text/plain; charset=iso-8859-1", "access_token=" + tokenA + "&n=caf\xe9", "access_token=A&n=café"},
	} {
		r := httptest.NewRequest(http.MethodPost, "/", nil)
		r.Header.Set("Content-Type", c.media)
		request, err := k.Request(r, []byte(c.body))
		must(t, err)
		if got := legible(k, request.Body.String()); got != c.want {
			t.Errorf("\n got %s\nwant %s", got, c.want)
		}
	}
}

func TestUserInfoAndSetCookie(t *testing.T) {
	k, _ := newKey(t)
	call, err := k.Scrubber().Call(&Exchange{Method: http.MethodGet, URL: "https://" + tokenA + ":x@A.test", ResponseHeaders: schemas.Headers{
		{Name: "Set-Cookie", Value: "a=" + tokenA + "; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/, b=" + tokenB + "\nc=\"" + tokenC + "\"; HttpOnly"},
	}})
	must(t, err)
	got := legible(k, fmt.Sprintln(call.Request.Origin, call.Request.Credentials, call.Response.Headers[0].Value))
	if want := "https://a.test [A] a=A; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/, b=B\nc=C; HttpOnly\n"; got != want {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestCompressedRequest(t *testing.T) {
	k, _ := newKey(t)
	var body bytes.Buffer
	packer := gzip.NewWriter(&body)
	_, err := packer.Write([]byte(`{"n":1}`))
	must(t, errors.Join(err, packer.Close()))
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set("Content-Encoding", "gzip")
	if request, err := k.Request(r, body.Bytes()); err != nil || request.Body.String() != `{"n":1}` {
		t.Errorf("got %v, %v", request.Body, err)
	}
	if _, err := k.Request(r, []byte("plain")); err == nil {
		t.Error("a body that isn't gzip was accepted")
	}
}

func TestLearnedCredentialsOutliveTheProcess(t *testing.T) {
	k, w := newKey(t)
	s := k.Scrubber()
	for _, text := range []string{tokenA, tokenC, "administrator"} {
		s.Value("password", value.Text(text))
	}
	k.Learn(s.Found)
	_, err := k.Save(w)
	must(t, err)
	k, err = Load(w)
	must(t, err)
	for text, want := range map[string]string{
		tokenA: "A", "/feed/" + tokenA + ".atom": "/feed/A.atom", "x=" + tokenC + ", (" + tokenA + ")": "x=C, (A)", "a%20" + tokenA: "a%20A",
		"?x=N0szSkk1WGpvZzdo%2FSDRVa1Vp%2BY1ZY%3D%3D": "?x=#", "administrator": "administrator", "f" + tokenA: "f" + tokenA,
	} {
		if got := legible(k, k.SweepText(text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestKeys(t *testing.T) {
	t.Setenv(Variable, "")
	refused := func(w *workspace.Workspace, want string) {
		t.Helper()
		_, err := Load(w)
		if _, ok := errors.AsType[*schemas.InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	k, w := newKey(t)
	if other, _ := newKey(t); k.Hash(tokenA) == other.Hash(tokenA) {
		t.Error("two keys give one hash")
	}
	undo, err := k.Save(w)
	must(t, err)
	undo()
	if files, _ := os.ReadDir(w.Path()); len(files) > 0 {
		t.Errorf("undo left %v", files)
	}
	_, err = k.Save(w)
	must(t, err)
	if info, err := os.Stat(w.Path(keyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file: %v, %v", info, err)
	}
	must(t, os.Remove(w.Path(keyFile)))
	refused(w, "is missing")
	t.Setenv(Variable, "short")
	refused(w, "shorter than")
	t.Setenv(Variable, "another key of enough length")
	refused(w, "not the secret key")
	t.Setenv(Variable, string(k.material))
	if again, err := Load(w); err != nil || again.Hash(tokenA) != k.Hash(tokenA) {
		t.Errorf("the same key from the environment: %v", err)
	}
}
