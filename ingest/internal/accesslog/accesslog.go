// Package accesslog reads the JSON lines that gateways and web servers log, one for each call.
package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/har"
	"holdout/internal/fold"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

// CutShort is why a call is left out if the gateway logged only the start of a body.
const CutShort = "body cut short"

// usual gives each part of a call the names that are tried for it, in any letter case and spacing.
var usual = map[string]string{
	"time":             "start_time started_at request.time time timestamp @timestamp time_iso8601 time_local ts request_time_epoch request_time date",
	"method":           "method request.method http.method http.request.method http_request.request_method verb",
	"url":              "url request.url request.uri url.original url.full http_request.request_url http.url uri path request.path url.path http.path",
	"request_line":     "request",
	"query":            "query query_string args request.query request.querystring url.query",
	"host":             "host request.host http.host authority domain_name server_name url.domain",
	"scheme":           "scheme request.scheme url.scheme",
	"status":           "status status_code response.status response.status_code response.code http.status http.status_code http.response.status_code http_request.status",
	"request_headers":  "request.headers req.headers headers",
	"response_headers": "response.headers resp.headers res.headers",
	"request_body":     "request.body req.body http.request.body.content",
	"response_body":    "response.body resp.body res.body http.response.body.content",
	"authorization":    "authorization http.authorization",
	"duration_ms":      "duration_ms latency_ms response_time_ms latencies.request",
}

// Roles are the parts of a call that a mapping can name.
func Roles() []string { return slices.Sorted(maps.Keys(usual)) }

// Mapping gives, for some parts of a call, the path of the member that holds it. The others are looked for
// under their usual names.
type Mapping map[string]string

// tried is usual, split up.
var tried = sync.OnceValue(func() map[string][]candidate {
	all := map[string][]candidate{}
	for role, paths := range usual {
		for path := range strings.FieldsSeq(paths) {
			all[role] = append(all[role], candidate{path, fold.Name(path)})
		}
	}
	return all
})

type candidate struct{ path, folded string }

// flatten lists values by their folded paths, so that a point in a path may also be part of a name.
func flatten(record value.V, prefix string, depth int, into map[string]value.V) {
	const maxDepth = 5
	for name, item := range record.Members {
		path := prefix + fold.Name(name)
		if _, taken := into[path]; !taken {
			into[path] = item
		}
		if depth < maxDepth {
			flatten(item, path, depth+1, into)
		}
	}
}

// resolve gives the parts of the call, and where each was found.
func (m Mapping) resolve(record value.V) (parts map[string]value.V, complete Mapping) {
	members := map[string]value.V{}
	flatten(record, "", 1, members)
	parts, complete = map[string]value.V{}, Mapping{}
	for role, candidates := range tried() {
		if path, given := m[role]; given {
			parts[role], complete[role] = members[fold.Name(path)], path
		} else if at := slices.IndexFunc(candidates, func(c candidate) bool { return fits(role, members[c.folded]) }); at >= 0 {
			parts[role], complete[role] = members[candidates[at].folded], candidates[at].path
		}
	}
	return parts, complete
}

// Complete adds the usual names that the record has, and reports whether it is then that of a call.
func (m Mapping) Complete(record value.V) (complete Mapping, isCall bool) {
	parts, complete := m.resolve(record)
	method, target := request(parts)
	status, err := strconv.Atoi(text(parts["status"]))
	return complete, methodName.MatchString(method) && targetStart.MatchString(target) && err == nil && status < 600 && (status >= 100 || status == 0)
}

var (
	methodName  = regexp.MustCompile(`^(?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT)$`)
	targetStart = regexp.MustCompile(`^(/|https?://)`)
)

func fits(role string, v value.V) bool {
	switch role {
	case "time":
		_, ok := instant(v, time.UTC)
		return ok
	case "query", "request_body", "response_body":
		return !v.IsAbsent()
	case "request_headers", "response_headers":
		return v.Kind() >= value.KindList
	}
	return v.IsScalar()
}

// text gives "" for the hyphen by which logs say that there is nothing.
func text(v value.V) string {
	if v.String() == "-" {
		return ""
	}
	return v.String()
}

func request(parts map[string]value.V) (method, target string) {
	line := append(strings.Fields(text(parts["request_line"])), "", "")
	if method, target = cmp.Or(text(parts["method"]), line[0]), text(parts["url"]); target == "" || !strings.Contains(target, "?") && strings.HasPrefix(line[1], target+"?") {
		target = line[1]
	}
	return method, target
}

func instant(v value.V, zone *time.Location) (int64, bool) {
	if date, ok := dates.Parse(v.String()); ok && !date.Ambiguous() {
		if date.Allows(dates.MonthFirst) {
			return date.Micros(dates.MonthFirst, zone)
		}
		return date.Micros(dates.DayFirst, zone)
	}
	return dates.FromNumber(v.String(), zone)
}

// Parse reads one record. Its errors quote nothing of it.
func (m Mapping) Parse(record value.V, zone *time.Location) (*har.Entry, error) {
	parts, _ := m.resolve(record) // anew, since a member may be missing from any line
	entry := &har.Entry{}
	method, target := request(parts)
	status, err := strconv.Atoi(cmp.Or(text(parts["status"]), "0"))
	var timed bool
	switch entry.Sent, timed = instant(parts["time"], zone); {
	case method == "" || target == "":
		return nil, errors.New("it has no method or no URL; name them with --map method=NAME --map url=NAME")
	case err != nil || parts["status"].IsAbsent():
		return nil, errors.New("it has no status; name it with --map status=NAME")
	case !timed:
		return nil, errors.New("it has no time that can be read in just one way; name it with --map time=NAME")
	}
	took, _ := strconv.ParseFloat(text(parts["duration_ms"]), 64)
	if took > 0 {
		entry.Took = time.Duration(min(took, 1e12) * float64(time.Millisecond))
	}
	x := &entry.Exchange
	*x = secret.Exchange{Method: method, Status: status, RequestHeaders: pairs(parts["request_headers"]), ResponseHeaders: pairs(parts["response_headers"])}
	if credential := text(parts["authorization"]); credential != "" && x.RequestHeaders.Get("Authorization") == "" {
		x.RequestHeaders = append(x.RequestHeaders, schemas.Pair{Name: "Authorization", Value: credential})
	}
	x.URL = address(target, parts, x.RequestHeaders.Get("Host"))
	if entry.Skip = har.Skip(x); entry.Skip == "" {
		entry.Skip = bodies(x, parts["request_body"], parts["response_body"])
	}
	return entry, nil
}

func address(target string, parts map[string]value.V, hostHeader string) string {
	if strings.HasPrefix(target, "/") {
		target = fmt.Sprintf("%s://%s%s", cmp.Or(text(parts["scheme"]), "https"), cmp.Or(text(parts["host"]), hostHeader, "gateway.invalid"), target)
	}
	query := strings.TrimPrefix(text(parts["query"]), "?")
	if parts["query"].Kind() >= value.KindList {
		query = har.Form(pairs(parts["query"]))
	}
	if query == "" || strings.Contains(target, "?") {
		return target
	}
	return target + "?" + query
}

// pairs reads an object of texts or of lists of them, or a list of names with values.
func pairs(v value.V) (all schemas.Headers) {
	for name, item := range v.Members {
		if item.IsScalar() {
			item = value.List(item)
		}
		for _, each := range item.Items() {
			all = append(all, schemas.Pair{Name: name, Value: each.String()})
		}
	}
	for _, item := range v.Items() {
		if v.Kind() == value.KindList {
			all = append(all, schemas.Pair{Name: item.Get("name").String(), Value: item.Get("value").String()})
		}
	}
	return all
}

var formBody = regexp.MustCompile(`^[\w.%\[\]-]+=\S*$`)

// bodies says why the call is of no use, if the log lacks one of them.
func bodies(x *secret.Exchange, request, response value.V) (skip string) {
	x.RequestBody, x.ResponseBody = []byte(text(request)), []byte(text(response))
	if x.RequestHeaders.Get("Content-Type") == "" && formBody.Match(x.RequestBody) {
		x.RequestHeaders = append(x.RequestHeaders, schemas.Pair{Name: "Content-Type", Value: "application/x-www-form-urlencoded"})
	}
	method := strings.ToUpper(x.Method)
	writes := method == http.MethodPost || method == http.MethodPut || method == http.MethodPatch
	bare := x.Status == http.StatusNoContent || x.Status/100 == 3 || method == http.MethodHead || x.ResponseHeaders.Get("Content-Length") == "0"
	lost := response.IsAbsent() || len(x.ResponseBody) == 0 && method == http.MethodGet && x.Status == http.StatusOK
	if writes && request.IsAbsent() && x.RequestHeaders.Get("Content-Length") != "0" || lost && !bare {
		return har.NoBody
	}
	for _, body := range [][]byte{x.RequestBody, x.ResponseBody} {
		if len(body) > 0 && (body[0] == '{' || body[0] == '[') {
			if _, err := value.ParseJSON(body); err != nil && x.Status < http.StatusBadRequest {
				return CutShort
			}
		}
	}
	return ""
}
