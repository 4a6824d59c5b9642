package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"holdout/schemas"
)

// credentials are a request's hashes, by how surely they say who is calling.
type credentials struct {
	authorization, header, query, cookie, other []string
}

func (c *credentials) strongestFirst() (hashes []string) {
	for _, hash := range slices.Concat(c.authorization, c.header, c.query, c.cookie, c.other) {
		if hash = hash[strings.LastIndexByte(hash, ' ')+1:]; !slices.Contains(hashes, hash) { // without a scheme word
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

var (
	// These come with a caller's credential but are not it: they change with each form or request.
	incidental  = regexp.MustCompile(`(?i)csrf|xsrf|authenticity|sig(nature)?(-\d+)?$|^proxy-`)
	sessionName = regexp.MustCompile(`(?i)sess|sid$|token|auth|jwt|key|remember|login|secret`)
	// A HAR file may hold several cookies in one Set-Cookie, on lines or between commas.
	setCookie = regexp.MustCompile(`(?:^|\n|, ?)\s*([^\s=;,]*)=((?:[^;\n,]|,[^ ;\n])*)`)
)

func (s *Scrubber) headers(headers schemas.Headers, found *credentials) (scrubbed schemas.Headers) {
	for _, header := range headers {
		if !strings.HasPrefix(header.Name, ":") { // HTTP/2's own, which repeat the URL
			scrubbed = append(scrubbed, schemas.Pair{Name: header.Name, Value: s.header(header.Name, strings.TrimSpace(header.Value), found)})
		}
	}
	return scrubbed
}

func (s *Scrubber) header(name, text string, found *credentials) string {
	lower := strings.ToLower(name)
	var hashes []string
	switch {
	case text == "":
	case strings.HasSuffix(lower, "authorization"):
		text, hashes = s.authorization(text)
	case lower == "cookie":
		text = s.cookies(text, found)
	case lower == "set-cookie", lower == "set-cookie2":
		text = replaceLast(setCookie, text, func(groups []string) string { return s.cookie(groups[1], groups[2], found) })
	case strings.HasPrefix(lower, "access-control-"):
	default:
		if hash, ok := s.named(strings.Replace(lower, "session-id", "session", 1), text, inHeader); ok {
			text, hashes = hash, []string{hash}
		} else {
			text = s.Text(text)
		}
	}
	switch {
	case len(hashes) == 0:
	case lower == "authorization":
		found.authorization = append(found.authorization, hashes...)
	case incidental.MatchString(name):
		found.other = append(found.other, hashes...)
	default:
		found.header = append(found.header, hashes...)
	}
	return text
}

var wrappedToken = regexp.MustCompile(`^\w+="?([^\s",=][^\s",]*)"?$`) // Token token="..."

func (s *Scrubber) authorization(text string) (scrubbed string, hashes []string) {
	scheme, secret, ok := strings.Cut(text, " ")
	if !ok && schemeWord.MatchString(text+" ") {
		return text, nil
	}
	if !ok || looksRandom(scheme) {
		hash := s.hide(text)
		return hash, []string{hash}
	}
	secret = strings.TrimSpace(secret)
	if strings.EqualFold(scheme, "basic") {
		plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(secret, "="))
		if user, pass, ok := strings.Cut(string(plain), ":"); ok && err == nil {
			s.remember(secret)
			hashes = s.basic(user, pass)
			return scheme + " " + hashes[0], hashes
		}
	}
	if groups := wrappedToken.FindStringSubmatch(secret); groups != nil {
		secret = groups[1]
	}
	hash := s.hide(secret)
	return scheme + " " + hash, []string{hash}
}

// basic finds the secret in a name and a password. Many APIs take a key as either, with anything as the other.
func (s *Scrubber) basic(user, pass string) (hashes []string) {
	if len(pass) <= 1 || isHash(user) || len(user) >= 16 && couldBeToken(user) {
		hashes = append(hashes, s.hide(user))
	}
	if isHash(pass) || looksRandom(pass) {
		hashes = append(hashes, s.hide(pass))
	}
	if hashes == nil { // two people may share a password, so the pair comes first
		hashes = []string{s.key.Hash(user + ":" + pass), s.hide(pass)}
	}
	return hashes
}

func (s *Scrubber) cookies(text string, found *credentials) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if name, secret, ok := strings.Cut(part, "="); ok {
			parts[i] = name + "=" + s.cookie(strings.TrimSpace(name), secret, found)
		} else {
			parts[i] = s.cookie("", part, found)
		}
	}
	return strings.Join(parts, ";")
}

// cookie hashes every value, but only one that could be a session counts as a credential: a language or
// a record's id in a cookie must not be replaced everywhere else.
func (s *Scrubber) cookie(name, text string, found *credentials) string {
	secret := strings.Trim(text, ` "`)
	if secret == "" {
		return text
	}
	if plain, err := url.PathUnescape(secret); err == nil {
		secret = plain
	}
	switch {
	case incidental.MatchString(name):
		found.other = append(found.other, s.hide(secret))
	case sessionName.MatchString(name), isHash(secret), looksRandom(secret), len(secret) >= 64:
		found.cookie = append(found.cookie, s.hide(secret))
	}
	return s.key.Hash(secret)
}
