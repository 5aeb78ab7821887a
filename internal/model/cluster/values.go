package cluster

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/preemptd/preemptd/wire"
)

// storable reports whether Postgres can keep text in an index.
func storable(text string) bool {
	return len(text) <= MaxText && strings.IndexByte(text, 0) < 0 && utf8.ValidString(text)
}

// CheckText refuses text that is too long, or that Postgres cannot store.
func (f *Faults) CheckText(pointer, text string) {
	switch {
	case len(text) > MaxText:
		f.Exceed(pointer, MaxText, "bytes of text")
	case strings.IndexByte(text, 0) >= 0:
		f.Add(pointer, "must not contain a NUL character")
	case !utf8.ValidString(text):
		f.Add(pointer, "must be valid UTF-8")
	}
}

func (f *Faults) text(at *place, field, text string) {
	if text != "" && !storable(text) {
		f.CheckText(at.pointer(field), text)
	}
}

func (f *Faults) id(at *place, field, id string) {
	if id == "" {
		f.Add(at.pointer(field), "is required, and must not be empty")
	}
	f.text(at, field, id)
}

// key checks a name that the caller chose for a member of the object at pointer.
func (f *Faults) key(pointer, key string) {
	if len(key) > MaxText {
		f.CheckText(pointer, key)
		return
	}
	if key == "" {
		f.Add(pointer+"/", "the name must not be empty")
	}
	f.CheckText(pointer+Token(key), key)
}

func (f *Faults) notNegative(at *place, field string, value int64) {
	if value < 0 {
		f.Add(at.pointer(field), "must not be negative, and is %d", value)
	}
}

// between checks an optional number. It refuses NaN too.
func (f *Faults) between(at *place, field string, value *float64, most float64, want string) {
	if value != nil && !(*value >= 0 && *value <= most) {
		f.Add(at.pointer(field), "must be %s, and is %v", want, *value)
	}
}

// InRange reports whether i is Unset or a time that a caller may state.
func (i Instant) InRange() bool { return i == Unset || i >= 0 && i < endOfTime }

// CheckInstant refuses a time that is not InRange.
func (f *Faults) CheckInstant(pointer string, i Instant) {
	if !i.InRange() {
		f.Add(pointer, "must be in the years 1970 to 9000, and is in %d", i.Time().Year())
	}
}

func (f *Faults) instant(at *place, field string, i Instant) {
	if !i.InRange() {
		f.CheckInstant(at.pointer(field), i)
	}
}

func (f *Faults) duration(at *place, field string, d *wire.Duration) {
	switch {
	case d == nil:
	case *d < 0:
		f.Add(at.pointer(field), "must not be negative, and is %s", *d)
	case time.Duration(*d) > maxDuration:
		f.Add(at.pointer(field), "must be at most 10 years (%s), and is %s", wire.Duration(maxDuration), *d)
	}
}

// oneOf returns the index of value among choices, or 0 after refusing it.
func (f *Faults) oneOf(at *place, field, value string, choices []string) int {
	index := slices.Index(choices, value)
	if index < 0 {
		f.Add(at.pointer(field), "must be one of %s, and is %s%s",
			strings.Join(choices, ", "), Quote(value), f.Suggest(value, choices))
	}
	return max(index, 0)
}
