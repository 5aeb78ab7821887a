package job

import (
	"os"
	"regexp"
	"strconv"
	"syscall"
)

// diesWithParent lets a scheduler's SIGKILL, which cannot be passed on, free the room.
func diesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

var statusFields = regexp.MustCompile(`(?s)\nPPid:\s*(\d+)\n.*\nSigCgt:\s*([0-9a-f]+)\n`)

// packageManager matches the command line of one, bare or after its interpreter. Like any program in
// Node it handles SIGUSR1, but only to start a debugger, and it does not pass the signal on.
var packageManager = regexp.MustCompile(`^(([^\x00]*/)?(node|nodejs|sh)\x00)?([^\x00 ]*/)?(npm|npx|pnpm|yarn)(-cli|-[\d.]+)?(\.[cm]?js)?[\x00 ]|^[^\x00]*node\x00--run[\x00=]`)

// readTree gives nil where /proc does not tell, as in some sandboxes.
func readTree(root int) *member {
	// The /proc of another PID namespace would name strangers.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	members, parents := map[int]*member{}, map[int]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process that has gone since the listing matches nothing.
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		if fields := statusFields.FindStringSubmatch(string(status)); fields != nil {
			handled, _ := strconv.ParseUint(fields[2], 16, 64)
			if command, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline"); packageManager.Match(command) {
				handled = 0
			}
			members[pid] = &member{pid: pid, handled: handled}
			parents[pid], _ = strconv.Atoi(fields[1])
		}
	}
	for pid, child := range members {
		if parent := members[parents[pid]]; parent != nil && pid != root {
			parent.children = append(parent.children, child)
		}
	}
	return members[root]
}
