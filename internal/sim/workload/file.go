package workload

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest file that is read, once unpacked.
const MaxFileBytes = 64 << 20

const gzipMagic = "\x1f\x8b"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText reads a file of UTF-8 text, or of UTF-16 with a byte-order mark, gzipped or not. Lines end in "\n".
func ReadText(file io.Reader) ([]byte, error) {
	text, err := unpack(file)
	if err != nil {
		return nil, err
	}
	return text, checkText(text)
}

func unpack(file io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(file)
	file = buffered
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic { // An error comes again with the next read.
		var err error
		if file, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("its gzip header is damaged: %w", err)
		}
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("its gzip data is cut short")
	case err != nil:
		return nil, err
	case len(text) > MaxFileBytes:
		return nil, fmt.Errorf("it holds more than %d MiB of text", MaxFileBytes>>20)
	}
	return []byte(lineEnds.Replace(string(text))), nil
}

func checkText(text []byte) error {
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("it is not UTF-8 text; unpack an archive, export a spreadsheet as CSV, or save it again as UTF-8")
	case !utf8.Valid(text):
		return errors.New("it is not UTF-8 text; save it again as UTF-8")
	}
	return nil
}
