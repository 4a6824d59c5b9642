package crm

import (
	_ "embed" // for the duty
	"slices"
	"strconv"

	"holdout/internal/practice/internal/kit"
)

//go:embed crm-duplicates.yaml
var duty string

// Entity is what the duty is about, and Caller the user as whom it is done on a recorded copy.
const (
	Entity = "contacts"
	Caller = "ops"
)

// Duty gives the duty's text. The standard API has no callers, and a recorded copy needs one.
func Duty(recorded bool) []byte {
	if recorded {
		return []byte(duty + "caller: " + Caller + "\n")
	}
	return []byte(duty)
}

// Export is one table as CSV.
type Export struct {
	Entity string
	CSV    []byte
}

// Exports gives the tables as the service holds them.
func (d *Data) Exports() []Export {
	n := strconv.Itoa
	return []Export{
		{"users", kit.CSV([]string{"id", "login", "name", "role"}, d.users.rows, func(u user) []string {
			return []string{n(u.ID), u.Login, u.Name, u.Role}
		})},
		{"companies", kit.CSV([]string{"id", "name", "domain", "industry", "city", "created_at"}, d.companies.rows, func(c company) []string {
			return []string{n(c.ID), c.Name, c.Domain, c.Industry, c.City, string(c.CreatedAt)}
		})},
		{Entity, d.contactsCSV("company_id", n, "owner_id", n)},
		{"notes", kit.CSV([]string{"id", "contact_id", "author_id", "body", "created_at"}, d.notes.rows, func(r note) []string {
			return []string{n(r.ID), n(r.ContactID), n(r.AuthorID), r.Body, string(r.CreatedAt)}
		})},
	}
}

// Flat gives the contacts alone, with names in place of references.
func (d *Data) Flat() []byte {
	return d.contactsCSV(
		"company", func(id int) string { return d.companies.find(id).Name },
		"owner", func(id int) string { return d.users.find(id).Login })
}

func (d *Data) contactsCSV(companyColumn string, company func(int) string, ownerColumn string, owner func(int) string) []byte {
	header := []string{"id", "first_name", "last_name", "email", "phone", "title", "stage", companyColumn, ownerColumn, "created_at", "updated_at"}
	return kit.CSV(header, d.contacts.rows, func(c contact) []string {
		employer := ""
		if c.CompanyID != nil {
			employer = company(*c.CompanyID)
		}
		return []string{
			strconv.Itoa(c.ID), c.FirstName, c.LastName, orEmpty(c.Email), orEmpty(c.Phone), c.Title, c.Stage,
			employer, owner(c.OwnerID), string(c.CreatedAt), string(c.UpdatedAt),
		}
	})
}

// Key gives the answer key: each contact that has a duplicate, with the lowest id of its cluster.
func (d *Data) Key() []byte {
	var rows [][]string
	for _, cluster := range d.clusters() {
		for _, id := range cluster {
			rows = append(rows, []string{strconv.Itoa(id), strconv.Itoa(cluster[0])})
		}
	}
	return kit.CSV([]string{"id", "cluster"}, rows, slices.Clip)
}

// clusters gives the ids of each person who has several contacts.
func (d *Data) clusters() (clusters [][]int) {
	places := map[int]int{}
	for _, c := range d.contacts.rows {
		at, known := places[d.person[c.ID]]
		if !known {
			at, clusters = len(clusters), append(clusters, nil)
			places[d.person[c.ID]] = at
		}
		clusters[at] = append(clusters[at], c.ID)
	}
	return slices.DeleteFunc(clusters, func(ids []int) bool { return len(ids) < 2 })
}
