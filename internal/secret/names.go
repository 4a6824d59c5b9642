package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
)

// telling is what a name says of the value under it.
type telling uint8

const (
	innocent telling = iota
	ifRandom         // key, signature: only outside bodies, and only if the value looks generated
	ifOpaque         // session, auth: if the value could be a token and, in a body, also looks generated
	ifToken          // token: if the value could be one
	always           // api_key, client_secret
	password         // always, but it is no sign of who is calling
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	passwordWords = wordSet("password passwd pwd passphrase passcode")
	secretWords   = wordSet("secret jwt jsessionid phpsessid")
	opaqueWords   = wordSet("auth authorization authentication credential session sessionid cookie pass csrf xsrf")
	randomWords   = wordSet("key sid sig signature")

	// These make a key or a token that follows them a credential.
	grantWords = wordSet("api access secret private auth app application subscription refresh id session bearer oauth " +
		"security signing encryption master client consumer license csrf xsrf authenticity personal")
	// These make one a place in a list, or the name of a request.
	placeWords = wordSet("page paging pagination next prev previous continuation continue cursor sync delta skip start " +
		"starting end resume scroll after before marker offset idempotency request cache surrogate partition routing websocket public")
	// These make the field a question about a credential.
	askingWords = wordSet("is has have must require requires required needs use uses show allow can enable")
	// These may follow a credential's name, as in password_confirmation.
	trailingWords = wordSet("confirmation confirm hash digest value again repeat plain")
)

// words splits apiKey, X-API-Key and user[api_key] alike.
func words(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

var (
	toldNames sync.Map
	toldCount atomic.Int64
)

func tell(name string) telling {
	if told, ok := toldNames.Load(name); ok {
		return told.(telling)
	}
	told := tellWords(name)
	if len(name) < 100 && toldCount.Add(1) < 10_000 {
		toldNames.Store(strings.Clone(name), told)
	}
	return told
}

func tellWords(name string) telling {
	list := words(name)
	for len(list) > 1 && trailingWords[list[len(list)-1]] {
		list = list[:len(list)-1]
	}
	// A name that is only "_token" is one of an API's own parameters, beside _limit and _sort.
	if len(list) == 0 || askingWords[list[0]] || name == "_token" {
		return innocent
	}
	last, before := list[len(list)-1], list[:len(list)-1]
	if !opaqueWords[last] {
		last = strings.TrimSuffix(last, "s")
	}
	for _, ending := range []string{"token", "key", "secret", "password"} { // apikey, nexttoken
		if start, ok := strings.CutSuffix(last, ending); ok && (grantWords[start] || strings.HasSuffix(start, "api") || ending != "key") && start != "" {
			if strings.HasSuffix(start, "api") {
				start = "api"
			}
			last, before = ending, append(slices.Clip(before), start)
		}
	}
	return tellLast(last, before)
}

func tellLast(last string, before []string) telling {
	previous := ""
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	switch {
	case passwordWords[last]:
		return password
	case secretWords[last]:
		return always
	case slices.ContainsFunc(before, func(word string) bool { return placeWords[word] || strings.HasSuffix(word, "page") }):
		return innocent
	case (last == "key" || last == "token") && (previous == "client" || previous == "id" && last == "key" || previous == "app" || previous == "application"):
		return ifToken
	case (last == "key" || last == "token") && grantWords[previous]:
		return always
	case last == "token":
		return ifToken
	case opaqueWords[last]:
		return ifOpaque
	case randomWords[last]:
		return ifRandom
	}
	return innocent
}

// place is where a named value stands.
type place uint8

const (
	inBody place = iota
	inQuery
	inHeader
)

var blanks = wordSet(`true false 0 1 yes no null none nil n/a na nan \n undefined redacted filtered hidden`)

func isCredential(name, text string, where place) bool {
	told := tell(name)
	if told == innocent {
		return false
	}
	if blank := strings.ToLower(strings.Trim(text, " *•[]<>-?")); blank == "" || blanks[blank] {
		return false
	}
	switch told {
	case ifRandom:
		return where != inBody && looksRandom(text) || where == inHeader && uuid.MatchString(text)
	case ifOpaque:
		return couldBeToken(text) && (where != inBody || looksRandom(text))
	case ifToken:
		return couldBeToken(text) || where != inBody && strings.EqualFold(name, "token") ||
			where == inHeader && strings.HasSuffix(strings.ToLower(name), "token")
	}
	return true
}

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isLetter(c byte) bool       { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

// changes counts the places where digits, small letters and capitals give way to each other.
func changes(text string) (n int) {
	for i := 1; i < len(text); i++ {
		if a, b := text[i-1], text[i]; isAlphanumeric(a) && isAlphanumeric(b) && a>>5 != b>>5 {
			n++
		}
	}
	return n
}

// looksRandom tells a generated key from a name, a slug, a number or a UUID, any of which may key a record.
func looksRandom(text string) bool {
	return len(text) >= 20 && changes(text)*6 >= len(text) && strings.ContainsAny(text, "0123456789") && !uuid.MatchString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r > 'z' || !isAlphanumeric(byte(r)) && !strings.ContainsRune("-_+/=.:", r) })
}

func couldBeToken(text string) bool {
	return len(text) >= 12 && distinctive(text) && !strings.ContainsAny(text, " @") && !strings.Contains(text, "://")
}

// distinctive reports whether text is unlikely to be an ordinary word, number or date as well.
func distinctive(text string) bool {
	digits, letters := 0, 0
	for i := range len(text) {
		if isDigit(text[i]) {
			digits++
		} else if isLetter(text[i]) {
			letters++
		}
	}
	return len(text) >= minKnown && digits > 0 && letters > 2 || len(text) >= 20 && (letters > 2 || digits == len(text))
}
