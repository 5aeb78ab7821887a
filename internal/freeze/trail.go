//go:build linux

package freeze

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	trailName = "trail.json"
	// lag covers the time between surveys, and the difference between a node's clock and a file server's.
	lag = 5 * time.Second
	// These bound the search of the working folders, and the files that it follows.
	mostEntries, mostNearby = 5000, 100
)

// trail is kept in an image from which the command has gone on. A run that finds one is going back:
// the files hold work that the image does not.
type trail struct {
	// Files are as they were when the command went on.
	Files []writtenFile
	image string
	// alive is when the command was last seen running.
	alive time.Time
}

// readTrail gives nil for an image from which the command has never gone on.
func (f *Folder) readTrail(image string) (*trail, error) {
	path := filepath.Join(image, trailName)
	info, err := f.root.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t := &trail{image: image, alive: info.ModTime()}
	text, err := f.root.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, t)
	}
	return t, err
}

func (f *Folder) writeTrail(t *trail) error {
	path := filepath.Join(t.image, trailName)
	text, err := json.Marshal(t)
	if err == nil {
		err = writeSynced(f.root, path+".new", text)
	}
	if err != nil {
		return err
	}
	return f.root.Rename(path+".new", path)
}

// rewind makes the files fit an image, or says why they cannot. The earlier trail is nil unless this is going back.
func (s *Sandbox) rewind(image string, m *manifest, earlier *trail) error {
	files, alive := m.Written, time.Time{}
	if earlier != nil {
		files, alive = earlier.Files, earlier.alive
	}
	var grown []*writtenFile
	for i := range files {
		if is, err := files[i].grown(alive); err != nil {
			return err
		} else if is {
			grown = append(grown, &files[i])
		}
	}
	for _, file := range grown {
		if err := file.cutBack(s.Logf); err != nil {
			return err
		}
	}
	if earlier == nil {
		files = append(files, s.nearby(m)...)
	}
	return s.beginTrail(image, files)
}

func (s *Sandbox) beginTrail(image string, files []writtenFile) error {
	t := &trail{image: image, Files: files}
	for _, file := range files {
		s.shared[file.Path] = s.shared[file.Path] || file.Shared
	}
	if err := s.Folder.writeTrail(t); err != nil {
		return fmt.Errorf("cannot note that the command goes on: %w", err)
	}
	s.trails = append(s.trails, t)
	return nil
}

// follow notes that the command is running, and which of the files that it appends to have other writers.
func (s *Sandbox) follow(written []writtenFile) {
	// An appender's position is the end of its own last write, or 0 before its first.
	reached := map[string]int64{}
	for _, file := range written {
		reached[file.Path] = max(reached[file.Path], file.Position)
	}
	for i, file := range written {
		if file.Manner != appending {
			continue
		}
		if _, known := s.firstSizes[file.Path]; !known {
			s.firstSizes[file.Path] = file.Size
		}
		if end := reached[file.Path]; file.Size > end && (end > 0 || file.Size > s.firstSizes[file.Path]) {
			s.shared[file.Path] = true
		}
		written[i].Shared = s.shared[file.Path]
	}
	s.trails = slices.DeleteFunc(s.trails, func(t *trail) bool {
		news := false
		for i := range t.Files {
			if file := &t.Files[i]; s.shared[file.Path] && !file.Shared {
				file.Shared, news = true, true
			}
		}
		// A trail that cannot be written is left to grow old, so that later changes count as another writer's.
		if news {
			return s.Folder.writeTrail(t) != nil
		}
		_ = s.Folder.root.Chtimes(filepath.Join(t.image, trailName), time.Time{}, time.Now())
		return false
	})
}

// nearby finds the files that the command may open for a moment to append to, which no survey would see.
// They are those below its working folders that changed in its lifetime, and not while it was frozen.
func (s *Sandbox) nearby(m *manifest) (files []writtenFile) {
	known := []string{nameOf(s.Stdout), nameOf(s.Stderr), s.Folder.Path}
	for _, file := range m.Written {
		known = append(known, file.Path)
	}
	for _, saved := range m.Outputs {
		known = append(known, saved.Path)
	}
	for folders, left := slices.Clone(m.Folders), mostEntries; len(folders) > 0 && left > 0; folders = folders[1:] {
		folder, err := os.Open(folders[0])
		if err != nil {
			continue
		}
		entries, _ := folder.Readdir(left)
		_ = folder.Close()
		left -= len(entries) + 1
		for _, info := range entries {
			switch path := filepath.Join(folders[0], info.Name()); {
			case slices.Contains(known, path), slices.Contains(m.Folders, path), ownerOf(info) != os.Geteuid():
			case info.IsDir():
				folders = append(folders, path)
			case info.Mode().IsRegular() && info.ModTime().After(m.Began.Add(-lag)) && info.ModTime().Before(m.Taken.Add(lag)):
				files = append(files, writtenFile{Path: path, Manner: nearby, Modified: info.ModTime()})
			}
		}
	}
	slices.SortFunc(files, func(a, b writtenFile) int { return b.Modified.Compare(a.Modified) })
	var followed []writtenFile
	for _, file := range files[:min(len(files), mostNearby)] {
		if file.settle() == nil {
			followed = append(followed, file)
		}
	}
	return followed
}
