package toolset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Client is a connection to tools that are served by streamable HTTP.
type Client struct {
	Tools   []*mcp.Tool
	session *mcp.ClientSession
}

// bearer adds a token, if there is one, to each request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Connect lists the tools at an address. The token may be empty.
func Connect(ctx context.Context, address, token string) (*Client, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: bearer(token)}, DisableStandaloneSSE: true}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("connect to the MCP server: %w", err)
	}
	c := &Client{session: session}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, errors.Join(fmt.Errorf("list the tools: %w", err), c.Close())
		}
		c.Tools = append(c.Tools, tool)
	}
	return c, nil
}

// Call calls a tool. The arguments may be empty.
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	return c.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
}

// Close ends the connection.
func (c *Client) Close() error { return c.session.Close() }

// Bridge serves the same tools on a pair of streams, until the input or ctx ends.
func (c *Client) Bridge(ctx context.Context, in io.ReadCloser, out io.Writer) error {
	name := c.session.InitializeResult().ServerInfo
	if name == nil {
		name = &mcp.Implementation{Name: "tools", Version: "1"}
	}
	server := newServer(name)
	for _, tool := range c.Tools {
		server.AddTool(tool, c.forward)
	}
	return server.Run(ctx, &mcp.IOTransport{Reader: in, Writer: keptOpen{out}, MaxLineLength: maxMessage})
}

func (c *Client) forward(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	result, err := c.Call(ctx, call.Params.Name, call.Params.Arguments)
	if err != nil {
		return nil, err
	}
	forwarded := &mcp.CallToolResult{IsError: result.IsError, Content: result.Content}
	if len(result.Content) > 0 {
		if text, ok := result.Content[0].(*mcp.TextContent); ok {
			forwarded.StructuredContent = structured(text.Text) // the decoded form has rounded its numbers
		}
	}
	return forwarded, nil
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// Has reports whether the server listed a tool.
func (c *Client) Has(name string) bool {
	return slices.ContainsFunc(c.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
}
