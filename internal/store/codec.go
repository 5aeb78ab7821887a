package store

import (
	"bytes"
	"encoding/gob"

	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/store/packed"
)

// roundContext is the part of a preempt.Round that has no column of its own.
// Gob matches fields by name, so they may be added but never renamed.
type roundContext struct {
	Previous memory.Previous
	Reports  memory.Reports
	Adapts   round.Adapts
}

func encodeGob(value any, sizeHint int) ([]byte, error) {
	encoded := bytes.NewBuffer(make([]byte, 0, sizeHint))
	err := gob.NewEncoder(encoded).Encode(value)
	return encoded.Bytes(), err
}

// decodeGob reads a stored value into into, and returns its gob. An empty one leaves into alone.
func decodeGob(into any, rows ...[]byte) ([]byte, error) {
	encoded, err := rebuild(rows)
	if err != nil || len(encoded) == 0 {
		return nil, err
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(into); err != nil {
		return nil, packed.Damaged(err)
	}
	return encoded, nil
}
