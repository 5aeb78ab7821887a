package job

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/freeze"
	"github.com/preemptd/preemptd/wire"
)

const (
	// clearSurveys is how many in a row must find no obstacle after one has, since connections come and go.
	clearSurveys = 5
	// freezeAttempts covers a process that starts or ends just as CRIU takes hold of it.
	freezeAttempts = 3
	// firstDistrust is how long the command is said to be unable to save after a failed freeze. It doubles.
	firstDistrust = 10 * time.Minute
	// lastWord is how long before a deadline a freeze that is not done says so.
	lastWord = 2 * time.Second
	// mostReasons keeps a command with ever new connections from filling its log.
	mostReasons = 5
)

// freezer is a running command that is frozen when it is warned.
type freezer struct {
	*Job
	sandbox  *freeze.Sandbox
	reports  *reporter
	promises *promises
	// warnings has the deadline of the latest.
	warnings chan time.Time
	exited   chan syscall.WaitStatus
	endings  chan ending

	// speed is that of the folder, or 0 until it has been measured.
	speed float64
	// doubts is how many more surveys must be clear.
	doubts int
	told   map[string]bool
	// failedFor is the deadline of the last warning for which a freeze failed.
	failedFor, distrustedUntil time.Time
	distrust                   time.Duration
}

func startFreezer(ctx context.Context, j *Job, sandbox *freeze.Sandbox, reports *reporter, promises *promises) *freezer {
	f := &freezer{
		Job: j, sandbox: sandbox, reports: reports, promises: promises, told: map[string]bool{}, distrust: firstDistrust,
		warnings: make(chan time.Time, 1), exited: make(chan syscall.WaitStatus, 1), endings: make(chan ending, 1),
	}
	go func() { f.exited <- sandbox.Wait() }()
	go func() {
		ended := f.watch(ctx)
		sandbox.Close()
		f.endings <- ended
	}()
	return f
}

func (f *freezer) ended() <-chan ending { return f.endings }

func (f *freezer) signalAll(sent syscall.Signal) { f.sandbox.Signal(sent, freeze.Everyone) }

// passOn stands in for the terminal too, which does not reach the command's session.
func (f *freezer) passOn(received syscall.Signal) {
	if sentByTerminal(received) {
		f.sandbox.Signal(received, freeze.ItsGroup)
	} else {
		f.sandbox.Signal(received, freeze.TheCommand)
	}
}

// askToSave reports false: the command itself is asked nothing, so its exit means what it says.
func (f *freezer) askToSave(deadline time.Time) bool {
	select {
	case <-f.warnings:
	default:
	}
	f.warnings <- deadline
	return false
}

func (f *freezer) cleanUp(ctx context.Context, outcome wire.OutcomeType, over bool) {
	folder := f.sandbox.Folder
	defer folder.Close()
	if !over {
		return
	}
	if !f.reports.spares() {
		folder.Spared = ""
	}
	if outcome == wire.OutcomeFailed && folder.Spared == "" {
		ctx, cancel := context.WithTimeout(ctx, f.ReportTimeout)
		defer cancel()
		if err := f.persist(ctx, "forget the image", func() error { return f.forgetImage(ctx) }); err != nil {
			f.logf("the service still takes the deleted image for the task's checkpoint: %v", err)
		}
	}
	if err := folder.Empty(); err != nil {
		f.logf("cannot delete %s: %v", folder.Path, err)
	}
}

// forgetImage leaves the task with the last checkpoint that the command wrote itself, if any.
// The image would only fail again, or run code that its user has since mended.
func (f *freezer) forgetImage(ctx context.Context) error {
	record, err := f.App.Checkpoint(ctx, f.Task)
	switch {
	case errors.Is(err, client.ErrNoCheckpoint), err == nil && !freeze.IsImage(record.CheckpointID):
		return nil
	case err != nil:
		return err
	}
	f.logf("the command has ended, so the next run will not go on from its image")
	if id, _ := (&checkpointFile{path: ownCheckpoints(f.sandbox.Folder)}).last(false); id != "" {
		return f.reports.put(ctx, wire.Checkpoint{CheckpointID: id, TakenAt: time.Now()})
	}
	return f.App.ForgetCheckpoint(ctx, f.Task)
}

func (f *freezer) watch(ctx context.Context) ending {
	surveys := time.NewTicker(2 * f.Interval)
	defer surveys.Stop()
	f.survey()
	for {
		select {
		case status := <-f.exited:
			return endingOf(status)
		case <-surveys.C:
			f.survey()
		case deadline := <-f.warnings:
			if !deadline.Equal(f.failedFor) && f.freeze(ctx, deadline) {
				return ending{frozen: true}
			}
		}
	}
}

// survey tells the service what it finds, and gives the time that a freeze would take, or 0 if none can be made now.
func (f *freezer) survey() time.Duration {
	found := f.sandbox.Survey()
	if f.speed == 0 && found.Obstacle == "" {
		var err error
		if f.speed, err = f.sandbox.Folder.Speed(); err != nil {
			found.Obstacle = err.Error()
		}
	}
	if found.Obstacle != "" {
		f.doubts = clearSurveys
		if f.promises.cannot(found.Obstacle) && !f.told[found.Obstacle] && len(f.told) < mostReasons {
			f.told[found.Obstacle] = true
			f.logf("the command runs on, but cannot be frozen now: %s", found.Obstacle)
		}
		return 0
	}
	needs := graceFor(found.Bytes, f.speed)
	if f.doubts = max(0, f.doubts-1); f.doubts == 0 && time.Now().After(f.distrustedUntil) {
		f.promises.can(needs)
	}
	return needs
}

// freeze reports whether the command is in a recorded image, and has been killed.
func (f *freezer) freeze(ctx context.Context, deadline time.Time) bool {
	var err error
	recording := false
	for attempt := 0; attempt < freezeAttempts && !recording; attempt++ {
		needs := f.survey()
		if needs == 0 || len(f.exited) > 0 {
			return false
		}
		// A deadline that seems past is by a scheduler's clock that is not this one.
		if left := time.Until(deadline) - lastWord; left > 0 {
			needs = left
		}
		late := time.AfterFunc(needs, func() { f.promises.cannot("the freeze is taking longer than its grace") })
		err = f.sandbox.Freeze(func(image freeze.Image) error {
			recording = true
			return f.record(ctx, image)
		})
		if late.Stop(); err == nil {
			return true
		}
	}
	if len(f.exited) == 0 {
		f.logf("the freeze failed, and the command runs on: %v", err)
		f.promises.cannot("a freeze failed: " + err.Error())
		f.failedFor, f.distrustedUntil, f.distrust = deadline, time.Now().Add(f.distrust), 2*f.distrust
	}
	return false
}

func (f *freezer) record(ctx context.Context, image freeze.Image) error {
	ctx, cancel := context.WithTimeout(ctx, f.ReportTimeout)
	defer cancel()
	checkpoint := wire.Checkpoint{CheckpointID: image.ID, Bytes: image.Bytes, DurationMs: image.Took.Milliseconds(), TakenAt: time.Now(), Frozen: true}
	if err := f.persist(ctx, "record the image", func() error { return f.reports.put(ctx, checkpoint) }); err != nil {
		return fmt.Errorf("the image was not recorded: %w", err)
	}
	f.sandbox.Folder.Spared = ""
	f.logf("recorded the checkpoint %q: %d MB in %s, written in %s", image.ID, image.Bytes/1e6+1, f.sandbox.Folder.Path, image.Took.Round(10*time.Millisecond))
	return nil
}
