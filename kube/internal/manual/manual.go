// Package manual reads the tables of the manual, for the tests that hold them to the code.
package manual

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var code = regexp.MustCompile("`([^`]+)`")

// Table returns the table of docs/kubernetes-operations.md that has the heading in its first column.
// Each name of that column leads to the second cell of its row. The test must be two folders below kube/.
func Table(t testing.TB, heading string) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/kubernetes-operations.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, found := strings.Cut(string(page), "\n| "+heading+" |")
	if !found {
		t.Fatalf("no table begins with %q", heading)
	}
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]string{}
	for _, row := range strings.Split(strings.TrimSpace(table), "\n")[2:] {
		cells := strings.Split(row, "|")
		for _, name := range code.FindAllStringSubmatch(cells[1], -1) {
			rows[name[1]] = strings.Trim(cells[2], " `")
		}
	}
	return rows
}
