package encode

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/wire"
)

// writer appends JSON. Each method takes the literal text that comes before its value.
type writer struct {
	out []byte
	// lastTime is spelt lastTimeText. Most deadlines of a decision are the same.
	lastTime     time.Time
	lastTimeText []byte
	amounts      []amount
}

type amount struct {
	name  string
	value int64
}

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

func (w *writer) integer(key string, value int64) {
	w.out = strconv.AppendInt(append(w.out, key...), value, 10)
}

// value leaves the work to the library. It cannot fail on a validated policy, whose numbers are finite.
func (w *writer) value(key string, value any) {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	w.out = append(append(w.out, key...), text...)
}

func (w *writer) boolean(key string, value bool) {
	w.out = strconv.AppendBool(append(w.out, key...), value)
}

func (w *writer) text(key, value string) {
	w.raw(key)
	if plain(value) {
		w.out = append(append(append(w.out, '"'), value...), '"')
		return
	}
	// The one error is for invalid UTF-8, which has then been replaced.
	w.out, _ = jsontext.AppendQuote(w.out, value)
}

// plain reports whether text is ASCII that needs no escape, eight bytes at a time.
func plain(text string) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	rest := unsafe.Slice(unsafe.StringData(text), len(text))
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		if (word|(word-ones*' ')|((word^ones*'"')-ones)|((word^ones*'\\')-ones))&highBits != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(rest, func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' })
}

func (w *writer) time(key string, value time.Time) {
	if w.lastTimeText == nil || !value.Equal(w.lastTime) || value.Location() != w.lastTime.Location() {
		w.lastTime = value
		w.lastTimeText = append(value.AppendFormat(append(w.lastTimeText[:0], '"'), time.RFC3339Nano), '"')
	}
	w.out = append(append(w.out, key...), w.lastTimeText...)
}

func (w *writer) resources(key string, resources wire.Resources) {
	w.amounts = w.amounts[:0]
	for name, value := range resources {
		w.amounts = append(w.amounts, amount{name, value})
	}
	slices.SortFunc(w.amounts, func(a, b amount) int { return strings.Compare(a.name, b.name) })
	w.out = append(append(w.out, key...), '{')
	separator := ""
	for _, a := range w.amounts {
		w.text(separator, a.name)
		w.integer(":", a.value)
		separator = ","
	}
	w.raw("}")
}

func (w *writer) texts(key string, values []string) {
	w.out = append(append(w.out, key...), '[')
	separator := ""
	for _, value := range values {
		w.text(separator, value)
		separator = ","
	}
	w.raw("]")
}

// objects writes a list, calling members for what is between the braces of each.
func objects[T any](w *writer, key string, list []T, members func(*T)) {
	w.out = append(append(w.out, key...), '[')
	opening := "{"
	for i := range list {
		w.raw(opening)
		members(&list[i])
		w.raw("}")
		opening = ",{"
	}
	w.raw("]")
}
