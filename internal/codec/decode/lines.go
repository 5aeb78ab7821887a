package decode

import (
	"bytes"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// Lines returns the line of body that each pointer names, counting from 1. For
// something that is missing, it is the line of the nearest value around it.
func Lines(body []byte, pointers []string) []int {
	// line has each pointer and all those around it; 0 is "not found".
	line := map[string]int{"": 0}
	for _, pointer := range pointers {
		for ; pointer != ""; pointer = parent(pointer) {
			line[pointer] = 0
		}
	}
	s := newScanner(body, new(cluster.Faults))
	current, counted := 1, 0
	var visit func()
	visit = func() {
		pointer := s.pointer()
		if _, wanted := line[pointer]; !wanted {
			s.skip()
			return
		}
		// A member is on the line of its key, and anything else where it starts.
		if s.depth == 0 {
			s.peek()
		}
		current, counted = current+bytes.Count(s.body[counted:s.at], []byte("\n")), s.at
		line[pointer] = current
		switch s.peek() {
		case '{':
			for range s.members() {
				visit()
			}
		case '[':
			for range s.items() {
				s.peek()
				visit()
			}
		default:
			s.skip()
		}
	}
	visit()

	lines := make([]int, len(pointers))
	for i, pointer := range pointers {
		for line[pointer] == 0 {
			pointer = parent(pointer)
		}
		lines[i] = line[pointer]
	}
	return lines
}

func parent(pointer string) string { return pointer[:max(strings.LastIndexByte(pointer, '/'), 0)] }
