// Package practice lists the invented systems to try Holdout on. Each is messed up on purpose, and has a
// duty with a known key and example agents.
package practice

import (
	"context"
	"fmt"
	"os"
	"time"

	"holdout/internal/practice/crm"
	"holdout/internal/practice/helpdesk"
	"holdout/internal/practice/internal/kit"
	"holdout/internal/practice/invoices"
	"holdout/internal/suggest"
	"holdout/schemas"
)

// The systems' names.
const (
	CRM      = "crm"
	HelpDesk = "helpdesk"
	Invoices = "invoices"
)

// Names lists the systems.
var Names = []string{CRM, HelpDesk, Invoices}

// DefaultSeed gives the data of the demo and the docs.
const DefaultSeed = 1

// File is named by a relative path with slashes.
type File struct {
	Name string
	Data []byte
}

// Table is a file to ingest. Its key is the column KeyColumn.
type Table struct {
	File
	Entity string
	// Time and Actor name the columns of a history. An export has none, and was taken At.
	Time, Actor string
	At          time.Time
}

// KeyColumn is the key of every Table.
const KeyColumn = "id"

// Setup is what it takes to build a copy and set it a duty.
type Setup struct {
	Tables []Table
	Duty   File
	// Keys say which records were messed up.
	Keys []File
}

// Files lists all of a setup's files.
func (s *Setup) Files() (files []File) {
	for _, t := range s.Tables {
		files = append(files, t.File)
	}
	return append(append(files, s.Keys...), s.Duty)
}

// Standard gives a system's setup for the standard API.
func Standard(system string, seed uint64) (*Setup, error) {
	switch system {
	case CRM:
		data := crm.Generate(seed)
		return crmSetup(data, false, export(crm.Entity, data.Flat(), crm.Exported)), nil
	case HelpDesk:
		history := Table{File: File{"tickets.csv", helpdesk.History(seed)}, Entity: helpdesk.Entity, Time: helpdesk.Time, Actor: helpdesk.Actor}
		return &Setup{Tables: []Table{history}, Duty: File{"close-resolved.yaml", helpdesk.Duty}}, nil
	case Invoices:
		data := invoices.Generate(seed)
		return &Setup{
			Tables: []Table{export(invoices.Entity, data.Invoices(), invoices.Exported), export(invoices.OrderEntity, data.Orders(), invoices.Exported)},
			Duty:   File{"check-invoices.yaml", invoices.Duty}, Keys: []File{{"planted.csv", data.Planted()}},
		}, nil
	}
	return nil, unknown("practice system", system, Names)
}

// Recorded gives the CRM's setup for a copy of its own API, which also needs a recording.
func Recorded(seed uint64) *Setup {
	data := crm.Generate(seed)
	var tables []Table
	for _, e := range data.Exports() {
		tables = append(tables, export(e.Entity, e.CSV, crm.Exported))
	}
	return crmSetup(data, true, tables...)
}

func crmSetup(data *crm.Data, recorded bool, tables ...Table) *Setup {
	return &Setup{Tables: tables, Duty: File{"crm-duplicates.yaml", crm.Duty(recorded)}, Keys: []File{{"duplicates.csv", data.Key()}}}
}

func export(entity string, data []byte, at time.Time) Table {
	return Table{File: File{entity + ".csv", data}, Entity: entity, At: at}
}

func unknown(what, name string, known []string) error {
	return &schemas.InputError{Cause: fmt.Sprintf("there is no %s %q", what, name), Advice: suggest.Advice(name, known)}
}

var agents = map[string][]kit.Agent{CRM: crm.Agents, HelpDesk: helpdesk.Agents, Invoices: invoices.Agents}

// Agents names a system's example agents, best first.
func Agents(system string) (names []string) {
	for _, agent := range agents[system] {
		names = append(names, agent.Name)
	}
	return names
}

// Work does a system's duty as one of its Agents, knowing only what a run gives any agent, and gives its report.
func Work(ctx context.Context, system, name string) (report string, err error) {
	if agents[system] == nil {
		return "", unknown("practice system", system, Names)
	}
	for _, agent := range agents[system] {
		if agent.Name != name {
			continue
		}
		session := kit.Session{Client: kit.Client{BaseURL: os.Getenv("BASE_URL"), Token: os.Getenv("API_TOKEN")}}
		if session.Now, err = time.Parse(time.RFC3339, os.Getenv("NOW")); err != nil || session.BaseURL == "" {
			return "", &schemas.InputError{Cause: "an example agent needs BASE_URL and NOW", Advice: "start it with `holdout run DUTY -- COMMAND`"}
		}
		return agent.Work(ctx, session)
	}
	return "", unknown("example agent", name, Agents(system))
}
