package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/secret"
	"holdout/internal/suggest"
	"holdout/schemas"
)

// basics are inherited by every agent. None of them can name a production system or hold a credential.
var basics = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE"}

// Access is what a run tells its agent about the copy.
type Access struct {
	BaseURL, Token, Now string
	MCPURL, MCPCommand  string
	// Proxy has the variables that lead clients through the run's proxy. Where the agent has one too, they are joined.
	Proxy map[string]string
}

func (a Access) variables() map[string]string {
	return map[string]string{"BASE_URL": a.BaseURL, "API_TOKEN": a.Token, "NOW": a.Now, "MCP_URL": a.MCPURL, "MCP_COMMAND": a.MCPCommand}
}

// Environment is the variables listed for an agent.
type Environment struct {
	inherited map[string]string
	templates map[string]string
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	placeholder  = regexp.MustCompile(`\$?\{([A-Z_]+)\}`)
)

// NewEnvironment reads settings of the form NAME, which passes Holdout's own variable on, or NAME=VALUE,
// in which {BASE_URL} and the like stand for the run's own.
func NewEnvironment(settings []string) (*Environment, error) {
	e := &Environment{inherited: map[string]string{}, templates: map[string]string{}}
	for _, name := range basics {
		if text, ok := os.LookupEnv(name); ok {
			e.inherited[name] = text
		}
	}
	for _, setting := range settings {
		if err := e.add(setting); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *Environment) add(setting string) error {
	own := slices.Sorted(maps.Keys(Access{}.variables()))
	name, template, hasValue := strings.Cut(setting, "=")
	refuse := func(cause, advice string) error {
		return &schemas.InputError{Cause: fmt.Sprintf("--env %s: %s", name, cause), Advice: advice}
	}
	switch {
	case !variableName.MatchString(name):
		return refuse("that is no variable's name", "write NAME or NAME=VALUE")
	case slices.Contains(own, name):
		return refuse("the run sets this variable, so that the agent reaches the copy", "to give it another name too, write NAME={"+name+"}")
	case !hasValue:
		text, ok := os.LookupEnv(name)
		if !ok {
			return refuse("the variable is not set", "")
		}
		e.inherited[name] = text
		return nil
	}
	for _, match := range placeholder.FindAllStringSubmatch(template, -1) {
		if !slices.Contains(own, match[1]) {
			return refuse(match[0]+" stands for nothing", suggest.Advice(match[1], own))
		}
	}
	e.templates[name] = template
	return nil
}

// Lists reports whether the agent is given a variable.
func (e *Environment) Lists(name string) bool {
	_, inherited := e.inherited[name]
	_, set := e.templates[name]
	return inherited || set
}

func (e *Environment) resolve(access Access) map[string]string {
	own := access.variables()
	all := maps.Clone(e.inherited)
	for name, template := range e.templates {
		all[name] = placeholder.ReplaceAllStringFunc(template, func(match string) string { return own[strings.Trim(match, "${}")] })
	}
	for name, text := range access.Proxy {
		all[name] = strings.TrimSpace(text + " " + all[name])
	}
	maps.Copy(all, own)
	return all
}

// For gives the whole environment of one run.
func (e *Environment) For(access Access) []string {
	var list []string
	for name, text := range e.resolve(access) {
		list = append(list, name+"="+text)
	}
	slices.Sort(list)
	return list
}

// Redactor replaces the credentials in a run's environment by their names, in text that is to be stored.
func (e *Environment) Redactor(access Access) *strings.Replacer {
	const shortest = 8 // anything shorter would turn up in innocent text
	all := e.resolve(access)
	longestFirst := func(a, b string) int { return cmp.Or(len(all[b])-len(all[a]), cmp.Compare(a, b)) }
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(all), longestFirst) {
		if len(all[name]) >= shortest && (secret.Telling(name) || strings.HasSuffix(strings.ToUpper(name), "KEY")) {
			pairs = append(pairs, all[name], "["+name+"]")
		}
	}
	return strings.NewReplacer(pairs...)
}
