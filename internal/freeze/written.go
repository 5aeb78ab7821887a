//go:build linux

package freeze

import (
	"fmt"
	"io"
	"os"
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
)

// writtenFile is one that the command could write to when it was frozen. If it ran on and was
// then killed, the image is older than the file, and its memory may not fit what the file holds.
type writtenFile struct {
	Path     string
	Manner   manner
	Size     int64
	Modified time.Time
	Tail     uint32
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

// changed fails if the command cannot go on with the file as it is now.
func (w *writtenFile) changed() (bool, error) {
	file, err := os.Open(w.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	tail, err := tailSum(file, 0, w.Size)
	switch intact := err == nil && tail == w.Tail; {
	case info.Size() == w.Size && intact && (w.Size <= tailBytes || info.ModTime().Equal(w.Modified)):
		return false, nil
	case w.Manner == appending, w.Manner == extending && intact:
		return true, nil
	}
	return false, fmt.Errorf("%s has changed since the image was taken", w.Path)
}

// rewind takes back what a later run added, for the command will write that again.
func rewind(files []writtenFile, logf func(string, ...any)) error {
	var changed []writtenFile
	for _, file := range files {
		if is, err := file.changed(); err != nil {
			return err
		} else if is {
			changed = append(changed, file)
		}
	}
	for _, file := range changed {
		if file.Manner == appending {
			logf("%s has changed since the image was taken, so what the command appends to it may be there twice", file.Path)
			continue
		}
		if err := os.Truncate(file.Path, file.Size); err != nil {
			return err
		}
		logf("cut %s back to the %d bytes that it had when the image was taken", file.Path, file.Size)
	}
	return nil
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
