package crm

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const defaultPageSize, maxPageSize = 25, 100

// page answers with the window of rows that the call asks for.
func page[T any](c *call, rows []T) reply {
	query := c.URL.Query()
	number, badNumber := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size, badSize := strconv.Atoi(cmp.Or(query.Get("per_page"), strconv.Itoa(defaultPageSize)))
	if badNumber != nil || badSize != nil || number < 1 || size < 1 {
		return invalid("page and per_page must be positive numbers")
	}
	size = min(size, maxPageSize)
	start := min(min(number-1, len(rows))*size, len(rows))
	answer := many[T]{Data: append([]T{}, rows[start:min(start+size, len(rows))]...)}
	answer.Meta.Page, answer.Meta.PerPage, answer.Meta.Total = number, size, len(rows)
	return encode(http.StatusOK, answer)
}

func where[T any](rows []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(rows), func(r T) bool { return !keep(r) })
}

// filters reports whether a parameter is missing, or has the value.
func (c *call) filters(param, value string) bool {
	return !c.URL.Query().Has(param) || c.URL.Query().Get(param) == value
}

// finds reports whether the search text is in one of the texts, in any letter case.
func (c *call) finds(texts ...string) bool {
	q := strings.ToLower(c.URL.Query().Get("q"))
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), q) })
}

func (s *service) listCompanies(c *call) reply {
	return page(c, where(s.companies.rows, func(r company) bool {
		return c.finds(r.Name) && c.filters("industry", r.Industry) && c.filters("city", r.City)
	}))
}

var contactOrders = map[string]func(a, b contact) int{
	"id":         func(a, b contact) int { return a.ID - b.ID },
	"last_name":  func(a, b contact) int { return cmp.Compare(a.LastName, b.LastName) },
	"created_at": func(a, b contact) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) },
	"updated_at": func(a, b contact) int { return cmp.Compare(a.UpdatedAt, b.UpdatedAt) },
}

func (s *service) listContacts(c *call) reply {
	word, descending := strings.CutPrefix(cmp.Or(c.URL.Query().Get("sort"), "id"), "-")
	order := contactOrders[word]
	if order == nil {
		return invalid("sort must be id, last_name, created_at or updated_at")
	}
	rows := where(s.contacts.rows, func(r contact) bool {
		employer := ""
		if r.CompanyID != nil {
			employer = strconv.Itoa(*r.CompanyID)
		}
		return c.finds(r.FirstName, r.LastName, orEmpty(r.Email)) && c.filters("stage", r.Stage) &&
			c.filters("owner_id", strconv.Itoa(r.OwnerID)) && c.filters("company_id", employer)
	})
	slices.SortStableFunc(rows, func(a, b contact) int {
		if descending {
			return order(b, a)
		}
		return order(a, b)
	})
	views := make([]contactView, len(rows))
	for i, r := range rows {
		views[i] = s.view(r)
	}
	return page(c, views)
}

func (s *service) listNotes(c *call, r *contact) reply {
	return page(c, where(s.notes.rows, func(n note) bool { return n.ContactID == r.ID }))
}

// contactView is a contact as the API shows it.
type contactView struct {
	contact
	Company *companyView `json:"company"`
}

type companyView struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

func (s *service) view(r contact) contactView {
	v := contactView{contact: r}
	if r.CompanyID != nil {
		v.Company = &companyView{*r.CompanyID, s.companies.find(*r.CompanyID).Name}
	}
	return v
}

func (s *service) showContact(_ *call, r *contact) reply { return data(http.StatusOK, s.view(*r)) }
