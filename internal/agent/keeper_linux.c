// The keeper's watch, done before the Go runtime and DuckDB start up. They would cost each trial 8 MiB and 40 ms.
// It does what watch in watch_unix.go does, and goes on into Go only if processes are left to stop.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// These and the keeper's name are as in keeper_unix.go.
enum { lifeline_fd = 3, verdict_fd = 4 };

// holdout_agent is the agent's process and group, once the watch is over.
int holdout_agent;

static int start(char **command, char **environment, const sigset_t *mask) {
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, mask);
	return posix_spawnp(&holdout_agent, command[0], NULL, &attributes, command, environment);
}

// await reaps children until the agent ends or the keeper is told to stop. It gives the agent's status, or -1.
static int await(int signals) {
	struct pollfd waits[] = {{.fd = signals, .events = POLLIN}, {.fd = lifeline_fd, .events = POLLIN}};
	for (;;) {
		if (poll(waits, 2, -1) < 0 && errno == EINTR) {
			continue;
		}
		struct signalfd_siginfo received;
		if (!waits[0].revents || read(signals, &received, sizeof received) < 0 || received.ssi_signo != SIGCHLD) {
			return -1;
		}
		int status;
		for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
			if (child == holdout_agent) {
				return status;
			}
		}
	}
}

__attribute__((constructor(101))) static void watch(int argc, char **argv, char **environment) {
#ifdef __GLIBC__ // other libraries give a constructor no arguments
	// Without orphans coming to us, having no child would not show that all have ended.
	if (argc < 2 || strcmp(argv[0], "holdout-keeper") != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0) {
		return;
	}
	sigset_t watched, mask;
	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGTERM);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGHUP);
	int signals = signalfd(-1, &watched, SFD_CLOEXEC);
	if (signals < 0) {
		return;
	}
	sigprocmask(SIG_BLOCK, &watched, &mask);
	fcntl(lifeline_fd, F_SETFD, FD_CLOEXEC);
	fcntl(verdict_fd, F_SETFD, FD_CLOEXEC);
	int failure = start(argv + 1, environment, &mask);
	int status = failure ? 0 : await(signals);
	signal(SIGPIPE, SIG_IGN); // Holdout may have been killed
	dprintf(verdict_fd, "%d %d\n", failure, status);
	pid_t child;
	while ((child = waitpid(-1, NULL, WNOHANG)) > 0) {
	}
	if (child < 0) {
		_exit(0);
	}
	close(signals);
	sigprocmask(SIG_SETMASK, &mask, NULL);
#endif
}
