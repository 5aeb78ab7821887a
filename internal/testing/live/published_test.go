package live

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

var write = flag.Bool("write", false, "redo the manual's tables and plot from docs/measured")

const docs = "../../../docs/"

func TestThePublishedFiguresAreTheMeasuredOnes(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(docs + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	page := read("performance.md")
	var all []*Results
	for _, name := range []string{"kueue", "slurm", "yarn"} {
		results := &Results{}
		if err := json.Unmarshal([]byte(read("measured/"+name+".json")), results); err != nil {
			t.Fatal(err)
		}
		if err := results.predict(t.Context()); err != nil {
			t.Fatal(err)
		}
		from, to := "<!-- measured/"+name+".json -->\n", "<!-- end -->"
		if !strings.Contains(page, from) {
			t.Errorf("the page has no place for %s", name)
		}
		all, page = append(all, results), regexp.MustCompile("(?s)"+from+".*?"+to).ReplaceAllLiteralString(page, from+results.Table()+to)
	}
	plot, err := Plot(all)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"performance.md": page, "images/live.svg": plot} {
		if *write {
			if err := os.WriteFile(docs+name, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if read(name) != want {
			t.Errorf("%s is out of date; run this test with -write", name)
		}
	}
}
