// Steps does one run as `holdout run` does, and logs as JSON how long each step after the agent's exit took.
//
//	steps WORKSPACE DUTY COMMAND...
package main

import (
	"context"
	"log"
	"log/slog"
	"os"

	"holdout/pipelines"
	"holdout/schemas"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("the benchmarks start this program")
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: slog.LevelDebug})))
	options := pipelines.RunOptions{Duty: os.Args[2], Command: os.Args[3:], Trials: 1}
	err := pipelines.Env{Dir: os.Args[1], Stderr: os.Stderr}.Run(context.Background(), options, func(run *schemas.Run) error {
		slog.Info("stored", "run_id", run.ID)
		return nil
	})
	if err != nil {
		log.SetOutput(os.Stderr)
		log.Fatal(err)
	}
}
