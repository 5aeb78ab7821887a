//go:build linux

package freeze

import (
	"slices"
	"testing"
)

func TestRepeatedOutputIsDroppedHoweverItIsCut(t *testing.T) {
	for _, test := range []struct{ name, has, output, want string }{
		{"the same lines", "1\n2\n", "1\n2\n3\n", "3\n"},
		{"others' lines between", "note\n11\nnote 12\n12\nnote\n", "11\n12\n13\n", "13\n"},
		{"a kill in the middle of a line", "10\n1", "10\n11\n12\n", "1\n12\n"},
		{"a line that differs", "at 10:00\nb\n", "at 10:05\nb\n", "at 10:05\nb\n"},
		{"a line that the job prints often", ".\n.\n", ".\n.\n.\n", ".\n"},
	} {
		for size := 1; size <= len(test.output); size++ {
			r, got := repeats{ahead: []byte(test.has)}, ""
			for piece := range slices.Chunk([]byte(test.output), size) {
				got += string(r.drop(piece))
			}
			if got != test.want {
				t.Errorf("%s, in pieces of %d: got %q, want %q", test.name, size, got, test.want)
			}
		}
	}
}
