package config

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"regexp"
	"strings"
	"text/template"
)

//go:embed starter.tmpl
var starterText string

// Starter is what is known when a configuration is first written. Paths are relative to its folder.
type Starter struct {
	Sources   []string `json:"sources"`
	Overrides string   `json:"overrides,omitempty"`
	Duties    []string `json:"duties"`
	Agent     string   `json:"agent,omitempty"`
	Command   []string `json:"command,omitempty"`
}

// Text gives the file. Whatever isn't known stands in it as a comment.
func (s Starter) Text() ([]byte, error) {
	var out bytes.Buffer
	err := template.Must(template.New("").Funcs(template.FuncMap{"word": word}).Parse(starterText)).Execute(&out, s)
	return out.Bytes(), err
}

var bareWord = regexp.MustCompile(`^(\./|[A-Za-z])[A-Za-z0-9_./-]*$`)

// word spells a text as YAML, of which JSON is a part.
func word(text string) string {
	if bareWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a text always can be
	return strings.TrimSpace(out.String())
}
