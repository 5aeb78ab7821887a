//go:build linux

package freeze

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	manifestName = "preemptd.json"
	// parallelFiles is how many files of an image are synced or read at once.
	parallelFiles = 16
)

var (
	imageName  = regexp.MustCompile(`^\d{8}T\d{6}Z-[A-Z2-7]{8}$`)
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Image describes one that is whole and on disk.
type Image struct {
	// ID is its id as a checkpoint.
	ID    string
	Bytes int64
	// Took is how long it took to write.
	Took time.Duration
}

func newImageName() string { return time.Now().UTC().Format("20060102T150405Z-") + rand.Text()[:8] }

// manifest is written last, so an image that has one is whole.
type manifest struct {
	Task     Task
	Identity string
	// Began is when the command started from its beginning.
	Began, Taken time.Time
	Folders      []string
	Clocks       clocks
	Pipes        [3]string
	Outputs      []savedOutput
	Written      []writtenFile
	// Files has all the others of the image.
	Files map[string]sum
}

type sum struct {
	Size int64
	CRC  uint32
}

func sumOf(data io.Reader) (sum, error) {
	hash := crc32.New(castagnoli)
	// The wrapping keeps a file from copying itself, with a smaller buffer.
	size, err := io.CopyBuffer(hash, struct{ io.Reader }{data}, make([]byte, 256<<10))
	return sum{size, hash.Sum32()}, err
}

// sumFiles reads every file of an image but the manifest, and meanwhile gives each to also.
func sumFiles(image *os.Root, also func(*os.File) error) (map[string]sum, error) {
	entries, err := fs.ReadDir(image.FS(), ".")
	if err != nil {
		return nil, err
	}
	var work errgroup.Group
	work.SetLimit(parallelFiles)
	sums := make([]sum, len(entries))
	for i, entry := range entries {
		work.Go(func() error {
			file, err := image.Open(entry.Name())
			if err != nil {
				return err
			}
			defer file.Close()
			done := make(chan error, 1)
			go func() { done <- also(file) }()
			sums[i], err = sumOf(file)
			return errors.Join(err, <-done)
		})
	}
	err = work.Wait()
	byName := map[string]sum{}
	for i, entry := range entries {
		byName[entry.Name()] = sums[i]
	}
	delete(byName, manifestName)
	return byName, err
}

// seal puts an image on disk, and gives its size.
func (f *Folder) seal(image *os.Root, m *manifest) (bytes int64, err error) {
	for i := range m.Written {
		if err := m.Written[i].settle(); err != nil {
			return 0, err
		}
	}
	m.Task = f.task
	if m.Files, err = sumFiles(image, (*os.File).Sync); err != nil {
		return 0, err
	}
	text, err := json.Marshal(m)
	if err != nil {
		return 0, err
	}
	if err := writeSynced(image, manifestName, text); err != nil {
		return 0, err
	}
	entries, err := image.Open(".")
	if err != nil {
		return 0, err
	}
	for _, file := range m.Files {
		bytes += file.Size
	}
	return bytes, errors.Join(entries.Sync(), entries.Close(), f.file.Sync())
}

// verify reads an image through, and refuses one that is not as it was written.
func (f *Folder) verify(name, identity string) (*manifest, error) {
	if !imageName.MatchString(name) {
		return nil, fmt.Errorf("%q is not the name of an image", name)
	}
	path := filepath.Join(f.Path, name)
	if _, err := f.root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", path)
	}
	err := fs.WalkDir(f.root.FS(), name, func(within string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := f.root.Lstat(within)
		if err != nil {
			return err
		} else if within != name && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is refused: it is not a plain file", filepath.Join(f.Path, within))
		}
		return checkPrivate(filepath.Join(f.Path, within), info)
	})
	if err != nil {
		return nil, err
	}
	image, err := f.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	defer image.Close()
	var m manifest
	text, err := image.ReadFile(manifestName)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is not whole: %w", path, err)
	case m.Task != f.task:
		return nil, fmt.Errorf("%s is refused: it is an image of another task", path)
	case m.Identity != identity:
		return nil, fmt.Errorf("%w: %s is of %s", ErrOtherJob, path, m.Identity)
	}
	found, err := sumFiles(image, func(*os.File) error { return nil })
	if err != nil {
		return nil, err
	}
	for file, written := range m.Files {
		if got, ok := found[file]; !ok || got != written {
			return nil, fmt.Errorf("%s is damaged", filepath.Join(path, file))
		}
	}
	return &m, nil
}
