package difference

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"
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
	// searched is how far the index is asked for a better match.
	searched = 128
	// Each time that the index has no better match it is left alone for longer, from leastTrust steps to mostTrust.
	leastTrust, mostTrust = 8, 128
	// Past freeTries, each must be paid for by bytesPerTry of the document. That bounds the time for any two texts.
	freeTries, bytesPerTry = 20_000, 4
)

// match is text at start in the document, that the base has at start+shift.
type match struct{ start, shift, length int }

func (m match) end() int { return m.start + m.length }

// Base is a document that others are written against.
type Base struct {
	text   []byte
	blocks func() index
}

// NewBase keeps text, which must not change.
func NewBase(text []byte) *Base {
	return &Base{text, sync.OnceValue(func() index { return indexOf(text) })}
}

// Prepare does ahead of time the part of To that needs no document.
func (b *Base) Prepare() { b.blocks() }

type matcher struct {
	base, document []byte
	blocks         func() index
	// tries counts the places that have been looked at.
	tries int
	// trust is for how many more steps the index is left alone, out of the earned.
	trust, earned int
}

// To returns the difference that makes document out of b. It compresses well.
func (b *Base) To(document []byte) []byte {
	m := &matcher{base: b.text, document: document, blocks: b.blocks}
	out := steps{document: document}
	for last := m.extend(0, 0, 0); ; {
		if out.add(last); last.end() == len(document) {
			return out.encode()
		}
		if m.tries > freeTries+last.end()/bytesPerTry {
			// The texts have little in common here, or not in order. Pass over what the tries have cost, and more.
			last = m.best(min((m.tries+freeTries)*bytesPerTry, len(document)), match{})
		} else {
			last = m.next(last)
		}
		if last.length == 0 {
			last.start = len(document)
		}
	}
}

func (m *matcher) next(last match) match {
	next := m.inLine(last)
	// Entries look alike, so after one has come or gone, its neighbours seem to be in line with the
	// wrong ones. The index tells, but is slow to ask at each of thousands of changed numbers.
	if m.trust--; next.length > 0 && m.trust >= 0 && last.length <= longCopy {
		return next
	}
	best := m.best(last.end(), next)
	if best == next {
		m.earned = min(max(2*m.earned, leastTrust), mostTrust)
	} else {
		m.earned = 0
	}
	m.trust = m.earned
	return best
}

// inLine finds where the texts go on together after a small edit.
func (m *matcher) inLine(last match) match {
	for start := last.end(); start <= last.end()+longestEdit && start+leastCopy <= len(m.document); start++ {
		m.tries++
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
	blocks := m.blocks()
	best, furthest, last := rival, 0, len(m.document)
	if rival.length > 0 {
		furthest, last = m.reach(rival)+leastJump, first+searched
	}
	// Where nothing matches the steps grow. Odd ones still meet every offset within a block.
	for at := first; at < last && at+blockBytes <= len(m.document); at += 1 + 2*min((at-first)/(8*longCopy), 8) {
		m.tries++
		from, found := blocks.find(m.document[at:])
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
