//go:build !unix

package agent

import (
	"context"
	"errors"
	"os/exec"
)

func supervise(context.Context, []string, func(*exec.Cmd)) (ending, error) {
	return ending{}, errors.New("agents can be run on Linux and macOS only; on Windows, use WSL")
}
