package crm

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"

	"holdout/internal/practice/internal/kit"
)

// fewestContacts keeps the staff from deleting everyone.
const fewestContacts = 100

// ErrNotPractice says that a service is some other than the practice CRM.
var ErrNotPractice = errors.New("the users there are not those of the practice CRM")

// KeepBusy does Drive's everyday chores on whatever contacts a service has, a call at each interval, until
// ctx ends, which is no error. It writes only once it has seen the practice CRM's users there.
func KeepBusy(ctx context.Context, baseURL string, seed uint64, interval time.Duration) (calls int, err error) {
	s := &staff{generator: generate(seed), ctx: ctx, client: kit.Client{BaseURL: baseURL, Token: Token}}
	s.random = rand.New(rand.NewPCG(2026, seed)) // or the chores would be Drive's over again
	if found := ask[many[user]](s, http.MethodGet, "/users", nil); s.err == nil && !slices.Equal(found.Data, users) {
		return s.calls, ErrNotPractice
	}
	s.takeStock()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	s.pace = ticker.C
	for work := s.work(s.discard, s.discard); s.err == nil; {
		clear(s.taken) // names may come again, or they would run out
		if len(s.live) < fewestContacts {
			s.enter()
		} else {
			s.doOne(work)
		}
		s.gone = s.gone[max(0, len(s.gone)-fewestContacts):]
	}
	if ctx.Err() != nil {
		return s.calls, nil
	}
	return s.calls, s.err
}

func (s *staff) takeStock() {
	for page := 1; s.err == nil; page++ {
		found := ask[many[contact]](s, http.MethodGet, "/contacts?per_page=100&page="+strconv.Itoa(page), nil)
		for _, c := range found.Data {
			s.live = append(s.live, c.ID)
		}
		if len(found.Data) == 0 || len(s.live) >= found.Meta.Total {
			return
		}
	}
}
