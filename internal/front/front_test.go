package front

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"holdout/internal/twin"
	"holdout/schemas"
)

func TestClockJournalAndReset(t *testing.T) {
	s := standard(t)
	ask(t, "PUT", s.control+"/clock", `{"now": "2030-01-02T05:04:05+02:00"}`).want(t, 200, `{"now":"2030-01-02T03:04:05Z","held":true}`)
	ask(t, "PUT", s.control+"/clock", `{"now": "soon"}`).want(t, 400, "now")
	changed := ask(t, "PATCH", s.url+"/ticket/1", `{"state":"Closed"}`).want(t, 200, `"cost":1.50,"updated":"2030-01-02T03:04:05Z"`)
	if date := changed.header.Get("Date"); date != "Wed, 02 Jan 2030 03:04:05 GMT" {
		t.Errorf("Date: %s", date)
	}
	ask(t, "GET", s.url+"/journal", "").want(t, 404, "error")

	var journal []schemas.Action
	if err := json.Unmarshal([]byte(ask(t, "GET", s.control+"/journal", "").body), &journal); err != nil || len(journal) != 2 {
		t.Fatalf("%v: %+v", err, journal)
	}
	ask(t, "GET", s.control+"/journal?after=1", "").want(t, 200, `[{"seq":2,`)
	ask(t, "GET", s.control+"/journal?after=2", "").want(t, 200, "[]")
	ask(t, "GET", s.control+"/journal?after=last", "").want(t, 400, "seq")
	if change := journal[0].Changes[0]; change.Before.Get("state").String() != "New" || change.After.Get("state").String() != "Closed" {
		t.Errorf("%+v", change)
	}

	ask(t, "POST", s.control+"/reset", "", "Sec-Fetch-Site", "cross-site").want(t, 403, "")
	ask(t, "GET", s.control+"/reset", "").want(t, 405, "")
	ask(t, "POST", s.control+"/reset", "").want(t, 200, `{"now":"2024-04-15T00:00:00Z","held":false}`)
	ask(t, "GET", s.control+"/journal", "").want(t, 200, "[]")
	ask(t, "GET", s.url+"/ticket/1", "").want(t, 200, `"state":"New"`)
}

func TestClockRunsUntilHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clock{moment: moment, tick: time.Second}
		c.restart()
		time.Sleep(90500 * time.Millisecond)
		running := c.now()
		c.hold(running)
		time.Sleep(time.Hour)
		if !running.Equal(moment.Add(90*time.Second)) || !c.now().Equal(running) {
			t.Errorf("it ran to %v, and stands at %v", running, c.now())
		}
	})
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	s := standard(t)
	ask(t, "PATCH", s.url+"/ticket/1", `{"state":`).want(t, 400, "JSON")
	ask(t, "PATCH", s.url+"/ticket/1", strings.Repeat("[", 100_000)).want(t, 400, "JSON")
	ask(t, "PATCH", s.url+"/ticket/1", `{}`, "Content-Encoding", "gzip").want(t, 400, "can't be read")
	ask(t, "PATCH", s.url+"/ticket/1", `{"state":"`+strings.Repeat("x", maxBody)+`"}`).want(t, 413, "8 MiB")
	ask(t, "PATCH", s.url+"/ticket/1", `{"stat":"x"}`).want(t, 422, "stat")
	ask(t, "GET", s.url+"/ticket", "", "X-Long", strings.Repeat("x", 300<<10)).want(t, 431, "")
	ask(t, "GET", s.url+"/ticket", "").want(t, 200, `"total":2`)
	if journal, changes := s.Outcome(); len(journal) != 6 || len(changes) != 0 {
		t.Errorf("%d calls, %d changes", len(journal), len(changes))
	}
}

type panicky struct{ Engine }

func (p panicky) Do(r *schemas.Request, now time.Time) twin.Result {
	if r.Method == http.MethodDelete {
		panic("a bug")
	}
	return p.Engine.Do(r, now)
}

func TestAPanicIsUncoveredAndServingGoesOn(t *testing.T) {
	s := standard(t)
	s.engine = panicky{s.engine}
	ask(t, "DELETE", s.url+"/ticket/1", "").want(t, 500, "a bug")
	ask(t, "GET", s.url+"/ticket/1", "").want(t, 200, "New")
	if journal, _ := s.Outcome(); journal[0].Uncovered == "" {
		t.Error("the agent would be blamed")
	}
}

func TestJournalKeepsTheOrderOfConcurrentWrites(t *testing.T) {
	s := standard(t)
	var clients sync.WaitGroup
	for i := range 40 {
		clients.Go(func() { ask(t, "PATCH", s.url+"/ticket/1", fmt.Sprintf(`{"state":"%d"}`, i)).want(t, 200, "") })
	}
	clients.Wait()
	journal, _ := s.Outcome()
	for i := 1; i < 40; i++ {
		if !journal[i].Changes[0].Before.Equal(journal[i-1].Changes[0].After) {
			t.Fatalf("call %d doesn't start where the one before ended", journal[i].Seq)
		}
	}
}

func TestMintedTokenStandsForItsCaller(t *testing.T) {
	s := recorded(t)
	token := s.Mint(&s.model.Callers[1])
	const note = `{"note":{"text":"hi"}}`
	for _, header := range [][]string{
		{"Authorization", "Bearer " + token}, {"Authorization", "token " + token}, {"X-Desk-API-Key", token},
		{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("bo:"+token))},
	} {
		ask(t, "POST", s.url+"/notes", note, header...).want(t, 201, `"name":"Bo"`)
	}
	ask(t, "POST", s.url+"/notes?key="+token, note).want(t, 201, `"name":"Bo"`)
	refused := ask(t, "POST", s.url+"/notes", note, "Authorization", "Bearer "+s.Mint(nil))
	if refused.status != 401 || refused.body != "who are you?" || refused.header.Get("Content-Type") != "text/plain" {
		t.Errorf("%+v", refused)
	}
	if journal := ask(t, "GET", s.control+"/journal", "").want(t, 200, `"caller":"bo"`); strings.Contains(journal.body, token) {
		t.Error("the journal holds the token")
	}
}

func TestRecordedCopyShowsOnlyTheRequestsHostAndRoutes(t *testing.T) {
	s := recorded(t)
	made := ask(t, "POST", s.url+"/notes", `{"note":{"text":"hi"}}`, "Host", "copy.test:81", "Authorization", "Bearer "+s.Mint(&s.model.Callers[0]))
	if made.want(t, 201, `"url":"http://copy.test:81/notes/1"`).header.Get("Location") != "http://copy.test:81/notes/1" {
		t.Error(made.header)
	}
	ask(t, "GET", s.url+"/openapi.json", "").want(t, 501, "Not Implemented")
}

func TestATakenPortIsAnInputError(t *testing.T) {
	s := standard(t)
	var input *schemas.InputError
	if _, err := Listen(strings.TrimPrefix(s.url, "http://"), s); !errors.As(err, &input) || !strings.HasPrefix(s.url, "http://127.0.0.1:") {
		t.Errorf("%s: %v", s.url, err)
	}
}
