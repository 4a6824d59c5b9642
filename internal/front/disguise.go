package front

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/secret"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

var errorOnly = []string{"error"}

// inOwnWords tells the engine's errors from the refusals that the model has learned.
func (f *Front) inOwnWords(result *twin.Result) bool {
	if result.Uncovered != "" {
		return true
	}
	response := &result.Response
	if response.Status < http.StatusBadRequest || response.Body.Kind() != value.KindObject || !slices.Equal(response.Body.Names(), errorOnly) {
		return false
	}
	return !f.answers(result.Route, response.Status)
}

// answers reports whether the model gives a route an answer with that status.
func (f *Front) answers(route string, status int) bool {
	at := slices.IndexFunc(f.model.Operations, func(op schemas.Operation) bool { return op.Route == route })
	if at < 0 {
		return false
	}
	op := &f.model.Operations[at]
	if op.Forward != nil {
		return f.answers(op.Forward.To, status)
	}
	return op.Answer.Status == status || slices.ContainsFunc(op.Refuse, func(r schemas.Refusal) bool { return r.Answer != nil && r.Answer.Status == status })
}

// plain takes our wording out of an error. The standard API's errors are part of its definition, and stay.
func (f *Front) plain(own *schemas.Response, uncovered bool) schemas.Response {
	if f.standard && (!uncovered || !f.options.Discreet) {
		return *own
	}
	response := failure(own.Status, http.StatusText(own.Status))
	response.Headers = override(f.constantHeaders(), response.Headers)
	return response
}

// tooMany dresses a limiter's refusal as the system's.
func (f *Front) tooMany(refusal *schemas.Response, origin string) schemas.Response {
	response := *refusal
	response.Headers, response.Body = override(f.constantHeaders(), response.Headers), twin.Rehost(f.model, response.Body, origin)
	return response
}

// constantHeaders are those that the recorded system sent with every answer.
func (f *Front) constantHeaders() (headers schemas.Headers) {
	for _, header := range f.model.Headers {
		if text, err := strconv.Unquote(string(header.Value)); err == nil && header.When == "" && !strings.Contains(text, "://") {
			headers = append(headers, schemas.Pair{Name: header.Name, Value: text})
		}
	}
	return headers
}

// override adds headers, in place of those of the same names.
func override(headers, with schemas.Headers) schemas.Headers {
	if len(with) == 0 {
		return headers
	}
	return append(slices.DeleteFunc(slices.Clone(headers), func(h schemas.Pair) bool { return with.Get(h.Name) != "" }), with...)
}

// veil shows the hash that stands for a recorded credential as a token like any other, and knows it again.
type veil struct {
	key *secret.Key
	// hashes has the hash behind each token shown, by the token and by the token's own hash.
	hashes map[string]string
}

var (
	hashed        = regexp.MustCompile(schemas.SecretPrefix + `[0-9a-f]{32}`)
	hashedOrShown = regexp.MustCompile(`(?:` + schemas.SecretPrefix + `)?[0-9a-f]{32}`)
)

func (v veil) cover(response *schemas.Response) {
	rewrite := func(text string) string {
		if !strings.Contains(text, schemas.SecretPrefix) {
			return text
		}
		return hashed.ReplaceAllStringFunc(text, func(hash string) string {
			token := strings.TrimPrefix(hash, schemas.SecretPrefix)
			v.hashes[token], v.hashes[v.key.Hash(token)] = hash, hash
			return token
		})
	}
	response.Headers, response.Body = rewritePairs(response.Headers, rewrite), rewriteTexts(response.Body, rewrite)
}

func (v veil) uncover(request *schemas.Request) {
	if len(v.hashes) == 0 {
		return
	}
	rewrite := func(text string) string {
		return hashedOrShown.ReplaceAllStringFunc(text, func(token string) string {
			if hash, shown := v.hashes[token]; shown {
				return hash
			}
			return token
		})
	}
	request.Path, request.Query, request.Body = rewrite(request.Path), rewritePairs(request.Query, rewrite), rewriteTexts(request.Body, rewrite)
	for i, credential := range request.Credentials {
		request.Credentials[i] = rewrite(credential)
	}
}

func rewritePairs(pairs []schemas.Pair, rewrite func(string) string) []schemas.Pair {
	pairs = slices.Clone(pairs)
	for i := range pairs {
		pairs[i].Value = rewrite(pairs[i].Value)
	}
	return pairs
}

func rewriteTexts(v value.V, rewrite func(string) string) value.V {
	if v.Kind() == value.KindText {
		return value.Text(rewrite(v.String()))
	}
	if v.Kind() != value.KindList && v.Kind() != value.KindObject {
		return v
	}
	items := make([]value.V, len(v.Items()))
	for i, item := range v.Items() {
		items[i] = rewriteTexts(item, rewrite)
	}
	if v.Kind() == value.KindList {
		return value.List(items...)
	}
	return value.Object(v.Names(), items)
}
