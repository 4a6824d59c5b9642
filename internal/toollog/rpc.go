package toollog

import (
	"strings"

	"holdout/schemas/value"
)

// takeRPC reads an entry that is a JSON-RPC message, or holds some beside a time and a session.
func (r *reader) takeRPC(entry value.V) (taken bool) {
	if !entry.Get("jsonrpc").IsAbsent() {
		r.rpc(entry, entry)
		return true
	}
	for _, member := range entry.Members {
		if strings.Contains(text(member), `"jsonrpc"`) {
			member = unwrapped(member)
		}
		if !member.Get("jsonrpc").IsAbsent() {
			r.rpc(member, entry)
			taken = true
		}
	}
	return taken
}

// rpc takes one message of MCP. Of the answers only those to tools/call are of use, and have a waiting call.
func (r *reader) rpc(message, envelope value.V) {
	method, id := text(message.Get("method")), "#"+message.Get("id").Key()
	if method == "initialize" {
		delete(r.open, first(envelope, threadNames...).String())
	}
	switch params, result, fault := message.Get("params"), message.Get("result"), message.Get("error"); {
	case method == "tools/call":
		r.call(r.session(envelope), id, text(params.Get("name")), params.Get("arguments"), timeOf(envelope))
	case method != "":
	case !fault.IsNil():
		r.answerRPC(envelope, id, fault.Get("message"), true)
	case len(result.Get("content").Items()) == 0 && !result.Get("structuredContent").IsNil():
		r.answerRPC(envelope, id, result.Get("structuredContent"), result.Get("isError").IsTrue())
	case result.Get("content").Kind() == value.KindList:
		r.answerRPC(envelope, id, result.Get("content"), result.Get("isError").IsTrue())
	}
}

func (r *reader) answerRPC(envelope value.V, id string, content value.V, failed bool) {
	if c := r.open[first(envelope, threadNames...).String()]; c != nil {
		c.answer(id, content, failed, timeOf(envelope))
	}
}
