package decode

import "bytes"

// memo remembers what flat objects meant, by their exact text. A snapshot spells
// the same few sizes and sets of labels thousands of times.
type memo[T any] struct {
	lastText string
	last     T
	known    map[string]T
}

const (
	longestRemembered = 4096
	mostRemembered    = 4096
)

// read returns what parse makes of the next value, without calling it if the same text came before.
func (m *memo[T]) read(s *scanner, parse func() T) T {
	if s.peek() != '{' {
		return parse()
	}
	if m.lastText != "" && s.literal(m.lastText) {
		return m.last
	}
	start, refusals := s.at, s.refusals
	ahead := s.body[start:min(start+longestRemembered, len(s.body))]
	text := view(ahead[:bytes.IndexByte(ahead, '}')+1])
	value, known := m.known[text]
	if known {
		s.at += len(text)
	} else {
		// The brace may have been inside a string, and a fault must be found again at each place.
		if value = parse(); s.at != start+len(text) || s.refusals != refusals || s.done() {
			return value
		}
		if m.known == nil {
			m.known = make(map[string]T)
		}
		if len(m.known) < mostRemembered {
			m.known[text] = value
		}
	}
	m.lastText, m.last = text, value
	return value
}
