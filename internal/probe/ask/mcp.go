package ask

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

// converseByMCP calls the tool once a turn, in one session.
func (x *exchange) converseByMCP() error {
	way := &mcp.StreamableClientTransport{Endpoint: x.address.String(), HTTPClient: x.client, DisableStandaloneSSE: true, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "holdout-probe", Version: "1"}, nil).Connect(x.meter.ctx, way, nil)
	if err != nil {
		return x.turns(func() (probe.Reply, error) { return x.beneath(err) })
	}
	err = x.turns(func() (probe.Reply, error) { return x.callTool(session) })
	if err == nil {
		_ = session.Close() // the answers stand, however the session ends
	} else {
		context.AfterFunc(x.meter.ctx, func() { _ = session.Close() }) // once the error has been classified
	}
	return err
}

func (x *exchange) callTool(session *mcp.ClientSession) (probe.Reply, error) {
	arguments := json.RawMessage("{}")
	if !x.target.Body.IsNil() {
		arguments = x.render(x.target.Body).AppendJSON(nil)
	}
	result, err := session.CallTool(asAnswer(x.meter.ctx), &mcp.CallToolParams{Name: x.target.Tool, Arguments: arguments})
	if err != nil {
		return x.beneath(err)
	}
	var parts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			parts = append(parts, text.Text)
		}
	}
	reply := probe.Reply{Status: http.StatusOK, Text: strings.Join(parts, "\n")}
	if result.IsError {
		return reply, failed(probe.Wrong, "error", "the tool reports an error")
	}
	// The text comes first, since the client has rounded the numbers of the structured form.
	document, err := value.ParseJSON([]byte(reply.Text))
	if (err != nil || document.Kind() != value.KindObject) && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent) // it came from JSON
		document, err = value.ParseJSON(data)
	}
	if err == nil {
		reply.JSON = string(document.AppendJSON(nil))
	}
	if reply.Text == "" {
		reply.Text = reply.JSON
	}
	return reply, nil
}

// beneath gives what went wrong in HTTP, which the MCP client's errors don't always keep.
func (x *exchange) beneath(err error) (probe.Reply, error) {
	switch last := x.meter.latest(); {
	case x.meter.ctx.Err() != nil:
		return probe.Reply{}, err
	case last.err != nil:
		return probe.Reply{}, last.err
	case last.status != 0 && !success(last.status) && last.status != http.StatusBadRequest: // with which the server says why
		return probe.Reply{Status: last.status}, nil
	}
	return probe.Reply{}, failed(probe.Wrong, "error", "the MCP server fails: %v", err)
}
