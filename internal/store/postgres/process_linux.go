package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// childPath reaches folder through an inherited descriptor. That way is short
// enough for a socket, and works when the child's user may not enter a folder
// above it, such as /root.
func childPath(*os.File) string { return "/proc/self/fd/3" }

// shortPath is a name for folder that lasts while it is open.
func shortPath(folder *os.File) string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), folder.Fd())
}

// confine ties command's life to ours, and keeps a terminal's Ctrl-C from
// stopping it while we drain. Postgres refuses to run as root, so root runs it
// as the folder's owner, and first gives away a folder that is its own.
func confine(command *exec.Cmd, folder *os.File) error {
	command.ExtraFiles = []*os.File{folder}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGINT}
	if os.Geteuid() != 0 {
		return nil
	}
	var stat syscall.Stat_t
	if err := syscall.Fstat(int(folder.Fd()), &stat); err != nil {
		return err
	}
	owner := &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
	command.SysProcAttr.Credential = owner
	if owner.Uid != 0 {
		return nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(account.Uid)
			gid, _ := strconv.Atoi(account.Gid)
			owner.Uid, owner.Gid = uint32(uid), uint32(gid)
			return folder.Chown(uid, gid)
		}
	}
	return errors.New("there is no user postgres or nobody to run Postgres as, and it refuses to run as root")
}
