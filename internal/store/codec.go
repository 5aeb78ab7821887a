package store

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
)

// compressionWindow finds the repeats of JSON, which are close together, in little memory.
const compressionWindow = 1 << 18

// The options are constants, so neither constructor can fail.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(compressionWindow), zstd.WithZeroFrames(true))
	expander, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
)

// Compress gives data the form in which it is stored: zstd.
func Compress(data []byte) []byte {
	return compressor.EncodeAll(data, make([]byte, 0, len(data)/8+64))
}

func expand(stored []byte) ([]byte, error) {
	data, err := expander.DecodeAll(stored, nil)
	if err != nil {
		return nil, damaged(err)
	}
	return data, nil
}

// damaged does not wrap err: a truncated value must not pass for a lost connection.
func damaged(err error) error { return fmt.Errorf("a stored value is damaged: %s", err.Error()) }

// expandedSize is the length that a stored value has after expand, from its first zstd.HeaderMaxSize bytes.
func expandedSize(start []byte) uint64 {
	var header zstd.Header
	_ = header.Decode(start)
	return header.FrameContentSize
}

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
		return nil, damaged(err)
	}
	return encoded, nil
}
