package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/kube/internal/check"
)

// largestFile has room for the nodes and devices of a large cluster.
const largestFile = 256 << 20

type checkCommand struct {
	Files     []string      `arg:"" help:"A config.yaml, or manifests: the ConfigMap, Queues, and nodes to compare them with. \"-\" is standard input."`
	FromKueue bool          `env:"-" help:"Convert the files' ClusterQueues, Cohorts, LocalQueues and ResourceFlavors, and print the configuration."`
	Strict    bool          `env:"-" help:"Fail on a warning too."`
	Interval  time.Duration `default:"5s" help:"The bridge's time between rounds."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	var files check.Files
	for _, name := range c.Files {
		content, err := readFile(name)
		if err != nil {
			return err
		}
		if name == "-" {
			name = "standard input"
		}
		if err := files.Add(name, content); err != nil {
			return err
		}
	}
	out := os.Stdout
	if c.FromKueue {
		text, lost, err := files.ConvertKueue()
		if err != nil {
			return err
		}
		fmt.Print(text)
		out = os.Stderr
		for _, line := range lost {
			fmt.Fprintln(out, "not carried over:", terminal.Safe(line))
		}
	}
	report, err := files.Check(ctx, c.Interval)
	if err != nil {
		return err
	}
	for _, line := range report.Warnings {
		fmt.Fprintln(out, "warning:", terminal.Safe(line))
	}
	fmt.Fprintf(out, "The configuration is valid. Queues: %d. Warnings: %d.\n", report.Queues, len(report.Warnings))
	if c.Strict && len(report.Warnings) > 0 {
		return errors.New("--strict allows no warnings")
	}
	return nil
}

func readFile(name string) ([]byte, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(content) > largestFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, largestFile>>20)
	}
	return content, err
}
