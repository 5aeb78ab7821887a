// Package offline decides one round from a file, with no server and no database.
package offline

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/codec/file"
	"github.com/preemptd/preemptd/wire"
)

// Command is "preemptd decide".
type Command struct {
	File string `arg:"" help:"A snapshot in JSON or YAML, or - for standard input."`
	JSON bool   `help:"Print the reply of POST /decide instead of tables."`
}

// Run decides the file and prints the decision.
func (c *Command) Run(ctx context.Context) (err error) {
	name, from := "standard input", os.Stdin
	if c.File != "-" {
		if from, err = os.Open(c.File); err != nil {
			return err
		}
		defer from.Close()
		name = c.File
	}
	decision, err := Decide(ctx, name, from, time.Now())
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
func Decide(ctx context.Context, name string, from io.Reader, now time.Time) (decision *wire.Decision, err error) {
	err = file.ReadSnapshot(name, from, func(body []byte) (err error) {
		decision, _, err = engine.StepJSON(ctx, engine.State{}, body, engine.Options{Now: now, DryRun: true})
		return err
	})
	return decision, err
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
