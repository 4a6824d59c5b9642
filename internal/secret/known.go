package secret

import (
	"net/url"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	// MaxKnown is how many credentials a workspace remembers. Later ones are still hashed where they
	// stand under a telling name.
	MaxKnown = 100_000

	minKnown = 8
)

// Found is a credential that a Scrubber met, without its text.
type Found struct {
	hash   string
	length int
}

// Learn makes Sweep replace these credentials wherever they stand. It reports whether any was new.
func (k *Key) Learn(found []Found) (grew bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, f := range found {
		if _, ok := k.known[f.hash]; !ok && len(k.known) < MaxKnown {
			k.known[f.hash], k.lengths[f.length], k.saved, grew = f.length, true, false, true
		}
	}
	return grew
}

// KnowsAny reports whether a sweep could change anything.
func (k *Key) KnowsAny() bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return len(k.known) > 0
}

// SweepText replaces each learned credential that stands in the text as a word of its own, or as several.
func (k *Key) SweepText(text string) string {
	if len(text) < minKnown {
		return text
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	if len(k.known) == 0 {
		return text
	}
	if hash, ok := k.lookUp(text); ok {
		return hash
	}
	var out []byte
	done := 0
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && text[end] > ' ' && text[end] != '"' {
			end++
		}
		for _, hit := range k.search(text[start:end]) {
			out = append(append(out, text[done:start+hit.start]...), hit.hash...)
			done = start + hit.end
		}
		start = end + 1
	}
	if out == nil {
		return text
	}
	return string(out) + text[done:]
}

func (k *Key) lookUp(text string) (string, bool) {
	if !k.lengths[len(text)] || !distinctive(text) {
		return "", false
	}
	hash := schemas.SecretPrefix + k.sum("secret", text)
	_, ok := k.known[hash]
	if ok {
		k.used.Store(true)
	}
	return hash, ok
}

type hit struct {
	start, end int
	hash       string
}

// search tries the stretches of a run that begin and end at the edge of a word, the longest first.
func (k *Key) search(run string) (hits []hit) {
	const maxWords = 64 // of one credential; it keeps the search linear
	if len(run) < minKnown {
		return nil
	}
	edges := make([]int, 1, 64)
	for i := 1; i < len(run); i++ {
		if !isAlphanumeric(run[i-1]) || !isAlphanumeric(run[i]) || i >= 3 && run[i-3] == '%' {
			edges = append(edges, i)
		}
	}
	edges = append(edges, len(run))
	for from := 0; from < len(edges); from++ {
		for to := min(from+2*maxWords, len(edges)-1); to > from && edges[to]-edges[from] >= minKnown; to-- {
			if hash, ok := k.lookUp(run[edges[from]:edges[to]]); ok {
				hits, from = append(hits, hit{edges[from], edges[to], hash}), to-1
				break
			}
		}
	}
	return hits
}

// Sweep is SweepText for every text in v, the names of members included.
func (k *Key) Sweep(v value.V) value.V {
	switch v.Kind() {
	case value.KindText:
		return value.Text(k.SweepText(v.String()))
	case value.KindList, value.KindObject:
		v = mapItems(v, func(_ int, item value.V) value.V { return k.Sweep(item) })
		for i, name := range v.Names() {
			if swept := k.SweepText(name); swept != name {
				v = value.Object(slices.Replace(slices.Clone(v.Names()), i, i+1, swept), v.Items())
			}
		}
	}
	return v
}

// mapItems copies a list or an object only if one of its items changes.
func mapItems(v value.V, change func(int, value.V) value.V) value.V {
	var items []value.V
	for i, item := range v.Items() {
		if changed := change(i, item); changed != item {
			if items == nil {
				items = slices.Clone(v.Items())
			}
			items[i] = changed
		}
	}
	switch {
	case items == nil:
		return v
	case v.Kind() == value.KindList:
		return value.List(items...)
	default:
		return value.Object(v.Names(), items)
	}
}

// SweepCall sweeps all parts of a call, in place.
func (k *Key) SweepCall(call *schemas.Call) {
	if !k.KnowsAny() {
		return
	}
	request := &call.Request
	request.Path = k.SweepText(request.Path)
	for i, pair := range request.Query {
		request.Query[i] = schemas.Pair{Name: k.SweepText(pair.Name), Value: k.SweepText(pair.Value)}
	}
	for i, header := range request.Headers {
		swept := k.SweepText(header.Value)
		if request.Headers[i].Value = swept; swept != header.Value && isHash(swept) && !slices.Contains(request.Credentials, swept) {
			request.Credentials = append(request.Credentials, swept)
		}
	}
	for i, header := range call.Response.Headers {
		call.Response.Headers[i].Value = k.SweepText(header.Value)
	}
	request.Body, call.Response.Body = k.Sweep(request.Body), k.Sweep(call.Response.Body)
}

// remember notes a secret for Learn, also as a URL spells it, unless it could be an ordinary word.
func (s *Scrubber) remember(secret string) {
	if !distinctive(secret) || isHash(secret) {
		return
	}
	s.Found = append(s.Found, Found{s.key.Hash(secret), len(secret)})
	if escaped := url.QueryEscape(secret); escaped != secret && !strings.Contains(secret, "%") {
		s.Found = append(s.Found, Found{s.key.Hash(escaped), len(escaped)})
	}
}
