package crm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"testing"
)

func do(service http.Handler, token, request, body string) (int, string) {
	method, path, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, prefix+path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	service.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func read[T any](t *testing.T, service http.Handler, request, body string) (answer T) {
	t.Helper()
	status, text := do(service, Token, request, body)
	if err := json.Unmarshal([]byte(text), &answer); err != nil || status >= 300 {
		t.Fatalf("%s: %d %s", request, status, text)
	}
	return answer
}

func TestRefusalsChangeNothing(t *testing.T) {
	service := NewService(1)
	_, before := do(service, Token, "GET /contacts", "")
	if status, _ := do(service, "wrong", "DELETE /contacts/1", ""); status != http.StatusUnauthorized {
		t.Errorf("a wrong token got %d", status)
	}
	for _, c := range [][3]string{
		{"GET /contacts/x", "", "404 contact x does not exist"},
		{"GET /deals", "", "404 no such route"},
		{"GET /contacts?page=0", "", "422 positive"},
		{"GET /contacts?sort=phone", "", "422 sort must be"},
		{"PATCH /contacts/1", `{"email": "a@b.example", "company_id": 2, "stage": "won"}`, "422 stage must be"},
		{"PATCH /contacts/1", `{"company_id": 999}`, "422 names no company"},
		{"PATCH /contacts/1", `{"owner_id": 9}`, "422 names no user"},
		{"PATCH /contacts/1", `{"phone": 5}`, "422 phone has the wrong type"},
		{"PATCH /contacts/1", `{"id": 7}`, "422 id can't be set"},
		{"PATCH /contacts/1", `null`, "422 JSON object"},
		{"PATCH /contacts/1", strings.Repeat(" ", maxBody+1), "400 too large"},
		{"POST /contacts", `{"last_name": " "}`, "422 last_name is required"},
		{"POST /companies", `{}`, "422 name is required"},
		{"POST /contacts/1/notes", `{}`, "422 body is required"},
		{"POST /contacts/1/merge", `{"into": 1}`, "422 into itself"},
		{"POST /contacts/1/merge", `{"into": 999}`, "422 names no contact"},
	} {
		wantStatus, wantText, _ := strings.Cut(c[2], " ")
		if status, text := do(service, Token, c[0], c[1]); fmt.Sprint(status) != wantStatus || !strings.Contains(text, wantText) {
			t.Errorf("%s %.40s: got %d %s, want %s", c[0], c[1], status, text, c[2])
		}
	}
	if _, after := do(service, Token, "GET /contacts", ""); after != before {
		t.Error("the contacts changed")
	}
}

func TestListsFilterSearchSortAndPage(t *testing.T) {
	service := NewService(1)
	var ids []int
	for _, first := range []string{"Ann", "Bo", "Cy", "Di"} {
		body := fmt.Sprintf(`{"first_name": %q, "last_name": "Zzyzx", "owner_id": %d}`, first, 1+len(first)%2)
		ids = append(ids, read[one[contact]](t, service, "POST /contacts", body).Data.ID)
	}
	for query, want := range map[string][]int{
		"q=ZYZ": ids, "q=zyz&owner_id=2": ids[:1], "q=zyz&stage=former": nil, "q=zyz&company_id=1": nil,
		"q=zyz&sort=-id&per_page=3&page=2": ids[:1], "q=zyz&page=9223372036854775807": nil,
	} {
		var got []int
		for _, c := range read[many[contact]](t, service, "GET /contacts?"+query, "").Data {
			got = append(got, c.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	if all := read[many[contact]](t, service, "GET /contacts?per_page=500", ""); len(all.Data) != maxPageSize || all.Meta.Total != ids[3] {
		t.Errorf("got %d rows and %+v", len(all.Data), all.Meta)
	}
}

func TestMergeMovesNotesAndFreesNoID(t *testing.T) {
	service := NewService(1)
	before := read[one[contact]](t, service, "GET /contacts/1", "").Data
	id := read[one[contact]](t, service, "POST /contacts", `{"last_name": "Twice"}`).Data.ID
	written := read[one[note]](t, service, "POST "+contactPath(id)+"/notes", `{"body": "Call back."}`).Data

	survivor := read[one[contact]](t, service, "POST "+contactPath(id)+"/merge", `{"into": 1}`).Data
	if survivor.ID != 1 || survivor.LastName != before.LastName || survivor.UpdatedAt <= before.UpdatedAt {
		t.Errorf("the survivor is %+v", survivor)
	}
	if written.ContactID = 1; !slices.Contains(read[many[note]](t, service, "GET /contacts/1/notes", "").Data, written) {
		t.Error("the note didn't move")
	}
	if status, _ := do(service, Token, "GET "+contactPath(id), ""); status != http.StatusNotFound {
		t.Errorf("the merged contact gives %d", status)
	}
	if next := read[one[contact]](t, service, "POST /contacts", `{"last_name": "Next"}`).Data.ID; next != id+1 {
		t.Errorf("after %d came %d", id, next)
	}
}

// driven gives each call of a workload, with its token and body.
func driven(t *testing.T, service http.Handler, seed uint64) (calls []string, err error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		calls = append(calls, strings.Replace(string(dump), r.Host, "", 1))
		service.ServeHTTP(w, r)
	}))
	sent, err := Drive(t.Context(), server.URL, seed)
	if server.Close(); sent != len(calls) {
		t.Errorf("%d calls were counted, and %d arrived", sent, len(calls))
	}
	return calls, err
}

func TestWorkloadIsTheSameForASeed(t *testing.T) {
	for seed := range uint64(3) {
		first, err := driven(t, NewService(seed), seed)
		second, again := driven(t, NewService(seed), seed)
		if err != nil || again != nil || len(first) < 1000 || !slices.Equal(first, second) {
			t.Errorf("seed %d: %d calls (%v), then %d (%v)", seed, len(first), err, len(second), again)
		}
	}
}

func TestWorkloadWritesOnlyToAFreshServiceOfItsSeed(t *testing.T) {
	used := NewService(1)
	read[one[contact]](t, used, "PATCH /contacts/300", `{"title": "Owner"}`)
	for _, service := range []http.Handler{used, NewService(2)} {
		calls, err := driven(t, service, 1)
		if !errors.Is(err, ErrNotFresh) || slices.ContainsFunc(calls, func(call string) bool { return !strings.HasPrefix(call, "GET ") }) {
			t.Errorf("got %v after %d calls", err, len(calls))
		}
	}
}
