package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func page(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualHasEachFlagOfServeWithItsDefault(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| (`--[^|]*) \\|([^|]*)\\|").FindAllStringSubmatch(page(t, "../../docs/operations.md"), -1)
	listed := map[string]string{}
	for _, row := range rows {
		for name := range strings.SplitSeq(row[1], ", ") {
			listed[strings.Trim(name, "`-")] = strings.Trim(row[2], " `")
		}
	}
	for _, flag := range kong.Must(&serveCommand{}, kong.NoDefaultHelp()).Model.Flags {
		if stated, ok := listed[flag.Name]; !ok || stated != flag.Default {
			t.Errorf("--%s is %q by default, and the manual has %q (listed: %t)", flag.Name, flag.Default, stated, ok)
		}
		delete(listed, flag.Name)
	}
	if len(listed) > 0 {
		t.Errorf("serve has no such flags: %v", listed)
	}
}

func TestEveryFlagThatTheManualGivesToACommandExists(t *testing.T) {
	root := kong.Must(&commands{}, kong.Vars{"version": ""}).Model.Node
	paths, _ := filepath.Glob("../../docs/*.md")
	for _, path := range paths {
		for _, line := range regexp.MustCompile("(?m)(?:^ *|\\$ |`)preemptd ([^`|#&>;\n]*)").FindAllStringSubmatch(page(t, path), -1) {
			command := root
			for _, word := range strings.Fields(line[1]) {
				if word == "--" {
					break
				}
				name, isFlag := strings.CutPrefix(word, "--")
				if i := slices.IndexFunc(command.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
					command = command.Children[i]
				} else if isFlag && !takes(command, name) {
					t.Errorf("%s: there is no %s in preemptd %s", path, word, line[1])
				}
			}
		}
	}
}

func takes(command *kong.Node, flag string) bool {
	if command.DefaultCmd != nil {
		command = command.DefaultCmd
	}
	name, _, _ := strings.Cut(flag, "=")
	return slices.ContainsFunc(slices.Concat(command.AllFlags(false)...), func(f *kong.Flag) bool { return f.Name == name })
}
