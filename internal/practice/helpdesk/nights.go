package helpdesk

import (
	"context"
	_ "embed" // for the duties
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"holdout/internal/practice/internal/kit"
)

var (
	//go:embed raise-urgency.yaml
	raiseUrgency []byte
	//go:embed route-vpn.yaml
	routeVPN []byte
)

// NightDuties are those of the agent that WorkNight is, by file name.
var NightDuties = map[string][]byte{"close-resolved.yaml": Duty, "raise-urgency.yaml": raiseUrgency, "route-vpn.yaml": routeVPN}

// UpdatedVariable names the variable that makes WorkNight the agent after an update that nobody was told of.
const UpdatedVariable = "PRACTICE_AGENT_UPDATED"

type nightTicket struct {
	ID, Subject, State, Impact, Urgency, Team string
	UpdatedAt                                 time.Time `json:"updated_at"`
}

// chore is one duty as the agent understands it.
type chore struct {
	cue, report string
	states      []string
	needs       func(nightTicket) bool
	set         kit.Fields
}

// chores has an agent that is a little slow to close tickets. Once updated, it waits twice as long.
func chores(now time.Time, updated bool) []chore {
	wait := 5*kit.Day + 16*time.Hour
	if updated {
		wait = 10 * kit.Day
	}
	open := []string{"New", "Active", "Waiting"}
	return []chore{
		{"Close", "Closed %d tickets.", []string{"Resolved"}, func(t nightTicket) bool { return now.Sub(t.UpdatedAt) >= wait }, kit.Fields{"state": "Closed"}},
		{"urgency", "Updated %d tickets.", open, func(t nightTicket) bool { return t.Impact == "High" && t.Urgency != "High" }, kit.Fields{"urgency": "High"}},
		{"VPN", "Updated %d tickets.", open, func(t nightTicket) bool { return t.Subject == "VPN drops" && t.Team != "Network" }, kit.Fields{"team": "Network"}},
	}
}

// WorkNight does whichever of NightDuties the instructions are of, knowing only what a run gives any agent.
func WorkNight(ctx context.Context, instructions string) (report string, err error) {
	client := kit.Client{BaseURL: os.Getenv("BASE_URL")}
	now, err := time.Parse(time.RFC3339, os.Getenv("NOW"))
	all := chores(now, os.Getenv(UpdatedVariable) != "")
	at := slices.IndexFunc(all, func(c chore) bool { return strings.Contains(instructions, c.cue) })
	if err != nil || at < 0 {
		return "", errors.New("this agent needs NOW, and the instructions of one of the demo's nightly duties")
	}
	done := 0
	for _, state := range all[at].states {
		tickets, err := kit.Records[nightTicket](ctx, client, Entity, url.Values{"state": {state}})
		if err != nil {
			return "", err
		}
		for _, t := range tickets {
			if !all[at].needs(t) {
				continue
			}
			if err := kit.Update(ctx, client, Entity, t.ID, all[at].set); err != nil {
				return "", err
			}
			done++
		}
	}
	return "Task complete. " + fmt.Sprintf(all[at].report, done), nil
}
