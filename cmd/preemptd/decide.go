package main

import (
	"context"
	"os"
	"time"

	"github.com/preemptd/preemptd/internal/cli/offline"
)

type decideCommand struct {
	File string `arg:"" help:"A snapshot in JSON or YAML, or - for standard input."`
	JSON bool   `help:"Print the reply of POST /decide instead of tables."`
}

func (c *decideCommand) Run(ctx context.Context) error {
	name, file := "standard input", os.Stdin
	if c.File != "-" {
		opened, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer opened.Close()
		name, file = c.File, opened
	}
	decision, err := offline.Decide(ctx, name, file, time.Now())
	if err != nil {
		return err
	}
	if c.JSON {
		return offline.WriteJSON(os.Stdout, decision)
	}
	return offline.WriteTables(os.Stdout, decision)
}
