package job

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// tailBytes is how much of the file's end is read; a command may append for ever.
	tailBytes = 8 << 10
	// settleTime is how long an id with no newline must stay the same to count as whole.
	settleTime = 2 * time.Second
)

// checkpointFile watches for the ids that the command writes. The last line is
// the id. Writing the same id again is a new checkpoint.
type checkpointFile struct {
	path string
	// version is the file as last read, and since is when it first looked so.
	version fs.FileInfo
	since   time.Time
	// unfinished is text after the last newline that has not been taken yet.
	unfinished string
	// taken is the last line that was, and complaint the last failure to read.
	taken, complaint string
}

// poll returns the id written since the last call, or "".
func (f *checkpointFile) poll(now time.Time) (string, error) {
	text, version, err := f.readChanged()
	if err != nil {
		if err.Error() == f.complaint {
			return "", nil
		}
		f.complaint = err.Error()
		return "", err
	}
	if version == nil {
		if now.Sub(f.since) < settleTime {
			return "", nil
		}
		return f.takeUnfinished()
	}
	f.version, f.since = version, now
	end := strings.LastIndexByte(text, '\n') + 1
	f.unfinished = strings.TrimSpace(text[end:])
	whole := strings.TrimSpace(text[:end])
	line := strings.TrimSpace(whole[strings.LastIndexByte(whole, '\n')+1:])
	if f.unfinished != "" && line == f.taken {
		return "", nil
	}
	return f.take(line)
}

// last is the poll after the command has ended. One that was killed may have
// been in the middle of an id.
func (f *checkpointFile) last(exitedByItself bool) (string, error) {
	id, err := f.poll(time.Now())
	switch {
	case f.unfinished == "":
		return id, err
	case exitedByItself:
		return f.takeUnfinished()
	}
	return id, fmt.Errorf("%q may be cut short: the command was killed, and no newline ends it", f.unfinished)
}

func (f *checkpointFile) takeUnfinished() (string, error) {
	line := f.unfinished
	f.unfinished = ""
	return f.take(line)
}

func (f *checkpointFile) take(line string) (string, error) {
	if line == "" {
		return "", nil
	}
	f.taken = line
	switch {
	case len(line) > tailBytes/2:
		return "", fmt.Errorf("the line is over %d bytes; write a name or a path, not the checkpoint itself", tailBytes/2)
	case !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl):
		return "", fmt.Errorf("%q is not a line of UTF-8 text", line)
	}
	return strings.TrimPrefix(line, "\ufeff"), nil
}

// readChanged gives no version while the file is absent, as it was, or being written.
func (f *checkpointFile) readChanged() (string, fs.FileInfo, error) {
	before, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, nil
	case err != nil:
		return "", nil, err
	case !before.Mode().IsRegular():
		return "", nil, errors.New("it is not a regular file")
	case f.version != nil && sameVersion(before, f.version):
		return "", nil, nil
	}
	file, err := os.Open(f.path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, max(0, before.Size()-tailBytes), tailBytes))
	if err != nil {
		return "", nil, err
	}
	after, err := file.Stat()
	if err != nil || !sameVersion(before, after) {
		f.unfinished = ""
		return "", nil, err
	}
	return string(text), after, nil
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
