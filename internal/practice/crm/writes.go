package crm

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
)

var contactFields = []string{"first_name", "last_name", "email", "phone", "title", "stage", "company_id", "owner_id"}

const knownStages = " must be lead, prospect, customer or former"

// decode lays the body's members over a record, and says what is wrong with them, if anything.
func decode[T any](c *call, record *T, writable ...string) (problem string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(c.body, &members) != nil || members == nil {
		return "the body must be a JSON object"
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(writable, name) {
			return name + " can't be set"
		}
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(c.body, record)); is {
		return wrong.Field + " has the wrong type"
	}
	return ""
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (s *service) createCompany(c *call) reply {
	r := company{ID: s.companies.nextID(), CreatedAt: c.now}
	if problem := decode(c, &r, "name", "domain", "industry", "city"); problem != "" {
		return invalid(problem)
	}
	if blank(r.Name) {
		return invalid("name is required")
	}
	s.companies.add(r)
	return data(http.StatusCreated, r)
}

// edited gives a contact with the call's fields. It shares no memory with the stored one, which a refusal must leave alone.
func (s *service) edited(c *call, r contact) (_ contact, problem string) {
	r.Email, r.Phone, r.CompanyID, r.UpdatedAt = cloned(r.Email), cloned(r.Phone), cloned(r.CompanyID), c.now
	switch problem = decode(c, &r, contactFields...); {
	case problem != "":
	case blank(r.LastName):
		problem = "last_name is required"
	case !slices.Contains(stages, r.Stage):
		problem = "stage" + knownStages
	case r.CompanyID != nil && s.companies.find(*r.CompanyID) == nil:
		problem = "company_id names no company"
	case s.users.find(r.OwnerID) == nil:
		problem = "owner_id names no user"
	}
	return r, problem
}

func cloned[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func (s *service) createContact(c *call) reply {
	r, problem := s.edited(c, contact{ID: s.contacts.nextID(), Stage: s.settings.DefaultStage, OwnerID: c.user.ID, CreatedAt: c.now})
	if problem != "" {
		return invalid(problem)
	}
	s.contacts.add(r)
	return data(http.StatusCreated, s.view(r))
}

func (s *service) updateContact(c *call, stored *contact) reply {
	r, problem := s.edited(c, *stored)
	if problem != "" {
		return invalid(problem)
	}
	*stored = r
	return data(http.StatusOK, s.view(r))
}

func (s *service) deleteContact(_ *call, r *contact) reply {
	s.notes.rows = where(s.notes.rows, func(n note) bool { return n.ContactID != r.ID })
	s.contacts.remove(r.ID)
	return reply{status: http.StatusNoContent}
}

// mergeContact removes the contact in the path. Its notes go to the survivor, which keeps its own fields.
func (s *service) mergeContact(c *call, r *contact) reply {
	var body struct {
		Into int `json:"into"`
	}
	if problem := decode(c, &body, "into"); problem != "" {
		return invalid(problem)
	}
	survivor := s.contacts.find(body.Into)
	switch survivor {
	case nil:
		return invalid("into names no contact")
	case r:
		return invalid("a contact can't be merged into itself")
	}
	for i := range s.notes.rows {
		if n := &s.notes.rows[i]; n.ContactID == r.ID {
			n.ContactID = survivor.ID
		}
	}
	survivor.UpdatedAt = c.now
	answer := data(http.StatusOK, s.view(*survivor))
	s.contacts.remove(r.ID)
	return answer
}

func (s *service) createNote(c *call, r *contact) reply {
	n := note{ID: s.notes.nextID(), ContactID: r.ID, AuthorID: c.user.ID, CreatedAt: c.now}
	if problem := decode(c, &n, "body"); problem != "" {
		return invalid(problem)
	}
	if blank(n.Body) {
		return invalid("body is required")
	}
	s.notes.add(n)
	return data(http.StatusCreated, n)
}

func (s *service) changeSettings(c *call) reply {
	changed := s.settings
	if problem := decode(c, &changed, "default_stage"); problem != "" {
		return invalid(problem)
	}
	if !slices.Contains(stages, changed.DefaultStage) {
		return invalid("default_stage" + knownStages)
	}
	s.settings = changed
	return data(http.StatusOK, changed)
}
