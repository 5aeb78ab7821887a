// Package offline decides one round from a file, with no server and no database.
package offline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// maxFileBytes is the service's default limit for a body.
const maxFileBytes = 256 << 20

// Command is "preemptd decide".
type Command struct {
	File string `arg:"" help:"A snapshot in JSON or YAML, or - for standard input."`
	JSON bool   `help:"Print the reply of POST /decide instead of tables."`
}

// Run decides the file and prints the decision.
func (c *Command) Run(ctx context.Context) (err error) {
	name, file := "standard input", os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer file.Close()
		name = c.File
	}
	decision, err := Decide(ctx, name, file, time.Now())
	if err != nil {
		return err
	}
	if c.JSON {
		return WriteJSON(os.Stdout, decision)
	}
	return WriteTables(os.Stdout, decision)
}

// Decide reads a snapshot in JSON or YAML and decides it as a cluster's first
// round, with now for the database's clock. Errors call the file name, and have
// a line for each fault.
func Decide(ctx context.Context, name string, file io.Reader, now time.Time) (*wire.Decision, error) {
	body, err := snapshotFormat.read(name, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	decision, _, err := engine.StepJSON(ctx, engine.State{}, body, engine.Options{Now: now, DryRun: true})
	if err != nil {
		return nil, snapshotFormat.explain(name, body, err)
	}
	return decision, nil
}

// format is a kind of file: what errors call it, and the type that it holds.
type format struct {
	noun  string
	holds reflect.Type
}

var snapshotFormat = format{"snapshot", reflect.TypeFor[wire.Snapshot]()}

// ReadInto reads another kind of file as a snapshot is read, into the struct that
// into points to. The faults of an [*engine.InvalidError] from check get their lines too.
func ReadInto(name string, file io.Reader, noun string, into any, check func() error) error {
	f := format{noun, reflect.TypeOf(into).Elem()}
	body, err := f.read(name, file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	err = decode.Strict(body, into)
	if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok {
		err = (*engine.InvalidError)(invalid)
	} else if err == nil {
		err = check()
	}
	if err != nil {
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

// WriteJSON writes the reply of POST /decide, indented.
func WriteJSON(out io.Writer, d *wire.Decision) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, encode.Decision(d), "", "  "); err != nil {
		return err
	}
	indented.WriteByte('\n')
	_, err := indented.WriteTo(out)
	return err
}
