package simulate

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

// trials makes the workload of each seed. For a file, only the failures and the jobs' cards differ.
func (o *Options) trials() ([]sim.Trial, error) {
	forSeed := func(seed uint64) *workload.Workload {
		w := workload.Builtin(seed, cmp.Or(o.Duration, workload.Day))
		w.Measure = cmp.Or(o.Measure, w.Measure)
		return w
	}
	if o.Workload != "" {
		read, err := o.readWorkload()
		if err != nil {
			return nil, err
		}
		forSeed = func(uint64) *workload.Workload { return new(*read) }
	}
	layout := workload.Layout{RackSize: o.RackSize, Movable: o.Movable}
	if o.OldCards > 0 {
		layout.OldCards, layout.EitherCard = o.OldCards, o.EitherCard
	}
	trials := make([]sim.Trial, o.Seeds)
	for i := range trials {
		seed := o.Seed + uint64(i)
		w := forSeed(seed)
		w.AddFailures(seed, o.FailureInterval)
		w.AssumeLimits(o.LimitFactor)
		w.Arrange(seed, layout)
		w.DrainNotice = o.DrainNotice
		trials[i] = sim.Trial{Seed: seed, Workload: w}
	}
	return trials, nil
}

func (o *Options) readWorkload() (*workload.Workload, error) {
	options := workload.Options{From: o.From, Duration: o.Duration, Measure: o.Measure, QueueBy: o.QueueBy, Save: o.Save, Restore: o.Restore}
	if err := cmp.Or(withFile(o.Snapshot, options.AddSnapshot), withFile(o.NodeList, options.AddAlibabaNodes),
		withFile(o.SlurmConfig, options.AddSlurmConfig)); err != nil {
		return nil, err
	}
	for _, text := range o.Nodes {
		if err := options.AddNodes(text); err != nil {
			return nil, fmt.Errorf("--nodes: %w", err)
		}
	}
	for _, text := range o.Queues {
		if err := options.AddQueue(text); err != nil {
			return nil, fmt.Errorf("--queue: %w", err)
		}
	}
	var w *workload.Workload
	err := withFile(o.Workload, func(file io.Reader) (err error) {
		w, err = workload.Read(filepath.Base(o.Workload), file, options)
		return err
	})
	return w, err
}

// withFile reads a file, standard input for "-", or nothing for "".
func withFile(path string, read func(io.Reader) error) error {
	if path == "" {
		return nil
	}
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
