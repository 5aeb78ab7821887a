// Package packed is the form in which documents are stored: zstd.
package packed

import (
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// window finds the repeats of JSON, which are close together, in little memory.
const window = 1 << 18

// HeaderSize is as much of a stored value as Size needs.
const HeaderSize = zstd.HeaderMaxSize

// The options are constants, so neither constructor can fail.
var (
	compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window), zstd.WithZeroFrames(true))
	expander, _   = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
)

// Pack compresses data.
func Pack(data []byte) []byte { return compressor.EncodeAll(data, make([]byte, 0, len(data)/8+64)) }

// Unpack undoes Pack.
func Unpack(stored []byte) ([]byte, error) {
	data, err := expander.DecodeAll(stored, nil)
	if err != nil {
		return nil, Damaged(err)
	}
	return data, nil
}

// Damaged does not wrap err: a truncated value must not pass for a lost connection.
func Damaged(err error) error { return fmt.Errorf("a stored value is damaged: %s", err.Error()) }

// Size is the length that a stored value has after Unpack.
func Size(start []byte) uint64 {
	var header zstd.Header
	_ = header.Decode(start)
	return header.FrameContentSize
}
