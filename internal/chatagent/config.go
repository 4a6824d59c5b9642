// Package chatagent is a small tool-calling agent for any endpoint with OpenAI's chat completions API.
package chatagent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/goccy/go-yaml"

	"holdout/internal/plain"
	"holdout/internal/wellformed"
	"holdout/schemas"
)

const defaultSystem = "You work in a business system through the tools that you are given. Do what the user asks and nothing else. " +
	"Nobody will answer questions. When you have finished, reply with a report of what you changed and what you could not do."

// Config is an agent's file.
type Config struct {
	// Endpoint is the URL that /chat/completions is added to.
	Endpoint string `yaml:"endpoint"`
	Model    string `yaml:"model"`
	// KeyVariable names the environment variable that holds the endpoint's key, if it needs one.
	KeyVariable string `yaml:"api_key_env"`
	System      string `yaml:"system"`
	// MaxSteps is how often the model is asked at most.
	MaxSteps int `yaml:"max_steps"`
	// Options are further members of each request, in whatever form the endpoint takes.
	Options map[string]any `yaml:"options"`

	key     string
	options map[string]json.RawMessage
}

// ReadConfig reads and checks a file, and takes the key from the environment.
func ReadConfig(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, &schemas.InputError{File: path, Cause: "the agent's settings can't be read: " + plain.Cause(err)}
	}
	c := &Config{}
	if err := yaml.UnmarshalWithOptions(data, c, yaml.Strict()); err != nil {
		problem := &schemas.InputError{File: path, Cause: err.Error(), Advice: "the settings are endpoint, model, api_key_env, system, max_steps and options"}
		if placed, ok := errors.AsType[yaml.Error](err); ok && placed.GetToken() != nil {
			problem.Cause, problem.Line, problem.Column = placed.GetMessage(), placed.GetToken().Position.Line, placed.GetToken().Position.Column
		}
		return nil, problem
	}
	c.System, c.MaxSteps, c.key = cmp.Or(c.System, defaultSystem), cmp.Or(c.MaxSteps, 200), os.Getenv(c.KeyVariable)
	return c, c.check(path)
}

func (c *Config) check(path string) error {
	var problems []error
	refuse := func(cause, advice string) {
		problems = append(problems, &schemas.InputError{File: path, Cause: cause, Advice: advice})
	}
	if wellformed.URL(c.Endpoint) == nil {
		refuse("endpoint is missing or no URL", "write it like https://api.example.com/v1")
	}
	if c.Model == "" {
		refuse("model is missing", "give the name that the endpoint knows it by")
	}
	if c.MaxSteps < 0 {
		refuse("max_steps is below 1", "")
	}
	if c.KeyVariable != "" && c.key == "" {
		refuse("the variable that api_key_env names is not set", "in a run, pass it on with --env")
	}
	encoded, err := json.Marshal(c.Options)
	if err == nil {
		err = json.Unmarshal(encoded, &c.options)
	}
	if err != nil {
		refuse("options can't be written as JSON: "+err.Error(), "")
	}
	for _, own := range []string{"model", "messages", "tools", "stream"} {
		if _, set := c.options[own]; set {
			refuse(fmt.Sprintf("options has %s, which the agent sets itself", own), "leave it out")
		}
	}
	return errors.Join(problems...)
}
