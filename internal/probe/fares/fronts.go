package fares

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type message struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content,omitempty"`
}

type choice struct {
	Message      *message `json:"message,omitempty"`
	Delta        *message `json:"delta,omitempty"`
	FinishReason string   `json:"finish_reason,omitempty"`
}

type completion struct {
	Choices []choice `json:"choices"`
}

// serveChat streams without end if the last message says "endless", and falls silent midway if it says "stall".
func (a *agent) serveChat(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []message
		Stream   bool
	}
	if !decode(w, r, &request) {
		return
	}
	said := []string{""}
	for _, m := range request.Messages {
		if m.Role == "user" {
			said = append(said, m.Content)
		}
	}
	text, last := a.reply(r, said), said[len(said)-1]
	if !request.Stream {
		send(w, completion{[]choice{{Message: &message{"assistant", text}, FinishReason: "stop"}}})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	emit := func(c choice) {
		data, _ := json.Marshal(completion{[]choice{c}})
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush() // the request's context tells when the client has gone
	}
	emit(choice{Delta: &message{Role: "assistant"}})
	for word := range strings.SplitAfterSeq(text, " ") {
		emit(choice{Delta: &message{Content: word}})
	}
	for strings.Contains(last, "endless") && r.Context().Err() == nil {
		emit(choice{Delta: &message{Content: strings.Repeat(" And another thing.", 50)}})
		time.Sleep(time.Millisecond)
	}
	if strings.Contains(last, "stall") {
		<-r.Context().Done()
	}
	emit(choice{Delta: &message{}, FinishReason: "stop"})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (a *agent) mcpHandler() http.Handler {
	type question struct {
		Question string `json:"question"`
	}
	type answer struct {
		Reply string `json:"reply"`
	}
	schemas := mcp.NewSchemaCache()
	return mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		server := mcp.NewServer(&mcp.Implementation{Name: "fares", Version: "1"}, &mcp.ServerOptions{SchemaCache: schemas})
		mcp.AddTool(server, &mcp.Tool{Name: "ask", Description: "Ask about fares and refunds."},
			func(_ context.Context, _ *mcp.CallToolRequest, in question) (*mcp.CallToolResult, answer, error) {
				text := a.reply(r, []string{in.Question})
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, answer{text}, nil
			})
		return server
	}, &mcp.StreamableHTTPOptions{Stateless: true})
}
