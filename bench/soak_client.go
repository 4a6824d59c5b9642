//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
)

// soakClient works on the tickets of its own teams, so it knows the right answer to each of its calls, whatever
// the others do meanwhile.
type soakClient struct {
	server *server
	random *rand.Rand
	teams  []*team
	// changes counts the calls that changed a record.
	changes int
}

type team struct {
	name    string
	tickets []ticket
	// size is the number of tickets that it started with, and stays near.
	size int
	// gone is the number of the ticket that was deleted or merged last.
	gone string
}

// step makes one call, and checks its answer.
func (c *soakClient) step(ctx context.Context) error {
	team := pick(c.random, c.teams)
	at := c.random.IntN(len(team.tickets))
	t := &team.tickets[at]
	path := c.server.URL + "/ticket/" + t.Number
	switch chance := c.random.IntN(100); {
	case chance < 48:
		return expect(ctx, http.MethodGet, path, "", *t)
	case chance < 68:
		q := drawQuery(c.random, *t)
		q.filters = append(slices.DeleteFunc(q.filters, func(f filter) bool { return f.field == "team" }), filter{"team", team.name})
		return c.server.checkPage(ctx, q, q.answer(team.tickets))
	case chance < 86:
		return expect(ctx, http.MethodPatch, path, c.edit(t), *t)
	case chance < 94 && len(team.tickets) <= team.size:
		return c.create(ctx, team, *t)
	case chance < 94:
		return c.remove(ctx, team, at)
	case chance < 96 && team.gone != "":
		_, err := request(ctx, http.MethodGet, c.server.URL+"/ticket/"+team.gone, "", http.StatusNotFound)
		return err
	case chance < 98: // is refused halfway, and must leave no trace
		_, err := request(ctx, http.MethodPatch, path, `{"state":"Lost","impact":"high"}`, http.StatusUnprocessableEntity)
		return err
	case chance < 99:
		return c.callTool(ctx, "get_ticket", fmt.Sprintf(`{"key":%q}`, t.Number), t)
	default:
		return c.callTool(ctx, "update_ticket", fmt.Sprintf(`{"key":%q,"body":%s}`, t.Number, c.edit(t)), t)
	}
}

func (c *soakClient) edit(t *ticket) string {
	before, body := *t, ""
	for *t == before {
		body = t.edit(c.random)
	}
	c.changes++
	return body
}

func expect(ctx context.Context, method, url, body string, want ticket) error {
	got, err := requestJSON[ticket](ctx, method, url, body, http.StatusOK)
	if err == nil && got != want {
		err = fmt.Errorf("%s %s %s gave %+v, not %+v", method, url, body, got, want)
	}
	return err
}

func (c *soakClient) create(ctx context.Context, team *team, like ticket) error {
	want := like
	want.State, want.Assignee, want.Subject = "New", "", fmt.Sprint("Follow-up ", c.random.Uint32())
	want.stamp()
	want.OpenedAt = want.UpdatedAt
	body := fmt.Sprintf(`{"state":"New","impact":%d,"urgency":%d,"category":%q,"team":%q,"caller":%q,"subject":%q,"cost":%.2f}`,
		want.Impact, want.Urgency, want.Category, want.Team, want.Caller, want.Subject, want.Cost)
	got, err := requestJSON[ticket](ctx, http.MethodPost, c.server.URL+"/ticket", body, http.StatusCreated)
	if want.Number = got.Number; err == nil && got != want {
		err = fmt.Errorf("creating %s gave %+v, not %+v", body, got, want)
	}
	team.tickets = append(team.tickets, want)
	c.changes++
	return err
}

func (c *soakClient) remove(ctx context.Context, team *team, at int) error {
	last := len(team.tickets) - 1
	team.gone, team.tickets[at], team.tickets = team.tickets[at].Number, team.tickets[last], team.tickets[:last]
	c.changes++
	path := c.server.URL + "/ticket/" + team.gone
	if c.random.IntN(2) == 0 {
		survivor := pick(c.random, team.tickets)
		return expect(ctx, http.MethodPost, path+"/merge", fmt.Sprintf(`{"into":%q}`, survivor.Number), survivor)
	}
	_, err := request(ctx, http.MethodDelete, path, "", http.StatusNoContent)
	return err
}

func (c *soakClient) callTool(ctx context.Context, name, arguments string, want *ticket) error {
	message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
	got, err := request(ctx, http.MethodPost, c.server.MCP, message, http.StatusOK)
	if err != nil {
		return err
	}
	var answer struct {
		Result struct {
			Record ticket `json:"structuredContent"`
		} `json:"result"`
	}
	if err := json.Unmarshal(got.body, &answer); err != nil || answer.Result.Record != *want {
		return errors.Join(fmt.Errorf("%s gave %s, not %+v", message, got.body, *want), err)
	}
	return nil
}
