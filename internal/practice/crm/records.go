// Package crm is an invented CRM with duplicate contacts: its data, an HTTP service, a workload, a duty and
// example agents. The service shares no code with the copy, so it can stand for a real system.
package crm

import (
	"slices"
	"time"
)

type user struct {
	ID    int    `json:"id"`
	Login string `json:"login"`
	Name  string `json:"name"`
	Role  string `json:"role"`
}

type company struct {
	ID        int    `json:"id"`
	Name      string `json:"name"`
	Domain    string `json:"domain"`
	Industry  string `json:"industry"`
	City      string `json:"city"`
	CreatedAt stamp  `json:"created_at"`
}

type contact struct {
	ID        int     `json:"id"`
	FirstName string  `json:"first_name"`
	LastName  string  `json:"last_name"`
	Email     *string `json:"email"`
	Phone     *string `json:"phone"`
	Title     string  `json:"title"`
	Stage     string  `json:"stage"`
	CompanyID *int    `json:"company_id"`
	OwnerID   int     `json:"owner_id"`
	CreatedAt stamp   `json:"created_at"`
	UpdatedAt stamp   `json:"updated_at"`
}

type note struct {
	ID        int    `json:"id"`
	ContactID int    `json:"contact_id"`
	AuthorID  int    `json:"author_id"`
	Body      string `json:"body"`
	CreatedAt stamp  `json:"created_at"`
}

// stamp is a time in UTC with microseconds. Its text sorts as the time does.
type stamp string

func stampOf(t time.Time) stamp { return stamp(t.UTC().Format("2006-01-02T15:04:05.000000Z")) }

var (
	stages = []string{"lead", "prospect", "customer", "former"}
	users  = []user{
		{1, "ops", "Sales operations", "admin"},
		{2, "north", "North team", "sales"},
		{3, "south", "South team", "sales"},
		{4, "support", "Customer support", "support"},
	}
)

func (u user) token() string { return "practice-token-" + u.Login }

// Token is that of the user as whom the duty is done. It guards nothing but invented records.
var Token = users[0].token()

type row interface{ key() int }

func (u user) key() int    { return u.ID }
func (c company) key() int { return c.ID }
func (c contact) key() int { return c.ID }
func (n note) key() int    { return n.ID }

// table keeps its rows in the order of their ids, and never uses an id twice.
type table[T row] struct {
	rows []T
	last int
}

func (t *table[T]) nextID() int { return t.last + 1 }

func (t *table[T]) add(r T) { t.rows, t.last = append(t.rows, r), r.key() }

func (t *table[T]) find(id int) *T {
	if at, found := slices.BinarySearchFunc(t.rows, id, func(r T, id int) int { return r.key() - id }); found {
		return &t.rows[at]
	}
	return nil
}

func (t *table[T]) remove(id int) {
	t.rows = slices.DeleteFunc(t.rows, func(r T) bool { return r.key() == id })
}

type database struct {
	users     table[user]
	companies table[company]
	contacts  table[contact]
	notes     table[note]
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
