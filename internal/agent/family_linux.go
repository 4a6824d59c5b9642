package agent

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of descendants that lose theirs, so that a daemon stays in sight.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the process group still holds
}

// signalAll signals the agent's process group and the keeper's other descendants, each once. It reports
// whether there was any.
func signalAll(group int, signal syscall.Signal) bool {
	found := syscall.Kill(-group, signal) == nil
	children := childrenByParent()
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if its, err := syscall.Getpgid(pid); err == nil && its != group && syscall.Kill(pid, signal) == nil {
			found = true
		}
		queue = append(queue, children[pid]...)
		delete(children, pid)
	}
	return found
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc") // without it, the process group still holds
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "pid (name) state parent ...", and the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if the process has just ended
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
