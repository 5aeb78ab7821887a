package preemptd_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheDevelopersPageHasEachFolderOfTheCode(t *testing.T) {
	text := page(t, "docs/development.md")
	for _, parent := range []string{"internal/", "kube/internal/"} {
		_, table, _ := strings.Cut(text, "| Under `"+parent+"` |")
		table, _, _ = strings.Cut(table, "\n\n")
		var listed, present []string
		for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]*) \\|").FindAllStringSubmatch(table, -1) {
			listed = append(listed, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
		}
		folders, err := os.ReadDir(parent)
		if err != nil {
			t.Fatal(err)
		}
		for _, folder := range folders {
			present = append(present, folder.Name())
		}
		if slices.Sort(listed); !slices.Equal(listed, present) {
			t.Errorf("%s has %v, and the page has %v", parent, present, listed)
		}
	}
}
