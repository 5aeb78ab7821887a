package decode

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// scanner reads JSON in one pass. Each method that reads a value consumes it
// even if it is of the wrong type, so that one pass finds every fault. Once the
// scanner is done, loops end and values are zero.
type scanner struct {
	body []byte
	at   int
	// path leads to the value that is being read.
	path  [MaxNesting]step
	depth int

	faults *cluster.Faults
	// refusals counts the faults that the scanner itself has found.
	refusals int
	syntax   *SyntaxError

	// keys are those seen so far in the open objects whose keys the caller chooses.
	keys  []string
	dates dateCache
}

// step is into a list, or with a negative index into an object.
type step struct {
	key   string
	index int
}

func newScanner(body []byte, faults *cluster.Faults) *scanner {
	return &scanner{body: bytes.TrimPrefix(body, []byte("\uFEFF")), faults: faults}
}

// view is a part of the body as a string, without a copy.
func view(part []byte) string { return unsafe.String(unsafe.SliceData(part), len(part)) }

func (s *scanner) done() bool { return s.syntax != nil || s.faults.Stopped() }

func (s *scanner) pointer() string {
	var pointer strings.Builder
	for _, step := range s.path[:s.depth] {
		if step.index < 0 {
			pointer.WriteString(cluster.Token(step.key))
		} else {
			pointer.WriteString("/" + strconv.Itoa(step.index))
		}
	}
	return pointer.String()
}

// refuse records a fault in the current value.
func (s *scanner) refuse(format string, args ...any) {
	s.refusals++
	s.faults.Add(s.pointer(), format, args...)
}

// fail records that the body stops being JSON here.
func (s *scanner) fail(detail string) {
	if s.done() {
		return
	}
	before := s.body[:s.at]
	s.syntax = &SyntaxError{
		Line:   1 + bytes.Count(before, []byte("\n")),
		Column: 1 + utf8.RuneCountInString(view(before[bytes.LastIndexByte(before, '\n')+1:])),
		Detail: detail,
	}
}

func (s *scanner) expected(what string) {
	rest := s.body[s.at:]
	found, size := utf8.DecodeRune(rest)
	switch {
	case len(rest) == 0:
		s.fail("expected " + what + ", but the text ends")
	case found == 0 || found == utf8.RuneError && size == 1:
		s.fail(fmt.Sprintf("expected %s, but found the byte 0x%02x; JSON must be UTF-8 text", what, rest[0]))
	case found == '/' || found == '#':
		s.fail(fmt.Sprintf("expected %s, but found %q; JSON has no comments", what, found))
	default:
		s.fail(fmt.Sprintf("expected %s, but found %q", what, found))
	}
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.body); s.at++ {
		if c := s.body[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) end() {
	if s.peek(); s.at < len(s.body) {
		s.expected("nothing after the first value")
	}
}

func (s *scanner) literal(word string) bool {
	if !strings.HasPrefix(view(s.body[s.at:]), word) {
		return false
	}
	s.at += len(word)
	return true
}

func (s *scanner) null() bool { return s.peek() == 'n' && s.literal("null") }

// skip passes over any value.
func (s *scanner) skip() {
	switch c := s.peek(); {
	case c == '"':
		s.quoted()
	case c == '{':
		for range s.members() {
			s.skip()
		}
	case c == '[':
		for range s.items() {
			s.skip()
		}
	case startsNumber(c):
		s.number()
	case !s.literal("true") && !s.literal("false") && !s.literal("null"):
		s.expected("a value")
	}
}

// mismatch refuses the next value, which is not what is wanted, and passes over it.
func (s *scanner) mismatch(want string) {
	var found string
	switch c, start := s.peek(), s.at; {
	case c == '"':
		found = "the text " + cluster.Quote(s.quoted())
	case c == '{':
		found = "an object"
		s.skip()
	case c == '[':
		found = "a list"
		s.skip()
	case startsNumber(c):
		found = "the number " + s.number()
	default:
		s.skip()
		found = view(s.body[start:s.at])
	}
	s.refuse("must be %s, and is %s", want, found)
}

// enter steps into an object or a list. It reports whether there is anything in it to read.
func (s *scanner) enter(opening, closing byte, want string) bool {
	switch {
	case s.peek() != opening:
		s.mismatch(want)
		return false
	case s.depth == MaxNesting:
		s.faults.Exceed(s.pointer(), MaxNesting, "levels of nesting")
		return false
	}
	if s.at++; s.peek() == closing {
		s.at++
		return false
	}
	s.path[s.depth].index = -1
	s.depth++
	return true
}

// more passes the comma before the next entry, or else steps out.
func (s *scanner) more(closing byte) bool {
	switch c := s.peek(); {
	case s.done():
	case c == ',':
		if s.at++; s.peek() != closing {
			return true
		}
		s.fail(fmt.Sprintf("JSON allows no comma before %q", closing))
	case c == closing:
		s.at++
	default:
		s.expected(fmt.Sprintf("',' or %q", closing))
	}
	s.depth--
	return false
}

// key reads up to a member's value. It fails only if the scanner is done.
func (s *scanner) key() (string, bool) {
	if s.peek() != '"' {
		s.expected("a name in double quotes")
		return "", false
	}
	key := s.quoted()
	if len(key) > cluster.MaxText {
		s.depth--
		s.faults.Exceed(s.pointer(), cluster.MaxText, "bytes in a name")
		s.depth++
		return "", false
	}
	if s.peek() != ':' {
		s.expected("':'")
		return "", false
	}
	s.at++
	s.path[s.depth-1].key = key
	return key, true
}

// items yields the indexes of a list. The loop must read each item.
func (s *scanner) items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, more := 0, s.enter('[', ']', "a list"); more; i, more = i+1, s.more(']') {
			if s.path[s.depth-1].index = i; !yield(i) {
				return
			}
		}
	}
}

// members yields every key of an object. The loop must read each value.
func (s *scanner) members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := s.enter('{', '}', "an object"); more; more = s.more('}') {
			if key, ok := s.key(); ok && !yield(key) {
				return
			}
		}
	}
}

const repeatedKey = "is given more than once"

// fields yields the keys of an object that has a schema, each once and only if
// its value is not null.
func (s *scanner) fields(of *schema) iter.Seq[string] {
	return func(yield func(string) bool) {
		var seen uint64
		for more := s.enter('{', '}', "an object"); more; more = s.more('}') {
			var key string
			index := of.match(s.body[s.at:])
			if index >= 0 {
				key = of.names[index]
				s.at += of.keys[index].length
				s.path[s.depth-1].key = key
			} else if spelt, ok := s.key(); ok {
				key, index = spelt, slices.Index(of.names, spelt)
			} else {
				continue
			}
			if index < 0 || seen>>index&1 != 0 {
				s.stray(of, key)
				continue
			}
			if seen |= 1 << index; !s.null() && !yield(key) {
				return
			}
		}
	}
}

// stray refuses a member that is repeated or not in the schema.
func (s *scanner) stray(of *schema, key string) {
	reason, explained := of.excluded[key]
	switch {
	case slices.Contains(of.names, key):
		s.refuse(repeatedKey)
	case explained && s.null():
		return
	case explained:
		s.refuse("%s", reason)
	default:
		hint := s.faults.Suggest(key, of.names)
		if hint == "" {
			hint = "; the fields here are " + strings.Join(of.names, ", ")
		}
		s.refuse("is not a known field%s", hint)
	}
	s.skip()
}

// entries yields the keys of a map whose values are not null. It may have limit of them.
func (s *scanner) entries(limit int, what string) iter.Seq[string] {
	return func(yield func(string) bool) {
		first := len(s.keys)
		for key := range s.members() {
			if s.keys = append(s.keys, key); len(s.keys)-first > limit {
				s.faults.Exceed(s.pointer(), limit, what)
			} else if !s.null() && !yield(key) {
				return
			}
		}
		keys := s.keys[first:]
		slices.Sort(keys)
		for i := 1; i < len(keys) && !s.done(); i++ {
			if keys[i] == keys[i-1] {
				s.refusals++
				s.faults.Add(s.pointer()+cluster.Token(keys[i]), repeatedKey)
			}
		}
		s.keys = s.keys[:first]
	}
}
