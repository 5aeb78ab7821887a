package decode

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

func (s *scanner) text() string {
	if s.peek() != '"' {
		s.mismatch("text in double quotes")
		return ""
	}
	return s.quoted()
}

// quoted reads the string whose opening quote is next. Plain ASCII, which is
// nearly all, is passed over eight bytes at a time.
func (s *scanner) quoted() string {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	body, start := s.body, s.at+1
	for at := start; at+8 <= len(body); at += 8 {
		word := binary.LittleEndian.Uint64(body[at:])
		// The lowest high bit marks the first quote, backslash, control or non-ASCII byte.
		special := (word | (word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) & highBits
		if special != 0 {
			end := at + bits.TrailingZeros64(special)/8
			if body[end] != '"' {
				break
			}
			s.at = end + 1
			return view(body[start:end])
		}
	}
	return s.anyQuoted()
}

func (s *scanner) anyQuoted() string {
	start, escaped := s.at, false
	for s.at++; s.at < len(s.body) && s.body[s.at] != '"'; {
		r, size := utf8.DecodeRune(s.body[s.at:])
		switch {
		case r < ' ' || r == utf8.RuneError && size == 1:
			s.expected("a closing quote")
			return ""
		case r == '\\' && s.at+1 < len(s.body):
			escaped, size = true, 2
		}
		s.at += size
	}
	if s.at == len(s.body) {
		s.expected("a closing quote")
		return ""
	}
	if s.at++; !escaped {
		return view(s.body[start+1 : s.at-1])
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, s.at-start), s.body[start:s.at])
	if err != nil {
		s.at = start
		s.fail(`this text has an invalid escape; a backslash itself is written \\`)
		return ""
	}
	return view(text)
}

func (s *scanner) boolean() bool {
	if s.peek(); s.literal("true") {
		return true
	}
	if !s.literal("false") {
		s.mismatch("true or false")
	}
	return false
}

func isDigit(c byte) bool      { return c-'0' < 10 }
func startsNumber(c byte) bool { return c == '-' || isDigit(c) }

// accept passes over the next byte if it is a or b.
func (s *scanner) accept(a, b byte) bool {
	if s.at == len(s.body) || s.body[s.at] != a && s.body[s.at] != b {
		return false
	}
	s.at++
	return true
}

func (s *scanner) digits() {
	start := s.at
	for s.at < len(s.body) && isDigit(s.body[s.at]) {
		s.at++
	}
	if s.at == start {
		s.expected("a digit")
	}
}

// number returns the spelling of the number that is next, or "0" if the scanner is done.
func (s *scanner) number() string {
	start := s.at
	if s.accept('-', '-'); !s.accept('0', '0') {
		s.digits()
	} else if s.at < len(s.body) && isDigit(s.body[s.at]) {
		s.fail("a JSON number has no leading zero")
	}
	if s.accept('.', '.') {
		s.digits()
	}
	if s.accept('e', 'E') {
		s.accept('+', '-')
		s.digits()
	}
	if s.at-start > cluster.MaxText {
		s.faults.Exceed(s.pointer(), cluster.MaxText, "characters in a number")
	}
	if s.done() {
		return "0"
	}
	return view(s.body[start:s.at])
}

func (s *scanner) integer() int64 {
	if !startsNumber(s.peek()) {
		s.mismatch("a whole number")
		return 0
	}
	spelling := s.number()
	digits, whole := wholeDigits(spelling)
	if !whole {
		s.refuse("must be a whole number, and is %s", spelling)
		return 0
	}
	value, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		s.refuse("must be within ±(2^63 - 1), and is %s", spelling)
		return 0
	}
	return value
}

// wholeDigits respells a JSON number such as 4.0 or 1e3 in plain digits, with no
// rounding. One that is far too large for an int64 comes back merely too large.
func wholeDigits(number string) (digits string, whole bool) {
	if !strings.ContainsAny(number, ".eE") {
		return number, true
	}
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	integer, fraction, _ := strings.Cut(mantissa, ".")
	significant := strings.TrimRight(integer+fraction, "0")
	if significant == "" || significant == "-" {
		return "0", true
	}
	// ParseInt gives 0 for no exponent, and the nearest bound for a huge one.
	power, _ := strconv.ParseInt(exponent, 10, 16)
	zeros := int(power) + len(integer) - len(significant)
	if zeros < 0 {
		return "", false
	}
	return significant + strings.Repeat("0", min(zeros, 20)), true
}

func (s *scanner) float() float64 {
	if !startsNumber(s.peek()) {
		s.mismatch("a number")
		return 0
	}
	spelling := s.number()
	value, err := strconv.ParseFloat(spelling, 64)
	if err != nil {
		s.refuse("is too large: %s", spelling)
	}
	if err != nil || value == 0 {
		return 0 // Never -0, which would be printed back with its sign.
	}
	return value
}

func (s *scanner) duration() wire.Duration {
	const want = `a duration such as "15s" or "1h30m"`
	if s.peek() != '"' {
		s.mismatch(want)
		return 0
	}
	text := s.quoted()
	if len(text) > cluster.MaxText {
		s.faults.CheckText(s.pointer(), text)
		return 0
	}
	parsed, err := time.ParseDuration(text)
	if err != nil {
		s.refuse("must be %s, with the units h, m, s or ms and at most 10 years, and is %s", want, cluster.Quote(text))
	}
	return wire.Duration(parsed)
}
