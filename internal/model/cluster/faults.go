package cluster

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/wire"
)

// InvalidError lists what is wrong with a body that is well-formed JSON.
type InvalidError struct {
	// Faults has from 1 to MaxFaults entries: those within one entry in the
	// caller's order, and then those between entries, which often follow from them.
	Faults []wire.Fault
	// Truncated says that the search stopped early, so there may be more.
	Truncated bool
}

func (e *InvalidError) Error() string {
	first := located(e.Faults[0].Pointer, e.Faults[0].Detail)
	switch more := len(e.Faults) - 1; {
	case more == 0:
		return first
	case e.Truncated:
		return fmt.Sprintf("%s (and at least %d more)", first, more)
	default:
		return fmt.Sprintf("%s (and %d more)", first, more)
	}
}

// LimitError says that a body is past one of the stated limits.
type LimitError struct {
	// Pointer is where the limit was passed.
	Pointer string
	Detail  string
}

func (e *LimitError) Error() string { return located(e.Pointer, e.Detail) }

func located(pointer, detail string) string {
	if pointer == "" {
		return detail
	}
	return pointer + ": " + detail
}

// Faults collects the mistakes in one body. The zero value is ready to use.
type Faults struct {
	// Selectors are those that a policy may name. Nil allows any.
	Selectors []string

	list     []wire.Fault
	reported int
	limit    *LimitError
	// effort is the work spent on suggestions so far.
	effort int
}

// Add records a fault, unless that place or one around it already has one: a
// value of the wrong type is not also missing.
func (f *Faults) Add(pointer, format string, args ...any) {
	if f.Stopped() {
		return
	}
	f.reported++
	for _, known := range f.list {
		if rest, within := strings.CutPrefix(pointer, known.Pointer); within && (rest == "" || rest[0] == '/') {
			return
		}
	}
	f.list = append(f.list, wire.Fault{Pointer: pointer, Detail: fmt.Sprintf(format, args...)})
}

// Exceed records that there are more than limit of what.
func (f *Faults) Exceed(pointer string, limit int, what string) {
	if f.limit == nil {
		f.limit = &LimitError{pointer, fmt.Sprintf("is past the limit of %d %s", limit, what)}
	}
}

// Stopped reports whether the body is refused and nothing more will be recorded.
func (f *Faults) Stopped() bool {
	return f.limit != nil || len(f.list) >= MaxFaults || f.reported >= 10*MaxFaults
}

// Err is a *LimitError, an *InvalidError or nil.
func (f *Faults) Err() error {
	switch {
	case f.limit != nil:
		return f.limit
	case len(f.list) == 0:
		return nil
	}
	return &InvalidError{Faults: f.list, Truncated: f.Stopped()}
}

var tokenEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Token is the part of a JSON pointer that steps into the member called key.
func Token(key string) string { return "/" + tokenEscaper.Replace(key) }

// Quote shows a caller's text in a message, cut short if it is long.
func Quote(text string) string {
	const shown = 80
	if len(text) > shown {
		return strconv.Quote(strings.ToValidUTF8(text[:shown], "")) + "…"
	}
	return strconv.Quote(text)
}

// place is an object of a snapshot. It becomes a pointer only if there is a fault.
type place struct {
	// outer is the pointer of a list, or with no index that of the object itself.
	outer, inner           string
	outerIndex, innerIndex int32
}

func object(pointer string) place           { return place{outer: pointer, outerIndex: None} }
func item(list string, index int) place     { return place{outer: list, outerIndex: int32(index)} }
func (p place) in(list string, i int) place { p.inner, p.innerIndex = list, int32(i); return p }

// pointer names a field of the object, or with "" the object.
func (p place) pointer(field string) string {
	pointer := p.outer
	if p.outerIndex != None {
		pointer += "/" + strconv.Itoa(int(p.outerIndex))
	}
	if p.inner != "" {
		pointer += p.inner + "/" + strconv.Itoa(int(p.innerIndex))
	}
	if field != "" {
		pointer += "/" + field
	}
	return pointer
}
