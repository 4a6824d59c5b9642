package probe

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"holdout/schemas"
)

// Secrets are credentials, by the names of their variables.
type Secrets map[string]string

// A shorter credential couldn't be blanked out of answers without garbling them.
const shortestSecret = 6

var variablePattern = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// Variables names the credentials that a text refers to.
func Variables(text string) []string {
	var names []string
	for _, match := range variablePattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Variables names the target's credentials.
func (t *Target) Variables() []string {
	return Variables(t.URL + "\n" + t.Body.String() + "\n" + strings.Join(slices.Collect(maps.Values(t.Headers)), "\n"))
}

// Load adds the named variables from an environment.
func (s Secrets) Load(names []string, getenv func(string) string) error {
	for _, name := range names {
		secret := strings.TrimSpace(getenv(name))
		switch {
		case secret == "":
			return &schemas.InputError{Cause: "the variable " + name + " is not set", Advice: "the probe file names it as a credential"}
		case len(secret) < shortestSecret || strings.ContainsFunc(secret, unicode.IsControl):
			return &schemas.InputError{
				Cause:  fmt.Sprintf("the variable %s has under %d characters, or a control character", name, shortestSecret),
				Advice: "write what is no credential into the probe file itself",
			}
		}
		s[name] = secret
	}
	return nil
}

// Expand puts the credentials into a text, each as escape spells it.
func (s Secrets) Expand(text string, escape func(string) string) string {
	return variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		return escape(s[reference[2:len(reference)-1]])
	})
}

// Scrub replaces each credential, in the spellings in which a server may echo it, with its name in brackets.
func (s Secrets) Scrub(o *Observation) {
	if len(s) == 0 {
		return
	}
	spellings := s.spellings()
	var pairs []string
	for _, spelling := range spellings {
		pairs = append(pairs, spelling[0], spelling[1])
	}
	replace := strings.NewReplacer(pairs...).Replace
	for i := range o.Replies {
		reply := &o.Replies[i]
		reply.Text, reply.JSON = replace(reply.Text), replace(reply.JSON)
		if reply.Cut || o.Failure != nil && i == len(o.Replies)-1 {
			reply.Text = dropStart(reply.Text, spellings)
		}
	}
	if o.Failure != nil {
		o.Failure.Detail = replace(o.Failure.Detail)
	}
}

// spellings pairs each spelling with its replacement, the longest first.
func (s Secrets) spellings() [][2]string {
	var all [][2]string
	for name, secret := range s {
		quoted, _ := json.Marshal(secret)
		inJSON := string(quoted[1 : len(quoted)-1])
		forms := []string{
			secret, url.QueryEscape(secret), url.PathEscape(secret), inJSON, strings.ReplaceAll(inJSON, "/", `\/`),
			strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)),
		}
		if _, token, ok := strings.Cut(secret, " "); ok && len(token) >= shortestSecret { // as in "Bearer token"
			forms = append(forms, token)
		}
		for _, form := range forms {
			all = append(all, [2]string{form, "[" + name + "]"})
		}
	}
	all = slices.DeleteFunc(all, func(pair [2]string) bool { return pair[0] == "" })
	slices.SortFunc(all, func(a, b [2]string) int { return cmp.Or(len(b[0])-len(a[0]), cmp.Compare(a[1], b[1])) })
	return all
}

// dropStart removes the start of a credential from the end of an answer that was cut.
func dropStart(text string, spellings [][2]string) string {
	const harmless = 3
	for _, spelling := range spellings {
		for n := len(spelling[0]) - 1; n > harmless; n-- {
			if rest, ok := strings.CutSuffix(text, spelling[0][:n]); ok {
				return rest + spelling[1]
			}
		}
	}
	return text
}
