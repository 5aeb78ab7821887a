//go:build linux

package freeze

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Rehearse freezes and restores a small process, which shows all that this node would refuse.
// It leaves no image in the folder, so that must have none that is still wanted.
func Rehearse(setting Setting) (err error) {
	if err := checkCRIU(); err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	setting.Args, setting.Stdin, setting.Stdout, setting.Stderr = []string{standInStage}, null, null, null
	defer func() { err = errors.Join(err, setting.Folder.prune("")) }()

	// Through /proc it would be a file from outside the mount namespace.
	program, err := os.Executable()
	if err != nil {
		return err
	}
	first, err := Start(setting, program)
	if err != nil {
		return err
	}
	var id string
	if obstacle := first.Survey().Obstacle; obstacle != "" {
		err = errors.New(obstacle)
	} else {
		err = first.Freeze(func(image Image) error { id = image.ID; return nil })
	}
	first.Signal(syscall.SIGKILL, Everyone)
	first.Close()
	if err != nil {
		return fmt.Errorf("a trial freeze failed: %w", err)
	}
	second, err := Restore(setting, id)
	if err != nil {
		return fmt.Errorf("a trial restore failed: %w", err)
	}
	defer second.Close()
	// It must still be able to run, to die of a signal that it catches.
	second.Signal(syscall.SIGTERM, TheCommand)
	if status := second.Wait(); status.Signal() != syscall.SIGTERM {
		return fmt.Errorf("a trial restore gave a process that ended with the status %#x", uint32(status))
	}
	return nil
}
