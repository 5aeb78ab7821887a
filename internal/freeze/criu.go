//go:build linux

package freeze

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/checkpoint-restore/go-criu/v8"
	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"
)

const (
	oldestCRIU = 4
	logName    = "criu.log"
	// largestDeleted is the most of a deleted file that goes into an image, and the most that CRIU can be told.
	largestDeleted = 1<<32 - 1
	// sameInstructions is CRIU's cpu-cap "fpu,ins": a program has already chosen its code for the processor that it began on.
	sameInstructions = 1 | 4
)

var (
	criuVersion = regexp.MustCompile(`Version: ((\d+)[\d.]*)`)
	criuError   = regexp.MustCompile(`Error \([^)]*\): (.*)`)
	// criuNoise matches the errors that explain nothing, or that CRIU gets over.
	criuNoise = regexp.MustCompile(`^(net: Unexpected error|rlimit: Can't setup|\w+ FAILED)`)
)

func checkCRIU() error {
	out, err := exec.Command("criu", "--version").CombinedOutput()
	version := criuVersion.FindStringSubmatch(string(out))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("criu is not on the PATH")
	case err != nil || version == nil:
		return fmt.Errorf("criu --version gave no version: %s", cmp.Or(strings.TrimSpace(string(out)), fmt.Sprint(err)))
	}
	if major, _ := strconv.Atoi(version[2]); major < oldestCRIU {
		return fmt.Errorf("criu %s is too old: it must be %d.0 or later", version[1], oldestCRIU)
	}
	return nil
}

// HasCUDAPlugin looks where CRIU does. CRIU loads the plug-in by itself.
func HasCUDAPlugin() bool {
	_, noPlugin := os.Stat(filepath.Join(cmp.Or(os.Getenv("CRIU_LIBS_DIR"), "/usr/lib/criu"), "cuda_plugin.so"))
	_, noProgram := exec.LookPath("cuda-checkpoint")
	return noPlugin == nil && noProgram == nil
}

// Held is the command as it was dumped.
type Held struct {
	Survey
	Clocks clocks
}

// Thaw names an image to restore.
type Thaw struct {
	Image string
	// Pipes has the name that each standard stream had, or "" for one that is not to be joined to the keeper's.
	Pipes [3]string
}

type hooks struct {
	criu.NoNotify
	dumped   func()
	restored func(pid int) error
}

func (h hooks) PostDump() error             { h.dumped(); return nil }
func (h hooks) PostRestore(pid int32) error { return h.restored(int(pid)) }

// Dump writes an image, and holds the command still until Release. CRIU is told to leave it
// running, so that whatever fails, only Release can end it.
func (k *keeper) Dump(image string, held *Held) error {
	k.release, k.dumped = make(chan struct{}), make(chan struct{})
	result := make(chan error, 2)
	go func() {
		defer close(k.dumped)
		result <- k.runCRIU(image, func(options *rpc.CriuOpts) error {
			options.Pid, options.LeaveRunning, options.GhostLimit = new(int32(k.command)), new(true), new(uint32(largestDeleted))
			return criu.MakeCriu().Dump(options, hooks{dumped: func() {
				*held = Held{k.survey(), readClocks()}
				err := k.checkMappings(image)
				if result <- err; err == nil {
					<-k.release
				}
			}})
		})
	}()
	err := <-result
	if err != nil {
		<-k.dumped
	}
	return err
}

// Release kills the command before it can run again, or lets it run on.
func (k *keeper) Release(kill bool, _ *None) error {
	if kill {
		for _, pid := range family(k.command) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	close(k.release)
	<-k.dumped
	return nil
}

func (k *keeper) Restore(thaw Thaw, _ *None) error {
	return k.runCRIU(thaw.Image, func(options *rpc.CriuOpts) error {
		for stream, pipe := range thaw.Pipes {
			if pipe == "" {
				continue
			}
			descriptor, err := unix.Dup(stream)
			if err != nil {
				return err
			}
			defer unix.Close(descriptor)
			options.InheritFd = append(options.InheritFd, &rpc.InheritFd{Key: new(pipe), Fd: new(int32(descriptor))})
		}
		options.RstSibling = new(true)
		return criu.MakeCriu().Restore(options, hooks{restored: func(pid int) error {
			k.command = pid
			return raiseProcessIDs()
		}})
	})
}

func (k *keeper) runCRIU(image string, run func(*rpc.CriuOpts) error) error {
	images, err := unix.Openat(k.Folder, image, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(images)
	scratch, err := os.Open(k.Scratch)
	if err != nil {
		return err
	}
	defer scratch.Close()
	// The command has started by now or is in the image, so it gets neither of these.
	unix.Umask(0o077)
	if err := os.Setenv("XDG_RUNTIME_DIR", k.Scratch); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(k.Scratch, logName))
	err = run(&rpc.CriuOpts{
		ImagesDirFd: new(int32(images)), WorkDirFd: new(int32(scratch.Fd())), LogFile: new(logName), LogLevel: new(int32(1)),
		Unprivileged: new(true), FileLocks: new(true), CpuCap: new(uint32(sameInstructions)),
		// A file's mode is no reason to lose hours of work.
		SkipFileRwxCheck: new(true),
	})
	if err != nil {
		return k.explain(err.Error())
	}
	return nil
}

// explain gives the first errors of CRIU's log, or else the fallback.
func (k *keeper) explain(fallback string) error {
	var causes []string
	for _, found := range criuError.FindAllStringSubmatch(readText(filepath.Join(k.Scratch, logName)), -1) {
		if len(causes) < 3 && !criuNoise.MatchString(found[1]) {
			causes = append(causes, found[1])
		}
	}
	return fmt.Errorf("criu: %s", cmp.Or(strings.Join(causes, "; "), fallback))
}

// checkMappings finds the one failure that CRIU takes for a success: when it cannot save the
// path of a process's program, it leaves out the process's mappings, and no restore can work.
func (k *keeper) checkMappings(image string) error {
	for _, pid := range family(k.command) {
		has := func(kind string) bool {
			return unix.Faccessat(k.Folder, fmt.Sprintf("%s/%s-%d.img", image, kind, pid), unix.F_OK, 0) == nil
		}
		if has("fs") && !has("mm") {
			return k.explain("the image lacks a process's mappings")
		}
	}
	return nil
}
