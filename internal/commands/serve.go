package commands

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"holdout/internal/front"
	"holdout/internal/openapi"
	"holdout/internal/runner"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/internal/toolset"
	"holdout/schemas"
)

// ServeOptions say what to serve, and where.
type ServeOptions struct {
	Listen string
	// Control is the control port's address; with none there is no such port.
	Control string
	// MCP is the address of the MCP server; with none there is no such server.
	MCP string
	// Latency and RateLimits make the copy as slow and as strict as the recorded system.
	Latency, RateLimits bool
	// At is by default the log's end.
	At time.Time
	// Callers are the recorded identities to mint tokens for.
	Callers []string
}

// Serving describes a copy that is being served.
type Serving struct {
	URL     string    `json:"url"`
	Control string    `json:"control,omitempty"`
	MCP     string    `json:"mcp,omitempty"`
	At      time.Time `json:"at"`
	// Tokens are by the names of their callers, and last as long as the server.
	Tokens map[string]string `json:"tokens,omitempty"`
	Proof  schemas.Proof     `json:"-"`
}

// Serve serves the copy until ctx ends, and calls ready once its ports are open. Nothing is stored.
func (e Env) Serve(ctx context.Context, options ServeOptions, ready func(*Serving) error) error {
	w, _, err := e.Open()
	if err != nil {
		return err
	}
	b, err := e.LoadBuilt(ctx)
	if err != nil {
		return err
	}
	key, err := secret.Load(w)
	if err != nil {
		return err
	}
	serving := &Serving{At: e.Moment(b, options.At), Tokens: map[string]string{}, Proof: site.ProofOf(w, b)}
	manner, err := e.RecordedPace(ctx, b.Model, options.Latency, options.RateLimits)
	if err != nil {
		return err
	}
	manner.Uncovered = func(call *schemas.Action) { e.Notef("Uncovered: %q: %q", call.Method+" "+call.Path, call.Uncovered) }
	served := front.New(b.Model, b.Copies(serving.At)(), key, serving.At, manner)
	for _, name := range options.Callers {
		caller, advice := site.FindCaller(b.Model, name)
		if caller == nil {
			return &schemas.InputError{Cause: fmt.Sprintf("the copy has no caller %q", name), Advice: advice}
		}
		serving.Tokens[name] = served.Mint(caller)
	}
	server, err := e.listen(options.Listen, served)
	if err != nil {
		return err
	}
	defer server.Close()
	serving.URL = server.URL
	var controlFailed, mcpFailed <-chan error
	if options.Control != "" {
		control, err := e.listen(options.Control, served.Control(server.URL))
		if err != nil {
			return err
		}
		defer control.Close()
		serving.Control, controlFailed = control.URL, control.Failed
	}
	if options.MCP != "" {
		target := toolset.Target{Copy: served, Origin: server.URL}
		if len(options.Callers) > 0 {
			target.Token = serving.Tokens[options.Callers[0]]
		}
		tools, err := e.listenMCP(options.MCP, b.Model, served, target)
		if err != nil {
			return err
		}
		defer tools.Close()
		serving.MCP, mcpFailed = tools.URL+runner.MCPPath, tools.Failed
	}
	if err := ready(serving); err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, ballast))
	select {
	case <-ctx.Done():
	case err = <-server.Failed:
	case err = <-controlFailed:
	case err = <-mcpFailed:
	}
	return err
}

// ballast is memory that is counted but never touched. The records are in mapped files, so without it the heap is
// so small that the collector would run every few hundred calls.
const ballast = 16 << 20

func (e Env) listenMCP(address string, model *schemas.Model, served *front.Front, target toolset.Target) (*front.Server, error) {
	tools, err := toolset.New(model)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle(runner.MCPPath, served.Dated(tools.Handler(target)))
	return e.listen(address, mux)
}

func (e Env) listen(address string, handler http.Handler) (*front.Server, error) {
	server, err := front.Listen(address, handler)
	if err == nil && server.Exposed {
		e.Notef("Other machines can reach %s, and read real records there without encryption.", address)
	}
	return server, err
}

// OpenAPI gives the copy's OpenAPI document, as JSON.
func (e Env) OpenAPI(ctx context.Context) ([]byte, error) {
	b, err := e.LoadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	return openapi.Document(b.Model, "")
}
