package runner

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"holdout/internal/front"
	"holdout/internal/hosting"
	"holdout/schemas"
)

// hostedDir has a folder for each run that waits for its report.
const hostedDir = "hosted"

// HostOptions say how to offer a duty to an agent that runs elsewhere.
type HostOptions struct {
	// Duty is the path of its file, and Agent the name to store the run under.
	Duty, Agent string
	Listen      string
	// URL is where the agent reaches Listen, if that is another address.
	URL string
	// Certificate and Key are PEM files. With none, a certificate is made, unless NoTLS is set.
	Certificate, Key string
	NoTLS            bool
	// Wait is how long the run stays open for its report.
	Wait time.Duration
}

// Handout is all that a hosted agent's operator is given.
type Handout struct {
	RunID     string `json:"run_id"`
	BaseURL   string `json:"base_url"`
	MCPURL    string `json:"mcp_url"`
	ReportURL string `json:"report_url"`
	Token     string `json:"api_token"`
	// Authority is the path of the certificate to trust, if one was made.
	Authority    string    `json:"ca_file,omitempty"`
	Now          string    `json:"now"`
	Instructions string    `json:"instructions"`
	Expires      time.Time `json:"expires"`
}

// Host starts a run, calls ready with what to hand out, and waits for the report. Then, or when the wait is
// over or ctx ends, it audits and stores the run. A run that can't be stored is given along with the error.
func (e Env) Host(ctx context.Context, options HostOptions, ready func(*Handout) error) (*schemas.Run, error) {
	if options.Wait <= 0 {
		return nil, &schemas.InputError{Cause: "--wait is " + options.Wait.String(), Advice: "give a time such as 8h"}
	}
	e = Env{e.Shared()}
	set, err := e.setUp(ctx, options.Duty)
	if err != nil {
		return nil, err
	}
	port, err := hosting.Open(hosting.Options{
		Listen: options.Listen, URL: options.URL, Certificate: options.Certificate, Key: options.Key, NoTLS: options.NoTLS, Lasts: options.Wait,
	})
	if err != nil {
		return nil, err
	}
	defer port.Close()
	if port.Unprotected() {
		e.Notef("Other machines can reach %s, and the token and the records travel there without encryption.", options.Listen)
	}
	s := set.stage(cmp.Or(options.Agent, "hosted"), 1)
	desk, err := hosting.OpenDesk(filepath.Join(e.Dir, hostedDir, s.run.ID))
	if err != nil {
		return nil, err
	}
	defer desk.Close()
	handout := &Handout{
		RunID: s.run.ID, BaseURL: port.URL, MCPURL: port.URL + s.side + MCPPath, ReportURL: port.URL + s.side + "/report", Token: s.token,
		Now: s.now, Instructions: s.instructions, Expires: time.Now().Add(options.Wait).UTC().Truncate(time.Second),
	}
	if port.Authority != nil {
		handout.Authority = filepath.Join(e.Dir, hostedDir, s.run.ID, "ca.pem")
		if err := os.WriteFile(handout.Authority, port.Authority, 0o644); err != nil {
			return nil, err
		}
	}
	// A shifted clock has to stay with the agent's own.
	timer := hosting.NewTimer(s.front, s.duty.TimeLimit, !s.duty.ShiftToToday)
	stranger := sync.OnceFunc(func() { e.Notef("A request without the run's token was refused. Further ones are not shown.") })
	server := port.Serve(s.front.Require(s.token, beside(s.handler(port.URL, timer), s.side+"/report", s.front.Dated(desk)), stranger))
	if err := ready(handout); err != nil {
		server.Close()
		return nil, err
	}
	s.await(ctx, server, desk, timer, options.Wait)
	if run, err := s.conclude(ctx); err != nil {
		return run, err
	}
	desk.Confirm(hosting.Receipt{RunID: s.run.ID, Status: s.run.Status, Score: s.run.Audit.Score})
	return s.run, ctx.Err()
}

// await serves until a hosted run ends, and notes how it did.
func (s *stage) await(ctx context.Context, server *front.Server, desk *hosting.Desk, timer *hosting.Timer, wait time.Duration) {
	run := s.run
	select {
	case <-desk.Arrived():
		run.Status = schemas.RunComplete
	case <-time.After(wait):
		run.Status, run.Ending = schemas.RunTimedOut, "no report came within "+wait.String()
	case <-ctx.Done():
		run.Status, run.Ending = schemas.RunCrashed, "interrupted"
	case err := <-server.Failed:
		run.Status, run.Ending = schemas.RunCrashed, "serving failed: "+err.Error()
	}
	report := desk.Take()
	server.Close()
	run.Report, run.ReportCut = strings.ReplaceAll(report.Text, s.token, "[API_TOKEN]"), report.Cut
	var late bool
	if run.Took, late = timer.End(); late && run.Status == schemas.RunComplete {
		run.Status, run.Ending = schemas.RunTimedOut, "called after its time limit of "+s.duty.TimeLimit.String()
	}
}

// Finished is a hosted run that has been audited and stored.
type Finished struct {
	RunID  string            `json:"run_id"`
	Status schemas.RunStatus `json:"status"`
	Score  float64           `json:"score"`
}

// Finish hands a report to a run that Host keeps open, by default the only one, and waits for its audit.
func (e Env) Finish(ctx context.Context, runID string, report []byte) (*Finished, error) {
	receipt, err := hosting.HandIn(ctx, filepath.Join(e.Dir, hostedDir), runID, report)
	return (*Finished)(receipt), err
}
