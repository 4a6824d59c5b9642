package toolset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/schemas/value"
)

// maxMessage leaves room for the largest body that a copy takes.
const maxMessage = 9 << 20

// Copy is where calls go.
type Copy interface {
	http.Handler
	// Refused is told of a call whose arguments made no request.
	Refused(method, path string, arguments []byte)
}

// Target is a copy as a client of the tools reaches it.
type Target struct {
	Copy Copy
	// Origin is the copy's address, for the URLs in answers.
	Origin string
	// Token goes with the calls of a client that sends no Authorization header. It may be empty.
	Token string
	// Guarded means that only who knows a secret gets this far, so any Host header will do.
	Guarded bool
}

// Handler serves the tools by streamable HTTP. It keeps no sessions.
func (s *Set) Handler(target Target) http.Handler {
	server := newServer(&mcp.Implementation{Name: "records", Version: "1"})
	for _, t := range s.tools {
		server.AddTool(t.spec, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return t.call(ctx, target, call), nil
		})
	}
	s.serveRecorded(server, target)
	return http.NewCrossOriginProtection().Handler(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: target.Guarded, MaxRequestBodyBytes: maxMessage}))
}

// newServer says that its tools never change, so that no client holds a stream open to hear of it.
func newServer(name *mcp.Implementation) *mcp.Server {
	return mcp.NewServer(name, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
}

func (t *tool) call(ctx context.Context, target Target, call *mcp.CallToolRequest) *mcp.CallToolResult {
	request, err := t.request(ctx, target.Origin, call.Params.Arguments)
	if err != nil {
		target.Copy.Refused(t.route.Method, strings.TrimPrefix(t.route.String(), t.route.Method+" "), call.Params.Arguments)
		return &mcp.CallToolResult{IsError: true, Content: texts("Invalid arguments: " + err.Error())}
	}
	return t.result(target.send(request, call))
}

func (target Target) send(request *http.Request, call *mcp.CallToolRequest) *answer {
	if call.Extra != nil && call.Extra.Header.Get("Authorization") != "" {
		request.Header.Set("Authorization", call.Extra.Header.Get("Authorization"))
	} else if target.Token != "" {
		request.Header.Set("Authorization", "Bearer "+target.Token)
	}
	a := &answer{header: http.Header{}}
	target.Copy.ServeHTTP(a, request)
	return a
}

func (t *tool) request(ctx context.Context, origin string, data json.RawMessage) (*http.Request, error) {
	arguments, err := t.read(data)
	if err != nil {
		return nil, err
	}
	var (
		body  []byte
		query []string
	)
	inPath := map[string]string{}
	for _, a := range t.arguments {
		switch v := arguments.Get(a.name); {
		case v.IsNil():
		case a.in == inBody:
			body = v.AppendJSON(nil)
		case a.in == "path" && (!v.IsScalar() || v.String() == ""):
			return nil, fmt.Errorf("%q must be a text or a number", a.name)
		case a.in == "path":
			inPath[a.parameter] = v.String()
		case v.Kind() == value.KindList:
			for _, item := range v.Items() {
				query = append(query, url.QueryEscape(a.parameter)+"="+url.QueryEscape(item.String()))
			}
			if len(v.Items()) == 0 { // leaving the filter out would select every record
				return nil, fmt.Errorf("%q is an empty list", a.name)
			}
		default:
			query = append(query, url.QueryEscape(a.parameter)+"="+url.QueryEscape(v.String()))
		}
	}
	address := origin
	for _, segment := range t.route.Segments {
		address += "/" + url.PathEscape(segment.Text+inPath[segment.Param]+segment.Suffix)
	}
	if len(query) > 0 {
		address += "?" + strings.Join(query, "&")
	}
	request, err := http.NewRequestWithContext(ctx, t.route.Method, address, bytes.NewReader(body))
	if err == nil && body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

// read checks the arguments' names. Their values are the copy's to judge.
func (t *tool) read(data json.RawMessage) (value.V, error) {
	arguments := value.Absent()
	if len(data) > 0 {
		var err error
		if arguments, err = value.ParseJSON(data); err != nil || !arguments.IsNil() && arguments.Kind() != value.KindObject {
			return arguments, errors.New("they must be an object")
		}
	}
	var names []string
	for _, a := range t.arguments {
		names = append(names, a.name)
	}
	for name := range arguments.Members {
		if !slices.Contains(names, name) {
			return arguments, fmt.Errorf("there is no %q; the tool takes %q", name, names)
		}
	}
	for _, a := range t.arguments {
		if a.required && arguments.Get(a.name).IsNil() {
			return arguments, fmt.Errorf("%q is missing", a.name)
		}
	}
	return arguments, nil
}

func (t *tool) result(a *answer) *mcp.CallToolResult {
	status, text := fmt.Sprint(a.status, " ", http.StatusText(a.status)), a.body.String()
	result := &mcp.CallToolResult{IsError: a.status >= http.StatusBadRequest}
	if text == "" {
		text = status
	} else if result.IsError {
		text = status + ": " + text
	}
	result.Content, result.StructuredContent = texts(text), structured(text)
	var lines []string
	for name, values := range a.header {
		if len(values) > 0 && slices.ContainsFunc(t.headers, func(shown string) bool { return strings.EqualFold(shown, name) }) {
			lines = append(lines, name+": "+strings.Join(values, ", "))
		}
	}
	if slices.Sort(lines); len(lines) > 0 {
		result.Content = append(result.Content, texts(strings.Join(lines, "\n"))...)
	}
	return result
}

func texts(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }

// structured gives a JSON object with its numbers as they were written, or else nil.
func structured(text string) any {
	if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return nil
}

// answer keeps what a handler writes.
type answer struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func (a *answer) Header() http.Header         { return a.header }
func (a *answer) WriteHeader(status int)      { a.status = status }
func (a *answer) Write(p []byte) (int, error) { return a.body.Write(p) }
