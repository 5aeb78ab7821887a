// Package simulate is the command "preemptd simulate".
package simulate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/report"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

const maxSeeds = 100

// Options are the command's flags.
type Options struct {
	Seed  uint64
	Seeds int
	// Duration is 0 for the workload's own.
	Duration        time.Duration
	FailureInterval time.Duration
	Scheduler       sim.Scheduler

	// Policies and CheckpointingPolicies are as sim.ParsePolicy reads them.
	Policies, CheckpointingPolicies []string
	// Only names the built-in policies to run, or is empty for all.
	Only []string

	// Workload, Snapshot and NodeList are paths.
	Workload, Snapshot, NodeList string
	Nodes, Queues                []string
	Measure                      string
	From, Save, Restore          time.Duration

	JSON   bool
	Report string
	// Progress is where a long run draws its bar, or nil for none.
	Progress io.Writer
}

// Run simulates every policy with every seed and writes the results to out.
func Run(ctx context.Context, options Options, out io.Writer) error {
	if err := options.check(); err != nil {
		return err
	}
	comparison := &sim.Comparison{Scheduler: options.Scheduler}
	var err error
	if comparison.Policies, err = options.policies(); err != nil {
		return err
	}
	if comparison.Trials, err = options.trials(); err != nil {
		return err
	}
	stop := showProgress(options.Progress, comparison.Progress)
	err = comparison.Run(ctx)
	stop()
	if err != nil {
		return err
	}

	write := report.Text
	if options.JSON {
		write = report.JSON
	}
	if err := write(out, comparison); err != nil || options.Report == "" {
		return err
	}
	var page bytes.Buffer
	if err := report.HTML(&page, comparison); err != nil {
		return err
	}
	return os.WriteFile(options.Report, page.Bytes(), 0o666)
}

func (o *Options) check() error {
	for _, flag := range []struct {
		name         string
		value, least time.Duration
	}{
		{"--duration", o.Duration, 0}, {"--from", o.From, 0}, {"--failure-interval", o.FailureInterval, 0}, {"--save", o.Save, 0},
		{"--restore", o.Restore, 0}, {"--kill-delay", o.Scheduler.KillDelay, 0}, {"--interval", o.Scheduler.Interval, time.Second},
	} {
		if flag.value < flag.least || flag.value > workload.MaxDuration || flag.value%time.Second != 0 {
			return fmt.Errorf("%s must be whole seconds, from %s to ten years", flag.name, flag.least)
		}
	}
	if o.Seeds < 1 || o.Seeds > maxSeeds {
		return fmt.Errorf("--seeds must be from 1 to %d", maxSeeds)
	}
	if o.Workload == "" && (o.Snapshot+o.NodeList != "" || len(o.Nodes)+len(o.Queues) > 0) {
		return errors.New("the built-in workload has its own nodes and queues; to state others, give a file of jobs too")
	}
	if o.Workload == "" && o.From > 0 {
		return errors.New("--from needs a file of jobs")
	}
	if o.Workload == "" && o.Duration > 365*workload.Day {
		return errors.New("--duration is at most a year for the built-in workload")
	}
	return o.checkReport()
}

// checkReport finds a mistake in the report's path before a long run, not after.
func (o *Options) checkReport() error {
	if o.Report == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(o.Report)); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	if existing, err := os.Stat(o.Report); err == nil {
		if existing.IsDir() {
			return fmt.Errorf("--report: %s is a folder", o.Report)
		}
		for _, path := range []string{o.Workload, o.Snapshot, o.NodeList} {
			if input, err := os.Stat(path); err == nil && os.SameFile(input, existing) {
				return fmt.Errorf("--report would overwrite %s, which is an input", path)
			}
		}
	}
	return nil
}

func (o *Options) policies() ([]sim.Policy, error) {
	policies := sim.Policies()
	var builtin []string
	for _, policy := range policies {
		builtin = append(builtin, policy.Name)
	}
	for _, name := range o.Only {
		if !slices.Contains(builtin, name) {
			return nil, fmt.Errorf("--only: %q is not one of the built-in policies: %s", name, strings.Join(builtin, ", "))
		}
	}
	policies = slices.DeleteFunc(policies, func(p sim.Policy) bool { return len(o.Only) > 0 && !slices.Contains(o.Only, p.Name) })
	for i, text := range slices.Concat(o.Policies, o.CheckpointingPolicies) {
		policy, err := sim.ParsePolicy(text)
		if err != nil {
			return nil, fmt.Errorf("policy %s: %w", text, err)
		}
		if slices.ContainsFunc(policies, func(p sim.Policy) bool { return p.Name == policy.Name }) {
			return nil, fmt.Errorf("two policies are called %q; name this one with NAME=", policy.Name)
		}
		policy.Checkpointing = i >= len(o.Policies)
		policies = append(policies, policy)
	}
	return policies, nil
}
