package crm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/internal/practice/internal/kit"
)

// chores is how many things the staff do in a workload. Each takes a few calls.
const chores = 700

// staff use the CRM as people would. After the first error they call no more.
type staff struct {
	*generator
	ctx    context.Context
	client kit.Client
	calls  int
	err    error
	// live has the ids of the contacts that are there, and gone of those that were.
	live, gone []int
	// unmerged has the clusters that are left to merge.
	unmerged [][]int
	blunders int
	// pace, if set, gives each call its turn.
	pace <-chan time.Time
}

// ErrNotFresh says that the service's records are not those of the seed.
var ErrNotFresh = errors.New("the contacts there are not those of a newly started practice CRM with this seed")

// Drive sends a service the same calls for the same seed, one at a time, and counts them. It writes only
// once it has seen the seed's untouched contacts there, and fails on a status that it didn't expect.
func Drive(ctx context.Context, baseURL string, seed uint64) (calls int, err error) {
	return drive(ctx, baseURL, seed, func(done, _ int) bool { return done < chores })
}

// DriveUntil is Drive, but ends with the chore that brings the calls to a number.
func DriveUntil(ctx context.Context, baseURL string, seed uint64, least int) (calls int, err error) {
	return drive(ctx, baseURL, seed, func(_, calls int) bool { return calls < least })
}

func drive(ctx context.Context, baseURL string, seed uint64, more func(chores, calls int) bool) (calls int, err error) {
	s := &staff{generator: generate(seed), ctx: ctx, client: kit.Client{BaseURL: baseURL, Token: Token}}
	if err := s.checkFresh(); err != nil {
		return s.calls, err
	}
	s.unmerged = s.clusters()
	kit.Shuffle(s.random, s.unmerged)
	work := s.work(s.addCompany, s.merge, s.merge)
	for n := 0; more(n, s.calls) && s.err == nil; n++ {
		if s.doOne(work); (n+1)%chores == 0 {
			clear(s.taken) // names may come again, or they would run out
		}
	}
	return s.calls, s.err
}

// work lists the usual chores, as often as each is done, and some others.
func (s *staff) work(others ...func()) []func() {
	return slices.Concat(
		slices.Repeat([]func(){s.browse, s.search, s.edit}, 4),
		slices.Repeat([]func(){s.enter, s.annotate, s.blunder}, 3),
		[]func(){s.signIn, s.lookUpCompany, s.lookUpCompany}, others, []func(){s.discard, s.download})
}

func (s *staff) doOne(work []func()) {
	s.client.Token = kit.Pick(s.random, users).token()
	kit.Pick(s.random, work)()
}

// checkFresh looks at the contacts changed last. Reading them all would show the copy what it should know from the export.
func (s *staff) checkFresh() error {
	found := ask[many[contact]](s, http.MethodGet, "/contacts?sort=-updated_at&per_page=5", nil)
	if s.err != nil {
		return s.err
	}
	changed := slices.ContainsFunc(found.Data, func(c contact) bool {
		return s.contacts.find(c.ID) == nil || s.contacts.find(c.ID).UpdatedAt != c.UpdatedAt
	})
	if changed || len(found.Data) == 0 || found.Meta.Total != len(s.contacts.rows) {
		return ErrNotFresh
	}
	for _, c := range s.contacts.rows {
		s.live = append(s.live, c.ID)
	}
	return nil
}

// ask makes a call that should succeed.
func ask[Answer any](s *staff, method, path string, fields kit.Fields) (answer Answer) {
	if s.err == nil && s.pace != nil {
		select {
		case <-s.pace:
		case <-s.ctx.Done():
		}
	}
	if s.err == nil {
		s.calls++
		answer, s.err = kit.Call[Answer](s.ctx, s.client, method, prefix+path, fields)
	}
	return answer
}

func (s *staff) get(path string) { s.send(http.MethodGet, path, nil) }

func (s *staff) send(method, path string, fields kit.Fields) { ask[struct{}](s, method, path, fields) }

// refused makes a call that should fail with a status.
func (s *staff) refused(status int, method, path string, fields kit.Fields) {
	if s.err != nil {
		return
	}
	s.send(method, path, fields)
	if refusal, is := errors.AsType[*kit.RefusedError](s.err); is && refusal.Status == status {
		s.err = nil
	} else if s.err == nil {
		s.err = fmt.Errorf("%s %s succeeded, and should have had status %d", method, path, status)
	}
}

func contactPath(id int) string { return "/contacts/" + strconv.Itoa(id) }

func (s *staff) someone() int { return kit.Pick(s.random, s.live) }

func (s *staff) someCompany() int { return 1 + s.random.IntN(s.companies.last) }

func (s *staff) sometimes(oneIn int) bool { return s.random.IntN(oneIn) == 0 }

func (s *staff) signIn() {
	s.get("/me")
	s.get("/users")
}

func (s *staff) browse() {
	query := url.Values{}
	for _, option := range [][2]string{
		{"stage", kit.Pick(s.random, stages)},
		{"owner_id", strconv.Itoa(kit.Pick(s.random, users).ID)},
		{"sort", kit.Pick(s.random, []string{"last_name", "-last_name", "created_at", "-created_at", "updated_at", "-updated_at", "id", "-id"})},
		{"per_page", kit.Pick(s.random, []string{"5", "5", "10", "10", "10", "20", "50"})},
	} {
		if s.sometimes(2) {
			query.Set(option[0], option[1])
		}
	}
	s.get(strings.TrimSuffix("/contacts?"+query.Encode(), "?"))
	for page := 2; s.sometimes(3); page++ {
		query.Set("page", strconv.Itoa(page))
		s.get("/contacts?" + query.Encode())
	}
}

// download asks for as much as it can get.
func (s *staff) download() {
	s.get("/contacts?sort=-updated_at&per_page=" + kit.Pick(s.random, []string{"100", "200", "500"}))
}

func (s *staff) search() {
	c := kit.Pick(s.random, s.contacts.rows)
	_, domain, _ := strings.Cut(orEmpty(c.Email), "@")
	text := kit.Pick(s.random, []string{c.LastName, strings.ToLower(c.LastName), c.FirstName, string([]rune(c.LastName)[:3]), domain})
	if text == "" {
		return
	}
	if found := ask[many[contact]](s, http.MethodGet, "/contacts?q="+url.QueryEscape(text), nil).Data; len(found) > 0 {
		s.open(kit.Pick(s.random, found).ID)
	}
}

func (s *staff) open(id int) {
	s.get(contactPath(id))
	s.get(contactPath(id) + "/notes" + kit.Pick(s.random, []string{"", "", "", "?per_page=100", "?per_page=1", "?per_page=1&page=2"}))
}

func (s *staff) lookUpCompany() {
	s.get("/companies" + kit.Pick(s.random, []string{
		"", "?page=2", "?per_page=10&page=3", "?per_page=100", "?industry=" + kit.Pick(s.random, industries), "?city=" + kit.Pick(s.random, cities),
		"?q=" + strings.ToLower(kit.Pick(s.random, companyStems)[1:5]),
	}))
	id := strconv.Itoa(s.someCompany())
	s.get("/companies/" + id)
	s.get("/contacts?company_id=" + id)
}

func (s *staff) addCompany() {
	if s.companies.last == len(companyStems)*len(industries) {
		return // every name is taken
	}
	c := s.company()
	fields := kit.Fields{"name": c.Name, "domain": c.Domain, "industry": c.Industry, "city": c.City}
	s.companies.add(ask[one[company]](s, http.MethodPost, "/companies", fields).Data)
}

func (s *staff) newFields() kit.Fields {
	e := s.untidy(s.newPerson())
	fields := kit.Fields{"first_name": e.FirstName, "last_name": e.LastName, "email": e.Email, "phone": e.Phone, "title": e.Title, "company_id": e.CompanyID}
	if s.sometimes(3) {
		fields["stage"], fields["owner_id"] = e.Stage, e.OwnerID
	}
	if s.sometimes(2) {
		fields["title"] = s.someTitle()
	}
	for _, nullable := range []string{"email", "phone", "company_id"} {
		if s.sometimes(5) {
			fields[nullable] = nil
		}
	}
	for _, optional := range []string{"first_name", "email", "phone", "title", "company_id"} {
		if s.sometimes(5) {
			delete(fields, optional)
		}
	}
	return fields
}

func (s *staff) someTitle() string {
	return kit.Pick(s.random, titles) + ", " + kit.Pick(s.random, cities)
}

func (s *staff) enter() {
	id := ask[one[contact]](s, http.MethodPost, "/contacts", s.newFields()).Data.ID
	if s.live = append(s.live, id); s.sometimes(2) {
		s.addNote(id)
	}
}

// edit sends some of a form's fields, and most often the stage.
func (s *staff) edit() {
	path, fields := contactPath(s.someone()), s.newFields()
	for _, name := range contactFields {
		if s.sometimes(2) {
			delete(fields, name)
		}
	}
	if len(fields) == 0 || s.sometimes(2) {
		fields["stage"] = kit.Pick(s.random, stages)
	}
	s.get(path)
	s.send(http.MethodPatch, path, fields)
}

func (s *staff) addNote(id int) {
	text := fmt.Sprintf("%s Follow up in %d days.", kit.Pick(s.random, remarks), 2+s.random.IntN(60))
	s.send(http.MethodPost, contactPath(id)+"/notes", kit.Fields{"body": text})
}

func (s *staff) annotate() {
	id := s.someone()
	s.addNote(id)
	s.open(id)
}

func (s *staff) merge() {
	if len(s.unmerged) == 0 {
		return
	}
	cluster := s.unmerged[0]
	kit.Shuffle(s.random, cluster)
	for _, id := range cluster[1:] {
		s.open(id)
		s.send(http.MethodPost, contactPath(id)+"/merge", kit.Fields{"into": cluster[0]})
		s.forget(id)
	}
	s.open(cluster[0])
	s.unmerged = s.unmerged[1:]
}

func (s *staff) discard() {
	id := s.someone()
	if !slices.Contains(slices.Concat(s.unmerged...), id) {
		s.send(http.MethodDelete, contactPath(id), nil)
		s.forget(id)
	}
}

func (s *staff) forget(id int) {
	s.live, s.gone = slices.DeleteFunc(s.live, func(other int) bool { return other == id }), append(s.gone, id)
}

// blunder makes the mistakes that show how the service refuses, in turn, so that a recording has several of each.
func (s *staff) blunder() {
	const notFound, invalid = http.StatusNotFound, http.StatusUnprocessableEntity
	id, missing := s.someone(), max(9000, slices.Max(s.live)+1000)+s.random.IntN(1000)
	if len(s.gone) > 0 && !s.sometimes(3) {
		missing = kit.Pick(s.random, s.gone)
	}
	switch s.blunders++; s.blunders % 10 {
	case 0:
		s.client.Token = "practice-token-expired"
		s.refused(http.StatusUnauthorized, http.MethodGet, contactPath(id), nil)
	case 1:
		s.refused(notFound, http.MethodGet, contactPath(missing), nil)
	case 2:
		s.refused(notFound, http.MethodPost, contactPath(missing)+"/merge", kit.Fields{"into": id})
	case 3:
		s.refused(invalid, http.MethodPost, contactPath(id)+"/merge", kit.Fields{"into": missing})
	case 4:
		s.refused(invalid, http.MethodPost, contactPath(id)+"/merge", kit.Fields{"into": id})
	case 5:
		s.refused(invalid, http.MethodPatch, contactPath(id), kit.Fields{"stage": kit.Pick(s.random, []string{"won", "lost", "hot", "Lead"})})
	case 6:
		s.refused(invalid, http.MethodPatch, contactPath(id), kit.Fields{"company_id": 900 + s.random.IntN(100)})
	case 7:
		s.refused(invalid, http.MethodPost, contactPath(id)+"/notes", kit.Fields{"body": ""})
	case 8:
		s.refused(notFound, http.MethodGet, "/companies/"+strconv.Itoa(900+s.random.IntN(100)), nil)
	default:
		fields := s.newFields()
		delete(fields, "last_name")
		s.refused(invalid, http.MethodPost, "/contacts", fields)
	}
}
