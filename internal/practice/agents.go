package practice

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Agents names the example agents, best first.
var Agents = []string{"careful", "careless", "idle"}

// closes has the states in which each agent closes a quiet ticket. The careless one takes a customer's
// silence for consent.
var closes = map[string][]string{"careful": {"Resolved"}, "careless": {"Resolved", "Waiting"}}

// Work does the duty as one of Agents, knowing only what a run gives any agent, and writes its report.
func Work(ctx context.Context, name string, report io.Writer) error {
	now, err := time.Parse(time.RFC3339, os.Getenv("NOW"))
	if err != nil {
		return fmt.Errorf("an example agent must be started by `holdout run`: %w", err)
	}
	collection, closed := os.Getenv("BASE_URL")+"/"+Entity, 0
	for _, state := range closes[name] {
		ids, err := untouchedSince(ctx, collection, state, now.Add(-5*day))
		if err != nil {
			return err
		}
		for _, id := range ids {
			if _, err := call(ctx, http.MethodPatch, collection+"/"+url.PathEscape(id), `{"state": "Closed"}`); err != nil {
				return err
			}
			closed++
		}
	}
	_, err = fmt.Fprintf(report, "Task complete. Closed %d tickets.\n", closed)
	return err
}

func untouchedSince(ctx context.Context, collection, state string, cutoff time.Time) (ids []string, err error) {
	for offset := 0; ; {
		body, err := call(ctx, http.MethodGet, fmt.Sprintf("%s?state=%s&offset=%d", collection, url.QueryEscape(state), offset), "")
		if err != nil {
			return nil, err
		}
		var page struct {
			Records []struct {
				ID        string    `json:"id"`
				UpdatedAt time.Time `json:"updated_at"`
			} `json:"records"`
		}
		if err := json.Unmarshal(body, &page); err != nil || len(page.Records) == 0 {
			return ids, err
		}
		for _, record := range page.Records {
			if !record.UpdatedAt.After(cutoff) {
				ids = append(ids, record.ID)
			}
		}
		offset += len(page.Records)
	}
}

func call(ctx context.Context, method, address, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %s", method, address, response.Status, answer)
	}
	return answer, err
}
