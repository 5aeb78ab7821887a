// Package job runs a command that takes part in preemption with no SDK: it gets
// a signal when it should save its work, and writes a checkpoint's id to a file.
// Or else it does nothing, and is frozen.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/freeze"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

const (
	checkpointFileVariable = "PREEMPTD_CHECKPOINT_FILE"
	checkpointIDVariable   = "PREEMPTD_CHECKPOINT_ID"
)

// The exit codes that are not the command's. The last three are those of env
// and timeout; 75 is EX_TEMPFAIL.
const (
	exitAgain         = 75
	exitRefused       = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

var errRestore = errors.New("the restore failed")

// Job is one attempt at a task, with the flags of "preemptd run".
type Job struct {
	// App should make one attempt per call: a Job does its own retries.
	App *client.App `kong:"-"`
	Log io.Writer   `kong:"-"`

	Cluster   string `help:"The cluster, as the scheduler names it. Required."`
	AppID     string `name:"app" help:"The app's id. Required."`
	Container string `help:"This run's id. Required."`
	Task      string `help:"The name of the work across runs. Checkpoints are kept under it. Required."`

	Freeze   *string `placeholder:"DIR" help:"When warned, save the whole command under this folder with CRIU, and exit with 75. The task's next run goes on from there."`
	Identity string  `placeholder:"TEXT" help:"What tells this job from another with the same ids. An image is restored only under its own. The default is the command line and the working folder."`

	Signal            Signal        `default:"USR1" help:"The signal that asks the command to save its work."`
	AwaitHandler      bool          `default:"true" negatable:"" help:"Hold the signal back until the command has a handler for it."`
	Interval          time.Duration `default:"1s" help:"The time between heartbeats."`
	StartTimeout      time.Duration `default:"30s" help:"How long to ask for the task's checkpoint before giving up with exit code 75."`
	ReportTimeout     time.Duration `default:"30s" help:"How long to try to report the last checkpoint and the outcome."`
	ExitWithin        time.Duration `default:"30s" help:"The longest that the command takes to exit once it has saved. After a warning ends, only a later exit counts as completed."`
	PreemptedExitCode uint8         `placeholder:"CODE" help:"Exit with this, not the command's code, when it was preempted. Otherwise only a 0 is changed, to 75."`

	Command []string `arg:"" optional:"" passthrough:"partial" help:"The command and its arguments."`
}

// Run runs the command to its end, and returns the code to exit with.
func (j *Job) Run(ctx context.Context) int {
	// A closed log pipe would otherwise end this process, and the command with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// A frozen task may go on elsewhere if this node lacks its program, so that is found out later.
	if _, err := exec.LookPath(j.Command[0]); err != nil && j.Freeze == nil {
		return j.cannotStart(err)
	}
	resume, err := j.lastCheckpoint(ctx)
	if err != nil {
		j.logf("not starting: could not learn whether the task %q has a checkpoint: %v", j.Task, err)
		if mayPass(err) {
			return exitAgain
		}
		return exitRefused
	}
	if j.Freeze == nil && freeze.IsImage(resume.CheckpointID) {
		j.logf("not starting: the task was frozen, and goes on only with --freeze and the same folder")
		return exitRefused
	}
	scratch, err := makeScratch()
	if err != nil {
		j.logf("not starting: %v", err)
		return exitRefused
	}
	defer os.RemoveAll(scratch)

	signals := listen()
	defer signal.Stop(signals)
	run := attempt{Job: j, signals: signals, reports: startReporter(ctx, j, resume.TakenAt)}
	if j.Freeze != nil {
		err = run.startFreezable(ctx, scratch, resume)
	} else {
		err = run.startPlain(scratch, resume.CheckpointID)
	}
	if err != nil {
		return j.cannotStart(err)
	}
	ended := run.supervise(ctx)
	outcome := run.course.outcome(ended, time.Now(), j.ExitWithin)
	j.logf("the command %s: %s", ended, outcome)
	over := outcome == wire.OutcomeCompleted || outcome == wire.OutcomeFailed && run.course.failedForGood(ended, time.Now(), j.ExitWithin)
	run.reports.finish(outcome, signals)
	run.command.cleanUp(ctx, outcome, over)

	if outcome == wire.OutcomePreempted {
		// A scheduler would take 0 for success, and never run the rest.
		return cmp.Or(int(j.PreemptedExitCode), ended.exitCode(), exitAgain)
	}
	return ended.exitCode()
}

func (j *Job) cannotStart(err error) int {
	j.logf("not starting: %v", err)
	switch {
	case errors.Is(err, errRestore):
		return exitAgain
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return exitNotFound
	}
	return exitNotExecutable
}

func makeScratch() (string, error) {
	folder, err := os.MkdirTemp("", "preemptd-run-")
	if err != nil {
		return "", fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	// The command may change its directory, and TMPDIR may be relative.
	return filepath.Abs(folder)
}

// lastCheckpoint is empty only on the service's own word that there is none.
func (j *Job) lastCheckpoint(ctx context.Context) (wire.CheckpointRecord, error) {
	ctx, cancel := context.WithTimeout(ctx, j.StartTimeout)
	defer cancel()
	var record *wire.CheckpointRecord
	err := j.persist(ctx, "ask for the task's checkpoint", func() (err error) {
		record, err = j.App.Checkpoint(ctx, j.Task)
		if errors.Is(err, client.ErrNoCheckpoint) {
			return nil
		}
		return err
	})
	if record == nil {
		return wire.CheckpointRecord{}, err
	}
	j.logf("resuming from the checkpoint %q", record.CheckpointID)
	return *record, nil
}

// environment drops inherited values, which belong to some other task.
func environment(file, checkpointID string) []string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == checkpointFileVariable || name == checkpointIDVariable
	})
	if checkpointID != "" {
		variables = append(variables, checkpointIDVariable+"="+checkpointID)
	}
	return append(variables, checkpointFileVariable+"="+file)
}

func (j *Job) logf(format string, args ...any) {
	fmt.Fprintln(j.Log, "preemptd: "+terminal.Safe(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n ", ";")))
}
