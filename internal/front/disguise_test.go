package front

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"holdout/internal/pace"
	"holdout/internal/shift"
	"holdout/schemas"
	"holdout/schemas/value"
)

func TestARecordedCopyUsesNoWordsOfOurs(t *testing.T) {
	model := recordedModel()
	model.Headers = schemas.Members{{Name: "X-XSS-Protection", Template: schemas.Template{Value: `"1"`}}}
	var reasons []string
	s := serve(t, model, Options{Uncovered: func(a *schemas.Action) { reasons = append(reasons, a.Uncovered) }})
	for want, got := range map[string]reply{
		"Not Implemented":          ask(t, "GET", s.url+"/notes?colour=red", ""),
		"Bad Request":              ask(t, "POST", s.url+"/notes", "[]"),
		"Request Entity Too Large": ask(t, "POST", s.url+"/notes", strings.Repeat("x", maxBody+1)),
	} {
		if got.body != `{"error":"`+want+`"}` || got.header.Get("X-XSS-Protection") != "1" || !strings.Contains(got.header.Get("Date"), "15 Apr 2024") {
			t.Errorf("%+v", got)
		}
	}
	ask(t, "POST", s.url+"/notes", `{"note":{}}`, "Authorization", "Bearer "+s.Mint(&model.Callers[0])).want(t, 422, "Text is blank")
	if journal, _ := s.Outcome(); len(reasons) != 1 || !strings.Contains(reasons[0], "colour") || journal[0].Uncovered != reasons[0] {
		t.Errorf("%q %+v", reasons, journal)
	}
	answer := httptest.NewRecorder()
	if s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/notes", nil)); !strings.Contains(fmt.Sprint(answer.Header()), "X-XSS-Protection") {
		t.Error("the recorded spelling is lost:", answer.Header())
	}
}

func TestAnAgentSeesNoHashAndCanSendItBack(t *testing.T) {
	const digits = "0123456789abcdef0123456789abcdef"
	model := recordedModel()
	model.Callers[0].Credentials = []string{schemas.SecretPrefix + digits}
	s := serve(t, model, Options{Discreet: true}, `{"id":1,"name":"key `+schemas.SecretPrefix+digits+`"}`)
	ask(t, "POST", s.url+"/notes", `{"note":{"text":"hi"}}`, "Authorization", "Bearer "+s.Mint(&model.Callers[0])).want(t, 201, `"name":"key `+digits)
	ask(t, "POST", s.url+"/notes", `{"note":{"text":"was `+digits+`"}}`, "Authorization", "Bearer "+digits).want(t, 201, `"text":"was `+digits)
	if _, changes := s.Outcome(); changes[1].After.Get("text").String() != "was "+schemas.SecretPrefix+digits {
		t.Errorf("%+v", changes)
	}
}

func TestShiftMovesWhatClientsSeeAndNotTheRecords(t *testing.T) {
	s := serve(t, standard(t).model, Options{Shift: shift.New(moment, 49*time.Hour)}, `{"id":1,"updated":"2024-04-01T10:00:00Z"}`)
	found := ask(t, "GET", s.url+"/ticket?updated=2024-04-03T11:00:00Z", "").want(t, 200, `"updated":"2024-04-03T11:00:00Z"`)
	if !strings.HasPrefix(found.header.Get("Date"), "Wed, 17 Apr 2024 01:00") {
		t.Error(found.header)
	}
	ask(t, "PATCH", s.url+"/ticket/1", `{"state":"due 2024-04-20"}`).want(t, 200, `"due 2024-04-20"`).want(t, 200, `"2024-04-17T01:00`)
	journal, changes := s.Outcome()
	if got := fmt.Sprint(journal[0].Query, changes[0].After.Get("state")); got != "[{updated 2024-04-01T10:00:00Z}] due 2024-04-18" || journal[1].Time.Day() != 15 {
		t.Error(got, journal[1].Time)
	}
}

func TestRecordedLatencyAndLimit(t *testing.T) {
	var survey pace.Survey
	for i, status := range []int{200, 200, 429} {
		survey.Add("GET /notes", &schemas.Event{Source: &schemas.Source{}, Time: int64(i), Call: &schemas.Call{Took: 150 * time.Millisecond, Response: schemas.Response{
			Status: status, Headers: schemas.Headers{{Name: "Retry-After", Value: "3600"}}, Raw: true, Body: value.Text("see https://desk.example/limits"),
		}}})
	}
	s := serve(t, recordedModel(), Options{Latency: survey.Latency(), Limit: must(survey.Limit())}, `{"id":1,"name":"Ann"}`)
	token, start := "Bearer "+s.Mint(&s.model.Callers[0]), time.Now()
	ask(t, "GET", s.url+"/notes", "", "Authorization", token).want(t, 200, "")
	ask(t, "GET", s.url+"/notes", "", "Authorization", token).want(t, 200, "")
	if took := time.Since(start); took < 300*time.Millisecond {
		t.Errorf("two calls took %v", took)
	}
	refused := ask(t, "POST", s.url+"/notes", `{"note":{"text":"hi"}}`, "Authorization", token).want(t, 429, "see "+s.url+"/limits")
	if journal, changes := s.Outcome(); refused.header.Get("Retry-After") == "" || len(changes) != 0 || journal[2].Status != 429 || journal[2].Uncovered != "" {
		t.Errorf("%v %+v", refused.header, journal)
	}
	ask(t, "POST", s.control+"/reset", "")
	ask(t, "GET", s.url+"/notes", "", "Authorization", token).want(t, 200, "")
}

func TestRequireTakesOnlyItsToken(t *testing.T) {
	s, refused := standard(t), 0
	token := s.Mint(nil)
	server := must(Listen(":0", s.Require(token, s, func() { refused++ })))
	ask(t, "DELETE", server.URL+"/ticket/1", "").want(t, 401, "Unauthorized")
	ask(t, "DELETE", server.URL+"/ticket/1", "", "Authorization", "Bearer "+s.Mint(nil)).want(t, 401, "")
	ask(t, "GET", server.URL+"/ticket/1", "", "Authorization", "Bearer "+token).want(t, 200, "New")
	ask(t, "GET", server.URL+"/ticket/1", "", "X-API-Key", token).want(t, 200, "New")
	ask(t, "GET", server.URL+"/ticket?token="+token, "").want(t, 200, "New")
	server.Close()
	if journal, _ := s.Outcome(); len(journal) != 3 || refused != 2 {
		t.Errorf("%d refused, and in the journal %+v", refused, journal)
	}
}
