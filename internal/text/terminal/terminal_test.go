package terminal

import (
	"strings"
	"testing"
)

func TestTableSpellsOutWhatATerminalWouldObey(t *testing.T) {
	var out strings.Builder
	if err := Table(&out, []string{"APP", "N"}, [][]string{{"\x1b[2J\té\n\u202e", "1"}}); err != nil {
		t.Fatal(err)
	}
	if want := "APP                 N\n" + `\x1b[2J\té\n\u202e  1` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
