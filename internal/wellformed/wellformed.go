// Package wellformed checks the forms of text that several flags and files take.
package wellformed

import (
	"net/url"
	"regexp"
)

var variable = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Variable reports whether text can name an environment variable.
func Variable(text string) bool { return variable.MatchString(text) }

// URL reads an http or https URL that has a host. It gives nil for any other text.
func URL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}
