package runner

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"holdout/internal/chatagent"
	"holdout/internal/toolset"
	"holdout/internal/wellformed"
	"holdout/schemas"
)

// connectTools reaches an MCP server, by default the one of the run that this process is in.
func connectTools(ctx context.Context, address string) (*toolset.Client, error) {
	if u := wellformed.URL(cmp.Or(address, os.Getenv("MCP_URL"))); u != nil {
		return toolset.Connect(ctx, u.String(), os.Getenv("API_TOKEN"))
	}
	return nil, &schemas.InputError{Cause: "there is no URL of an MCP server", Advice: "start this within `holdout run`, or set MCP_URL to what `holdout serve --mcp` prints"}
}

// BridgeMCP offers on two streams the tools that are served at an address, by default MCP_URL, until the input or ctx ends.
func (e Env) BridgeMCP(ctx context.Context, address string, in io.ReadCloser, out io.Writer) error {
	client, err := connectTools(ctx, address)
	if err != nil {
		return err
	}
	defer client.Close()
	err = client.Bridge(ctx, in, out)
	if ctx.Err() != nil {
		return nil // a signal is how clients stop their servers
	}
	return err
}

// Agent lets the model that a file names follow instructions with the tools at MCP_URL, and gives its report.
// With an error, the report is what the model got to say.
func (e Env) Agent(ctx context.Context, file string, instructions io.Reader) (string, error) {
	config, err := chatagent.ReadConfig(file)
	if err != nil {
		return "", err
	}
	client, err := connectTools(ctx, "")
	if err != nil {
		return "", err
	}
	defer client.Close()
	text, err := io.ReadAll(instructions)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(string(text)) == "" {
		return "", &schemas.InputError{Cause: "there are no instructions on stdin"}
	}
	return config.Run(ctx, client, string(text), cmp.Or(e.Stderr, io.Discard))
}
