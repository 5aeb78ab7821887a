package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// prepareData finds the programs that suit the data, and creates the data if there is none.
func (s *Server) prepareData() error {
	versionFile := filepath.Join(s.dataPath(), "PG_VERSION")
	text, err := os.ReadFile(versionFile)
	if errors.Is(err, fs.ErrNotExist) {
		if s.programs, err = findPrograms(s.options.Bin, 0); err != nil {
			return err
		}
		return s.createData()
	}
	if err != nil {
		return err
	}
	major, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil || major <= 0 {
		return fmt.Errorf("%s does not name a supported version of Postgres", versionFile)
	}
	s.programs, err = findPrograms(s.options.Bin, major)
	return err
}

// createData works under another name, so that a crash leaves nothing half made.
func (s *Server) createData() error {
	if entries, _ := os.ReadDir(s.dataPath()); len(entries) > 0 {
		return fmt.Errorf("%s holds files that are not Postgres's; nothing was changed", s.dataPath())
	}
	s.options.Logger.Info("creating a private Postgres", "folder", s.dataPath(), "version", s.programs.major)
	abandoned, _ := fs.Glob(os.DirFS(s.options.Dir), ".initdb-*")
	for _, name := range abandoned {
		_ = os.RemoveAll(filepath.Join(s.options.Dir, name))
	}
	draft, err := os.MkdirTemp(s.options.Dir, ".initdb-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	folder, err := os.Open(draft)
	if err != nil {
		return err
	}
	defer folder.Close()
	command, err := s.programs.command(folder, "initdb", "--username="+superuser,
		"--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--no-locale")
	if err != nil {
		return err
	}
	var output bytes.Buffer
	command.Stderr = &output
	initdb, err := spawn(command)
	if err != nil {
		return err
	}
	if <-initdb.exited; !command.ProcessState.Success() {
		return fmt.Errorf("initdb failed: %s", bytes.TrimSpace(output.Bytes()))
	}
	// An empty folder would stop the rename.
	_ = os.Remove(s.dataPath())
	return os.Rename(draft, s.dataPath())
}
