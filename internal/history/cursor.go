package history

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// ErrBadCursor is the error for a cursor that this list did not give out.
var ErrBadCursor = errors.New("it is not the next of a page of this list")

// cursor is where a walk through a list stands. It grants nothing: what a
// caller may see is worked out afresh for each page.
type cursor struct {
	List string `json:"l"`
	// Now is the first page's clock, so that "2h ago" does not move during the walk.
	Now time.Time `json:"n"`
	// Ceiling is the highest id that belongs to the walk.
	Ceiling int64     `json:"c"`
	After   *position `json:"a"`
}

// position is a row's place in its list. None of it ever changes.
type position struct {
	At   time.Time `json:"t"`
	ID   int64     `json:"i"`
	Keys []string  `json:"k"`
}

func (c cursor) encode() (string, error) {
	text, err := json.Marshal(c)
	return base64.RawURLEncoding.EncodeToString(text), err
}

func decodeCursor(text, list string, keys int) (cursor, error) {
	var c cursor
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(raw, &c) != nil || c.List != list || c.After == nil || len(c.After.Keys) != keys ||
		slices.ContainsFunc(c.After.Keys, func(key string) bool { return strings.ContainsRune(key, 0) }) {
		return cursor{}, ErrBadCursor
	}
	return c, nil
}
