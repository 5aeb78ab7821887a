//go:build !linux && unix

package postgres

import (
	"os"
	"os/exec"
	"syscall"
)

func childPath(folder *os.File) string { return folder.Name() }

func shortPath(folder *os.File) string { return folder.Name() }

// confine keeps a terminal's Ctrl-C from stopping command while we drain.
func confine(command *exec.Cmd, folder *os.File) error {
	command.ExtraFiles = []*os.File{folder}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return nil
}
