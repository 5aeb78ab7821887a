// Package file reads the files that people write, in YAML or JSON, and names the line of each fault.
package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// maxFileBytes is the service's default limit for a body.
const maxFileBytes = 256 << 20

// format is a kind of file: what errors call it, and the type that it holds.
type format struct {
	noun  string
	holds reflect.Type
}

// ReadSnapshot gives use the file as JSON. The faults of an [*engine.InvalidError] from use get their lines.
func ReadSnapshot(name string, file io.Reader, use func(body []byte) error) error {
	return format{"snapshot", reflect.TypeFor[wire.Snapshot]()}.readWith(name, file, use)
}

// ReadInto reads another kind of file as a snapshot is read, into the struct that
// into points to. The faults of an [*engine.InvalidError] from check get their lines too.
func ReadInto(name string, file io.Reader, noun string, into any, check func() error) error {
	return format{noun, reflect.TypeOf(into).Elem()}.readWith(name, file, func(body []byte) error {
		err := decode.Strict(body, into)
		if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok {
			return (*engine.InvalidError)(invalid)
		} else if err != nil {
			return err
		}
		return check()
	})
}

func (f format) readWith(name string, file io.Reader, use func(body []byte) error) error {
	body, err := f.read(name, file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := use(body); err != nil {
		return f.explain(name, body, err)
	}
	return nil
}

// read returns the file as JSON, with everything on the line that it was on.
func (f format) read(name string, file io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	content := bytes.TrimSpace(text)
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("is past the limit of %d MB", maxFileBytes>>20)
	case len(content) == 0:
		return nil, f.empty()
	case isJSON(name, content):
		return text, nil
	}
	return f.yamlToJSON(text)
}

func (f format) empty() error { return fmt.Errorf("is empty; expected a %s in JSON or YAML", f.noun) }

// isJSON goes by the extension, or else by the start: YAML's braces seldom hold a quoted key.
func isJSON(name string, content []byte) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json":
		return true
	case ".yaml", ".yml":
		// YAML parsers refuse some valid JSON, such as an escaped surrogate pair.
		return json.Valid(content)
	}
	inside, braced := bytes.CutPrefix(content, []byte("{"))
	return braced && bytes.HasPrefix(bytes.TrimSpace(inside), []byte(`"`))
}

// explain puts the file's name on err, and the line on each of its faults.
func (f format) explain(name string, body []byte, err error) error {
	invalid, ok := errors.AsType[*engine.InvalidError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	pointers := make([]string, len(invalid.Faults))
	for i, fault := range invalid.Faults {
		pointers[i] = fault.Pointer
	}
	var faults []error
	for i, line := range decode.Lines(body, pointers) {
		place := "the " + f.noun
		if pointers[i] != "" {
			place = terminal.Safe(pointers[i]) + ":"
		}
		faults = append(faults, fmt.Errorf("%s: line %d: %s %s", name, line, place, invalid.Faults[i].Detail))
	}
	if invalid.Truncated {
		faults = append(faults, fmt.Errorf("%s: stopped after %d faults; there may be more", name, len(faults)))
	}
	return errors.Join(faults...)
}
