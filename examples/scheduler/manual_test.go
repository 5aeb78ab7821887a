package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

func TestTheManualLeadsToAFirstReclaim(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/schedulers.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks[block[1]] += block[2]
	}
	script := strings.ReplaceAll(blocks["sh"], "localhost:8080", servicetest.Start(t).URL)
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "no_proxy=*")
	output, err := command.CombinedOutput()
	if err != nil || string(output) != blocks["json"] || !strings.Contains(string(output), `"ready":1`) {
		t.Errorf("the steps ended with %v, and printed\n%s\nwhere the page has\n%s", err, output, blocks["json"])
	}
}
