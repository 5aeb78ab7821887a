package store

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/preemptd/preemptd/internal/model/memory"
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
		// Not wrapped: a truncated value must not pass for a lost connection.
		return nil, fmt.Errorf("a stored value is damaged: %s", err.Error())
	}
	return data, nil
}

// roundContext is the part of a preempt.Round that has no column of its own.
// Gob matches fields by name, so they may be added but never renamed.
type roundContext struct {
	Previous memory.Previous
	Reports  memory.Reports
}

func encodeGob(value any, sizeHint int) ([]byte, error) {
	encoded := bytes.NewBuffer(make([]byte, 0, sizeHint))
	err := gob.NewEncoder(encoded).Encode(value)
	return encoded.Bytes(), err
}

// decodeGob reads a stored value into into, and returns its gob. Null leaves into alone.
func decodeGob(stored []byte, into any) ([]byte, error) {
	if stored == nil {
		return nil, nil
	}
	encoded, err := expand(stored)
	if err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(into); err != nil {
		return nil, fmt.Errorf("a stored value is damaged: %s", err.Error())
	}
	return encoded, nil
}
