//go:build !linux

package job

import (
	"context"
	"errors"
	"io"

	"github.com/preemptd/preemptd/internal/freeze"
	"github.com/preemptd/preemptd/wire"
)

var errNotLinux = errors.New("CRIU runs only on Linux")

func (a *attempt) startFreezable(ctx context.Context, scratch string, resume wire.CheckpointRecord) error {
	if freeze.IsImage(resume.CheckpointID) {
		return errors.Join(errRestore, errNotLinux)
	}
	a.logf("the command runs as usual, but cannot be frozen: %v", errNotLinux)
	startPromises(ctx, a.Job).cannot(errNotLinux.Error())
	return a.startPlain(scratch, resume.CheckpointID)
}

// CheckFreezing says why no job can be frozen.
func (j *Job) CheckFreezing(io.Writer) error { return errNotLinux }
