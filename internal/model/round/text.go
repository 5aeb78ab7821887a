package round

import (
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/text/phrase"
)

// Text builds many short strings in few allocations: a round may explain
// thousands of victims. The zero value is ready to use.
type Text struct {
	block strings.Builder
	start int
}

const (
	firstBlock   = 1 << 10
	largestBlock = 1 << 16
	// A longer string makes its block grow, which costs a copy and nothing else.
	usualLength = 512
)

// Add appends words to the current string.
func (t *Text) Add(words ...string) *Text {
	for _, word := range words {
		t.block.WriteString(word)
	}
	return t
}

// Number appends n.
func (t *Text) Number(n int64) *Text {
	var digits [20]byte
	t.block.Write(strconv.AppendInt(digits[:0], n, 10))
	return t
}

// Seconds appends a length of time, such as "2h5m".
func (t *Text) Seconds(seconds int64) *Text {
	var text [24]byte
	t.block.Write(phrase.AppendSeconds(text[:0], seconds))
	return t
}

// Done returns the current string and starts the next.
func (t *Text) Done() string {
	done := t.block.String()[t.start:]
	if size := t.block.Cap(); size-t.block.Len() < usualLength {
		t.block = strings.Builder{}
		t.block.Grow(min(max(2*size, firstBlock), largestBlock))
	}
	t.start = t.block.Len()
	return done
}
