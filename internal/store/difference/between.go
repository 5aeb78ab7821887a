package difference

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	// leastCopy is the shortest match that costs less as a step than as bytes.
	leastCopy = 12
	// longestEdit is how many bytes of a changed number are passed over, and
	// mostSlip by how many it may have grown or shrunk.
	longestEdit, mostSlip = 8, 2
	// leastJump is how much must match to trust a place that the index names.
	leastJump = 48
	// longCopy is more than any one entry of a list.
	longCopy = 1024
	// searched is how far the index is asked for a better match, and trustedSteps how long it is not after there was none.
	searched, trustedSteps = 128, 16
)

// match is text at start in the document, that the base has at start+shift.
type match struct{ start, shift, length int }

func (m match) end() int { return m.start + m.length }

type matcher struct {
	base, document []byte
	blocks         index
}

// Between returns the difference that makes document out of base. It compresses well.
func Between(base, document []byte) []byte {
	m := &matcher{base: base, document: document}
	out := steps{document: document}
	for last, trust := m.extend(0, 0, 0), 0; ; {
		if out.add(last); last.end() == len(document) {
			return out.encode()
		}
		next := m.inLine(last)
		// Entries look alike, so after one has come or gone, its neighbours seem to be in line with the
		// wrong ones. The index tells, but is slow to ask at each of thousands of changed numbers.
		if trust--; next.length == 0 || trust < 0 || last.length > longCopy {
			if best := m.best(last.end(), next); best != next {
				next, trust = best, 0
			} else {
				trust = trustedSteps
			}
		}
		if last = next; last.length == 0 {
			last.start = len(document)
		}
	}
}

// inLine finds where the texts go on together after a small edit.
func (m *matcher) inLine(last match) match {
	for start := last.end(); start <= last.end()+longestEdit && start+leastCopy <= len(m.document); start++ {
		for _, slip := range [...]int{0, 1, -1, mostSlip, -mostSlip} {
			from := start + last.shift + slip
			if from >= 0 && from+leastCopy <= len(m.base) && [leastCopy]byte(m.base[from:]) == [leastCopy]byte(m.document[start:]) {
				return m.extend(start, start, from-start)
			}
		}
	}
	return match{start: last.end(), shift: last.shift}
}

// best looks up the places from first on, for a match that reaches further than rival.
func (m *matcher) best(first int, rival match) match {
	if m.blocks == nil {
		m.blocks = indexOf(m.base)
	}
	best, furthest, last := rival, 0, len(m.document)
	if rival.length > 0 {
		furthest, last = m.reach(rival)+leastJump, first+searched
	}
	// Where nothing matches the steps grow. Odd ones still meet every offset within a block.
	for at := first; at < last && at+blockBytes <= len(m.document); at += 1 + 2*min((at-first)/(8*longCopy), 8) {
		from, found := m.blocks.find(m.document[at:])
		if !found || best.length > 0 && from-at == best.shift {
			continue
		}
		if jump := m.extend(first, at, from-at); jump.length >= leastJump {
			if reach := m.reach(jump); reach > furthest {
				best, furthest, last = jump, reach, min(last, at+searched)
			}
			if jump.length > longCopy {
				break
			}
		}
	}
	return best
}

// reach is how far a match leads, past a few small edits.
func (m *matcher) reach(from match) int {
	for range 3 {
		if from.length == 0 || from.length > longCopy {
			break
		}
		from = m.inLine(from)
	}
	return from.end()
}

// extend is the match around at, which starts no earlier than first.
func (m *matcher) extend(first, at, shift int) match {
	start := at
	for start > first && start+shift > 0 && m.base[start+shift-1] == m.document[start-1] {
		start--
	}
	return match{start, shift, at - start + commonPrefix(m.base[at+shift:], m.document[at:])}
}

func commonPrefix(a, b []byte) (length int) {
	most := min(len(a), len(b))
	for ; length+8 <= most; length += 8 {
		if differing := binary.LittleEndian.Uint64(a[length:]) ^ binary.LittleEndian.Uint64(b[length:]); differing != 0 {
			return length + bits.TrailingZeros64(differing)/8
		}
		for length%longCopy == longCopy-8 && length+longCopy+8 <= most && bytes.Equal(a[length:][:longCopy+8], b[length:][:longCopy+8]) {
			length += longCopy
		}
	}
	for length < most && a[length] == b[length] {
		length++
	}
	return length
}
