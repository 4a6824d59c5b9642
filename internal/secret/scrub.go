package secret

import (
	"net/url"
	"regexp"
	"strings"

	"holdout/schemas/value"
)

// Scrubber hashes the credentials that their name or their form gives away. What it makes depends on
// nothing but its input and the key, so event ids are taken from that, before the sweep for learned ones.
// It is for one goroutine.
type Scrubber struct {
	key *Key
	// Found gathers the credentials met, for Key.Learn.
	Found []Found
}

// Scrubber gives a new Scrubber.
func (k *Key) Scrubber() *Scrubber { return &Scrubber{key: k} }

func (s *Scrubber) hide(secret string) string {
	s.remember(secret)
	return s.key.Hash(secret)
}

// Telling reports whether a member of this name can be a credential because of its name, or its neighbour's.
func Telling(name string) bool { return telltale(name) || valueNames[name] }

func telltale(name string) bool { return tell(name) > ifRandom }

var valueNames = wordSet("value Value values old_value new_value")

// Suspect reports whether Text could change any part of text. It is much cheaper than Text.
func Suspect(text string) bool {
	has := func(rare byte, sign string) bool {
		return strings.IndexByte(text, rare) >= 0 && strings.Contains(text, sign)
	} // one byte is found far sooner
	return has('=', "=") || has('{', "{") || has('/', "://") || has('J', ".eyJ") || has('B', "Bearer ") || has('V', "PRIVATE KEY-")
}

// Value scrubs the value of a field, at any depth. A whole document has the empty name.
func (s *Scrubber) Value(name string, v value.V) value.V {
	switch v.Kind() {
	case value.KindText:
		if text, ok := s.named(name, v.String(), inBody); ok {
			return value.Text(text)
		}
		return value.Text(s.Text(v.String()))
	case value.KindNumber:
		if tell(name) >= always && len(v.String()) >= 4 { // shorter ones are flags and counts
			return value.Text(s.hide(v.String()))
		}
	case value.KindList:
		return mapItems(v, func(_ int, item value.V) value.V { return s.Value(name, item) })
	case value.KindObject:
		return mapItems(v, func(i int, item value.V) value.V { return s.Value(memberName(name, v, i), item) })
	}
	return v
}

// memberName gives the name that speaks for a member: its own, unless it is the value in
// {"name": "api_key", "value": ...} or in "api_key": {"value": ...}.
func memberName(outer string, object value.V, i int) string {
	name := object.Names()[i]
	switch {
	case valueNames[name]:
		for _, label := range []string{"name", "Name", "key", "Key", "field"} {
			if text := object.Get(label); text.Kind() == value.KindText && telltale(text.String()) {
				return text.String()
			}
		}
		return outer
	case name == "key" && telltale(outer):
		return "token"
	}
	return name
}

var schemeWord = regexp.MustCompile(`^(?i:bearer|token|basic|digest|oauth|apikey|jwt) +`)

// named hashes text if its name makes it a credential.
func (s *Scrubber) named(name, text string, where place) (string, bool) {
	if tell(name) == innocent {
		return text, false
	}
	if tell(name) != password && tell(name) != ifRandom && schemeWord.MatchString(text) && strings.Count(text, " ") == 1 && distinctive(text) {
		scrubbed, _ := s.authorization(text)
		return scrubbed, true
	}
	if !isCredential(name, text, where) {
		return text, false
	}
	return s.hide(text), true
}

var (
	userInfo   = regexp.MustCompile(`://([^\s/?#"'<>]+)@`)
	parameter  = regexp.MustCompile(`[?&#;]([\w.%\[\]-]+)=([^\s&#;"'<>\\]+)`)
	webToken   = regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{2,}\.[\w-]*`)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----`)
	bearer     = regexp.MustCompile(`Bearer ([\w.~+/=-]{20,})`)

	// Named values in a document that isn't parsed: JSON, Python's dicts, XML, HTML's inputs, and name=value or name: value.
	pairs = []*regexp.Regexp{
		regexp.MustCompile(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)`),
		regexp.MustCompile(`'([\w.-]+)'\s*:\s*'((?:[^'\\]|\\.)+)`),
		regexp.MustCompile(`'([\w.-]+)'\s*:\s*"((?:[^"\\]|\\.)+)`),
		regexp.MustCompile(`<([\w.:-]+)(?:\s[^<>]*)?>([^<]+)</`),
		regexp.MustCompile(`\bname=["']([^"']+)["'][^<>]*?\b(?:value|content)=["']([^"']+)`),
		regexp.MustCompile(`([\w.-]+)\s*[=:]\s*["']([^"'\n]+)["']`),
		regexp.MustCompile(`(?m)(?:^|[\s&])([\w.-]+)(?:=|: )([^\s&;,"'<>]+)`),
	}
)

// Text scrubs what gives itself away under any name: credentials in URLs, web tokens and private keys.
func (s *Scrubber) Text(text string) string {
	if len(text) < 12 {
		return text
	}
	if strings.IndexByte(text, '@') >= 0 && strings.Contains(text, "://") {
		text = replaceLast(userInfo, text, func(groups []string) string { return s.userInfo(groups[1]) })
	}
	if strings.IndexByte(text, '=') >= 0 {
		text = replaceLast(parameter, text, func(groups []string) string {
			if hash, ok := s.named(unescape(groups[1]), unescape(groups[2]), inQuery); ok {
				return hash
			}
			return groups[2]
		})
	}
	if len(text) < 24 {
		return text
	}
	hideLast := func(groups []string) string { return s.hide(groups[len(groups)-1]) }
	if strings.Contains(text, ".eyJ") {
		text = replaceLast(webToken, text, hideLast)
	}
	if strings.Contains(text, "Bearer ") {
		text = replaceLast(bearer, text, hideLast)
	}
	if strings.Contains(text, "PRIVATE KEY-") {
		text = replaceLast(privateKey, text, hideLast)
	}
	if text[0] == '{' || text[0] == '[' { // JSON kept in a string
		text = s.pairs(pairs[:1], text)
	}
	return text
}

// Document scrubs text that could not be parsed as JSON or as a form.
func (s *Scrubber) Document(text string) string { return s.Text(s.pairs(pairs, text)) }

func (s *Scrubber) pairs(patterns []*regexp.Regexp, text string) string {
	for _, pattern := range patterns {
		text = replaceLast(pattern, text, func(groups []string) string {
			scrubbed, _ := s.named(groups[1], groups[2], inBody)
			return scrubbed
		})
	}
	return text
}

func (s *Scrubber) userInfo(text string) string {
	user, pass, both := strings.Cut(text, ":")
	if couldBeToken(unescape(user)) {
		user = s.hide(unescape(user))
	}
	if !both || pass == "" {
		return user + text[len(strings.TrimSuffix(text, ":")):]
	}
	return user + ":" + s.hide(unescape(pass))
}

// replaceLast replaces the last group of each match, or the match if the pattern has no group.
func replaceLast(pattern *regexp.Regexp, text string, replace func(groups []string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			groups[i] = text[at[2*i]:at[2*i+1]]
		}
		out.WriteString(text[done:at[len(at)-2]])
		out.WriteString(replace(groups))
		done = at[len(at)-1]
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// unescape decodes a part of a query, or leaves it as it is if its escapes are broken.
func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
