package names

import (
	"cmp"
	"strings"
	"unicode"
)

// Typed is an id as someone gave it, perhaps with the space that came along when it was pasted.
type Typed string

// Trimmed has no space or invisible mark at either end, unless that is all there is.
func (t Typed) Trimmed() string {
	return cmp.Or(strings.TrimFunc(string(t), func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }), string(t))
}

// Means reports whether id is t, trimmed or not.
func (t Typed) Means(id string) bool { return id == string(t) || id == t.Trimmed() }
