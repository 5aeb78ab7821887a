//go:build linux

package freeze

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Task names whose images a Folder holds.
type Task struct{ Cluster, App, Name string }

// Folder is where one user keeps the images of one task. It is checked once and then held
// open, so those who may write to the folder above it cannot put another in its place.
type Folder struct {
	Path string
	task Task
	file *os.File
	root *os.Root
	// Spared is the id of another job's image, which is not deleted, or "".
	Spared string
}

// folderPath is made from a hash, so that no id can lead anywhere else.
func folderPath(dir string, task Task) (string, error) {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", task))
	return filepath.Abs(filepath.Join(dir, fmt.Sprintf("preemptd-%d-%x", os.Geteuid(), hash[:12])))
}

// NewFolder makes the task's folder under dir, without anything that an earlier run left there but the spared image.
func NewFolder(dir string, task Task, spared string) (*Folder, error) {
	path, err := folderPath(dir, task)
	if err != nil {
		return nil, err
	}
	if spared != "" {
		f, err := OpenFolder(dir, task)
		if err != nil {
			return nil, err
		}
		f.Spared = spared
		return f, f.Empty()
	}
	if info, err := os.Lstat(path); err == nil && ownerOf(info) == os.Geteuid() {
		if err := os.RemoveAll(path); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if parent, err := os.Open(dir); err == nil {
		// A shared folder need not be one that its users can read.
		if err := errors.Join(parent.Sync(), parent.Close()); err != nil {
			return nil, err
		}
	}
	return OpenFolder(dir, task)
}

// OpenFolder opens the task's folder under dir, unless another user could have written to it.
func OpenFolder(dir string, task Task) (*Folder, error) {
	path, err := folderPath(dir, task)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path, task: task, file: file}
	info, err := file.Stat()
	if err == nil {
		err = checkPrivate(path, info)
	}
	if err == nil && info.Mode().Perm() != 0o700 {
		err = file.Chmod(0o700)
	}
	if err == nil {
		f.root, err = os.OpenRoot(fmt.Sprint("/proc/self/fd/", file.Fd()))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func checkPrivate(path string, info fs.FileInfo) error {
	if owner := ownerOf(info); owner != os.Geteuid() {
		return fmt.Errorf("%s is refused: it belongs to the user %d", path, owner)
	} else if info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s is refused: other users could have written to it (%s)", path, info.Mode())
	}
	return nil
}

// Empty deletes all but the spared image.
func (f *Folder) Empty() error { return f.deleteWhere(func(fs.DirEntry) bool { return true }) }

// Close deletes the folder if it is empty.
func (f *Folder) Close() {
	_, _, _ = f.root.Close(), f.file.Close(), unix.Rmdir(f.Path)
}

// prune deletes every image but one, whole or not.
func (f *Folder) prune(keep string) error {
	return f.deleteWhere(func(entry fs.DirEntry) bool { return entry.IsDir() && entry.Name() != keep })
}

func (f *Folder) deleteWhere(unwanted func(fs.DirEntry) bool) error {
	entries, err := fs.ReadDir(f.root.FS(), ".")
	for _, entry := range entries {
		if unwanted(entry) && idPrefix+entry.Name() != f.Spared {
			err = errors.Join(err, f.root.RemoveAll(entry.Name()))
		}
	}
	return err
}

// room is the size of the largest image that could be written now. It does not know of quotas.
func (f *Folder) room() int64 {
	room := uint64(math.MaxInt64)
	var system unix.Statfs_t
	if unix.Fstatfs(int(f.file.Fd()), &system) == nil && system.Blocks > 0 {
		room = min(room, system.Bavail*uint64(system.Bsize))
	}
	// Going past this limit would kill CRIU in the middle of its work on the command.
	var largest unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &largest) == nil {
		room = min(room, largest.Cur)
	}
	return int64(room)
}

// Speed measures how many bytes reach the disk in a second.
func (f *Folder) Speed() (float64, error) {
	const name = "probe"
	const blocks = 32
	// Random, since a file system may compress, and small, since it counts against the job's memory.
	block := make([]byte, min(max(f.room()/4, 4096)/blocks, 1<<20))
	_, _ = rand.Read(block)
	defer f.root.Remove(name) //nolint:errcheck // The next probe takes its place.
	began := time.Now()
	if err := writeSynced(f.root, name, slices.Repeat([][]byte{block}, blocks)...); err != nil {
		return 0, fmt.Errorf("cannot write to %s: %w", f.Path, errors.Unwrap(err))
	}
	return float64(blocks*len(block)) / time.Since(began).Seconds(), nil
}

func writeSynced(folder *os.Root, name string, blocks ...[]byte) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, block := range blocks {
		if _, err := file.Write(block); err != nil {
			return err
		}
	}
	return file.Sync()
}
