//go:build unix && !linux

package agent

import "syscall"

// adoptOrphans can do nothing here, so a process that leaves the agent's group is out of reach.
func adoptOrphans() {}

// signalAll signals the agent's process group, and reports whether it has any member.
func signalAll(group int, signal syscall.Signal) bool { return syscall.Kill(-group, signal) == nil }
