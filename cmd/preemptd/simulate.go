package main

import (
	"context"
	"os"
	"runtime/debug"

	"golang.org/x/term"

	"github.com/preemptd/preemptd/internal/sim/simulate"
)

type simulateCommand struct{ simulate.Options }

func (c *simulateCommand) Run(ctx context.Context) error {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		c.Progress = os.Stderr
	}
	// Rounds make much garbage and keep little, so collecting less often is cheap.
	debug.SetGCPercent(400)
	return simulate.Run(ctx, c.Options, os.Stdout)
}
