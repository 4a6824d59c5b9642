package agent

// extern int holdout_agent;
import "C"

// watchedEarly gives the agent's group if keeper_linux.c has kept the watch, or else 0.
func watchedEarly() int { return int(C.holdout_agent) }
