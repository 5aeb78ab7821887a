package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// oldestMajor is the oldest Postgres that the schema is written for.
const oldestMajor = 14

// ErrNotInstalled means that no usable Postgres was found on this machine.
var ErrNotInstalled = errors.New("a Postgres server (14 or newer) is not installed: " +
	"run `apt-get install postgresql`, `dnf install postgresql-server` or `brew install postgresql@17`, " +
	"or name a running one with --database-url")

// usualPlaces are where packages put the server's programs, which is mostly off the PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/usr/local/pgsql/bin",
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder that holds initdb and postgres.
type installation struct {
	bin   string
	major int
}

// findPrograms returns the installation of this major version, or the newest for 0.
// If only is set, no other folder is tried.
func findPrograms(only string, major int) (installation, error) {
	var found []installation
	for _, bin := range candidates(only) {
		output, err := exec.Command(filepath.Join(bin, "postgres"), "--version").Output()
		match := versionPattern.FindSubmatch(output)
		if err != nil || match == nil {
			continue
		}
		version, _ := strconv.Atoi(string(match[1]))
		if version == major {
			return installation{bin, version}, nil
		}
		if version >= oldestMajor {
			found = append(found, installation{bin, version})
		}
	}
	if len(found) == 0 && only != "" {
		return installation{}, fmt.Errorf("looking in %s: %w", only, ErrNotInstalled)
	}
	if len(found) == 0 {
		return installation{}, ErrNotInstalled
	}
	newest := slices.MaxFunc(found, func(a, b installation) int { return a.major - b.major })
	if major != 0 {
		return installation{}, fmt.Errorf("its data is from Postgres %d and the installed one is %d: "+
			"install Postgres %d, or move the data with pg_dump; nothing was changed", major, newest.major, major)
	}
	return newest, nil
}

func candidates(only string) []string {
	if only != "" {
		absolute, _ := filepath.Abs(only)
		return []string{absolute}
	}
	var bins []string
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern)
		bins = append(bins, matches...)
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		bins = append(bins, filepath.Dir(initdb))
	}
	return bins
}

// command runs one of the programs on folder, which it can reach at childPath(folder).
func (i installation) command(folder *os.File, program string, arguments ...string) (*exec.Cmd, error) {
	command := exec.Command(filepath.Join(i.bin, program), append(arguments, "-D", childPath(folder))...)
	command.Dir = "/"
	// The caller's PG* variables are about other servers.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	return command, confine(command, folder)
}
