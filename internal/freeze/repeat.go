//go:build linux

package freeze

import (
	"bytes"
	"slices"
)

// mostRepeated bounds the output that is held in memory to be told from new output.
const mostRepeated = 64 << 20

// repeats drops the output that a file has already, from a run that was killed after its image was taken.
// Other writers' lines may lie between. The first line that the file lacks ends the dropping.
type repeats struct {
	// ahead is the rest of what the file has.
	ahead []byte
	// begun is the part of the present line that has been dropped.
	begun []byte
}

// drop gives what is new of the next output.
func (r *repeats) drop(output []byte) []byte {
	for len(r.ahead) > 0 && len(output) > 0 {
		piece := output
		if end := bytes.IndexByte(output, '\n'); end >= 0 {
			piece = output[:end+1]
		}
		if !r.pass(piece) {
			if rest, cut := bytes.CutPrefix(output, r.ahead); cut {
				// The run was killed in the middle of this line.
				output = rest
			} else {
				output = slices.Concat(r.begun, output)
			}
			*r = repeats{}
			break
		}
		if output, r.begun = output[len(piece):], append(r.begun, piece...); piece[len(piece)-1] == '\n' {
			r.begun = nil
		}
	}
	return output
}

// pass moves past a piece of a line, if the file has it next or at the start of a later line.
func (r *repeats) pass(piece []byte) bool {
	if rest, next := bytes.CutPrefix(r.ahead, piece); next {
		r.ahead = rest
		return true
	}
	_, rest, later := bytes.Cut(r.ahead, slices.Concat([]byte{'\n'}, r.begun, piece))
	if later {
		r.ahead = rest
	}
	return later
}
