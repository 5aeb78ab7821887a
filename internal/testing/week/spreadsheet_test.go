package week

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
)

var formula = regexp.MustCompile(`table:formula="[^"]*"`)

// openInLibreOffice imports files with one separator, and returns each as flat XML. It finds the character set itself, and runs formulas.
func openInLibreOffice(t *testing.T, folder, separator string, files map[string]string) map[string]string {
	t.Helper()
	arguments := []string{"-env:UserInstallation=file://" + folder, "--headless", "--infilter=CSV:" + separator + ",34,0,1,,0,false,true,false,false,false,0,true", "--convert-to", "fods"}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name+".csv"), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		arguments = append(arguments, name+".csv")
	}
	command := exec.CommandContext(t.Context(), "soffice", arguments...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("LibreOffice, which scripts/need-programs installs: %v\n%s", err, output)
	}
	opened := map[string]string{}
	for name := range files {
		content, err := os.ReadFile(filepath.Join(folder, name+".fods"))
		if err != nil {
			t.Fatal(err)
		}
		opened[name] = string(content)
	}
	return opened
}

func TestTheCostFileOpensRightlyInASpreadsheet(t *testing.T) {
	t.Parallel()
	s := &site{Service: st.Start(t), t: t}
	const foreign = "Größe-研究"
	for i, name := range []string{foreign, "=1+1", "a;=1+x", "b;=1+1;", `c;"=1+1";`, "d,=1+1;=2+2;,", "e\n=1+1;", "@SUM(1)"} {
		for _, second := range []int{0, 15} {
			snapshot := st.Contended("prod", 20*i+second)
			snapshot.Queues[1].Name, snapshot.Apps[0].Queue, snapshot.Apps[0].ID = name, name, name
			s.Service.Decide(t, snapshot)
		}
	}
	files := map[string]string{
		"command":  s.run("cost", "--month", "2026-01", "--csv"),
		"download": s.page("/ui/cost.csv?cluster=prod&by=app&since=2026-01-01&until=2026-02-01"),
		// This shows that the settings would run a formula.
		"unguarded": "x;=1+1;,=1+1," + foreign + "\n",
	}
	// Excel, unlike LibreOffice, knows UTF-8 only by this mark.
	if !strings.HasPrefix(files["command"], "\uFEFF") || !strings.HasPrefix(files["download"], "\uFEFF") {
		t.Error("a file has no byte-order mark")
	}
	folder := t.TempDir()
	for _, separator := range []string{"44", "59", "44/59/9"} {
		for name, sheet := range openInLibreOffice(t, folder, separator, files) {
			formulas, whole := formula.FindAllString(sheet, -1), strings.Contains(html.UnescapeString(sheet), foreign)
			if guarded := name != "unguarded"; guarded != (formulas == nil) || !whole || strings.Contains(sheet, "\uFEFF") {
				t.Errorf("with the separator %s, the %s file has the formulas %q, and its foreign name is whole: %t", separator, name, formulas, whole)
			}
		}
	}
}
