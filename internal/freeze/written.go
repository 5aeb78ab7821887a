//go:build linux

package freeze

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// tailBytes is how much of a file shows that it has only grown.
const tailBytes = 64 << 10

// manner is how a command uses a file.
type manner string

const (
	reading manner = "reading"
	// appending is to a file that others may add to as well, and extending at the end of one of its own.
	appending manner = "appending"
	extending manner = "extending"
	editing   manner = "editing"
	// nearby is for a file that it did not have open, and may append to now and then.
	nearby manner = "nearby"
)

// writtenFile is one that the command could write to when it was frozen. If it ran on and was
// then killed, the image is older than the file, and its memory may not fit what the file holds.
type writtenFile struct {
	Path     string
	Manner   manner
	Size     int64
	Modified time.Time
	Tail     uint32
	// Position is that of the descriptor, and Shared is set once another writer has shown.
	Position int64
	Shared   bool
}

// settle puts the file on disk and notes what it is like.
func (w *writtenFile) settle() error {
	file, err := os.Open(w.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	w.Size, w.Modified = info.Size(), info.ModTime()
	w.Tail, err = tailSum(file, 0, w.Size)
	return err
}

// grown reports whether the command has added to the file since, and fails if it cannot go on with the file
// as it is now. It was last seen running at alive, which is zero if it has not run since.
func (w *writtenFile) grown(alive time.Time) (bool, error) {
	file, err := os.Open(w.Path)
	if err != nil && w.Manner == nearby {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	tail, err := tailSum(file, 0, w.Size)
	intact := err == nil && tail == w.Tail
	// A change after the command had gone is another writer's.
	itsOwn := info.ModTime().Before(alive.Add(lag))
	switch {
	case info.Size() == w.Size && intact && (w.Size <= tailBytes || w.Manner == appending || w.Manner == nearby || info.ModTime().Equal(w.Modified)):
		return false, nil
	case w.Manner == extending && intact, w.Manner == appending && intact && itsOwn && !w.Shared:
		return true, nil
	case w.Manner == appending && alive.IsZero():
		w.Shared = true
		return false, w.settle()
	case w.Manner == nearby && (!intact || !itsOwn):
		return false, nil
	case w.Manner == appending && intact, w.Manner == nearby:
		return false, fmt.Errorf("%s has grown from %d bytes since the image was taken, and the command's lines cannot be told from others', so going back could double them", w.Path, w.Size)
	}
	return false, fmt.Errorf("%s has changed since the image was taken", w.Path)
}

// cutBack takes back what a later run added, for the command will write that again.
func (w *writtenFile) cutBack(logf func(string, ...any)) error {
	kept := ""
	if w.Manner == appending {
		// No other writer was seen, but there may have been one.
		name, err := w.keepEnd()
		if err != nil {
			return err
		}
		kept = "; the rest is in " + name
	}
	if err := os.Truncate(w.Path, w.Size); err != nil {
		return err
	}
	logf("cut %s back to the %d bytes that it had when the image was taken%s", w.Path, w.Size, kept)
	return w.settle()
}

func (w *writtenFile) keepEnd() (name string, err error) {
	file, err := openAt(w.Path, os.O_RDONLY, w.Size)
	if err != nil {
		return "", err
	}
	defer file.Close()
	kept, err := os.CreateTemp(filepath.Dir(w.Path), "."+filepath.Base(w.Path)+".cut-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(kept, file)
	return kept.Name(), errors.Join(err, kept.Sync(), kept.Close())
}

// tailSum is the checksum of the last of the bytes between two offsets.
func tailSum(file *os.File, from, to int64) (uint32, error) {
	from = max(from, to-tailBytes)
	sum, err := sumOf(io.NewSectionReader(file, from, to-from))
	if err == nil && sum.Size != to-from {
		err = io.ErrUnexpectedEOF
	}
	return sum.CRC, err
}
