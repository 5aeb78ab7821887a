//go:build linux

package freeze

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// The command's streams are pipes, which a restore joins to those of the new run.

func nameOf(file *os.File) (name string) {
	// Fd would make a pipe block.
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { name, _ = os.Readlink(fmt.Sprint("/proc/self/fd/", descriptor)) })
	}
	return name
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// reopenable gives a path at which the command can open its standard input for itself, or "".
func reopenable(stdin *os.File) (path string, offset int64) {
	if path = nameOf(stdin); path == os.DevNull || term.IsTerminal(int(stdin.Fd())) {
		return os.DevNull, 0
	}
	if info, err := stdin.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", 0
	}
	again, err := os.Open(path)
	if err != nil {
		return "", 0
	}
	defer again.Close()
	if offset, err = stdin.Seek(0, io.SeekCurrent); err != nil || !sameFile(stdin, again) {
		return "", 0
	}
	return path, offset
}

// inlet passes on a standard input that cannot be opened again.
type inlet struct {
	from, pipe *os.File
	// name is that of the pipe.
	name         string
	begun, ended atomic.Bool
}

func (in *inlet) relay() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := in.from.Read(buffer)
		if n > 0 {
			in.begun.Store(true)
			_, err = in.pipe.Write(buffer[:n])
		}
		if err != nil {
			_ = in.pipe.Close()
			in.ended.Store(true)
			return
		}
	}
}

// state gives the pipe to join to the next run's input. What is left of one that has ended goes
// into the image. Of one that is under way, the next run could not know how much to skip.
func (in *inlet) state() (join, obstacle string) {
	switch {
	case in == nil || in.ended.Load():
		return "", ""
	case in.begun.Load():
		return "", "its standard input is a pipe that is still being written; put the whole pipeline in the command"
	}
	return in.name, ""
}

// outlet passes on standard output or error.
type outlet struct {
	pipe, to *os.File
	// name is that of the pipe.
	name string
	// start is where the command's output begins in to, if that is a file.
	start   int64
	repeats repeats
	// repeatsEnd is where in to the repeats that are still ahead end.
	repeatsEnd int64
	// moving is held while bytes have left the pipe and not yet arrived.
	moving sync.Mutex
	ended  chan struct{}
}

// savedOutput is the part of a file that the command has written so far, of which the image has a copy.
// A scheduler or a shell may empty that file for the next run.
type savedOutput struct {
	Path, Copy string
	Start, End int64
	Tail       uint32
	// Ahead is the part that the command has yet to write again, after going back to an older image.
	Ahead [2]int64
}

func (out *outlet) relay(logf func(string, ...any)) {
	defer close(out.ended)
	// The command then gets SIGPIPE, as it would have from a reader that has gone.
	defer out.pipe.Close()
	raw, _ := out.pipe.SyscallConn()
	buffer := make([]byte, 64<<10)
	_ = raw.Read(func(pipe uintptr) (done bool) {
		for {
			out.moving.Lock()
			n, err := unix.Read(int(pipe), buffer)
			if n > 0 {
				_, err = out.to.Write(out.repeats.drop(buffer[:n]))
			}
			out.moving.Unlock()
			switch {
			case n < 0 && errors.Is(err, syscall.EAGAIN):
				return false
			case err != nil && !errors.Is(err, syscall.EPIPE):
				logf("cannot pass on the command's output: %v", err)
				return true
			case err != nil || n == 0:
				return true
			}
		}
	})
}

// drain returns once all that a held command has written has arrived.
func (out *outlet) drain() {
	raw, _ := out.pipe.SyscallConn()
	for {
		waiting := 0
		out.moving.Lock()
		_ = raw.Control(func(pipe uintptr) { waiting, _ = unix.IoctlGetInt(int(pipe), unix.TIOCINQ) })
		out.moving.Unlock()
		if waiting == 0 {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// size is 0 for anything but a file.
func (out *outlet) size() int64 {
	if info, err := out.to.Stat(); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

func (out *outlet) toFile() bool {
	info, err := out.to.Stat()
	return err == nil && info.Mode().IsRegular()
}

// save gives nil if the output does not go to a file that can be read.
func (out *outlet) save(image *os.Root, name string) (*savedOutput, error) {
	saved := &savedOutput{Path: nameOf(out.to), Copy: name, Start: out.start, End: out.size()}
	if !out.toFile() {
		return nil, nil
	}
	saved.Start = min(saved.Start, saved.End)
	out.moving.Lock()
	saved.Ahead = [2]int64{out.repeatsEnd - int64(len(out.repeats.ahead)), out.repeatsEnd}
	out.moving.Unlock()
	file, err := os.Open(saved.Path)
	if err != nil {
		return nil, nil // It has been deleted, or is not this user's to read.
	}
	defer file.Close()
	if saved.Tail, err = tailSum(file, saved.Start, saved.End); err != nil {
		return nil, err
	}
	copied, err := image.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(copied, io.NewSectionReader(file, saved.Start, saved.End-saved.Start))
	return saved, errors.Join(err, copied.Close())
}

// resume puts the earlier output back, if this run writes to the same file and it is no longer there.
// If it is there, with more from a run that was killed, that will not be written twice.
func (out *outlet) resume(folder *os.Root, saved savedOutput, copied string, goingBack bool) error {
	if nameOf(out.to) != saved.Path {
		return nil
	}
	file, err := os.Open(saved.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if tail, err := tailSum(file, saved.Start, saved.End); err == nil && tail == saved.Tail {
		from, to := saved.Ahead[0], saved.Ahead[1]
		if goingBack {
			if to = out.start; from == saved.Ahead[1] {
				from = saved.End
			}
		}
		if saved.End > saved.Start || goingBack {
			out.start = saved.Start
		}
		out.repeats.ahead, err = io.ReadAll(io.NewSectionReader(file, from, min(max(0, to-from), mostRepeated)))
		out.repeatsEnd = from + int64(len(out.repeats.ahead))
		return err
	}
	earlier, err := folder.Open(copied)
	if err != nil {
		return err
	}
	defer earlier.Close()
	_, err = io.Copy(out.to, earlier)
	return err
}
