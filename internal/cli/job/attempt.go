package job

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/wire"
)

const (
	filePollInterval = 100 * time.Millisecond
	signalLag        = 100 * time.Millisecond
)

// command is one that runs, with its way to save its work.
type command interface {
	ended() <-chan ending
	// askToSave is called with each heartbeat of a warning, until it reports that the command has been asked.
	askToSave(deadline time.Time) bool
	passOn(received syscall.Signal)
	signalAll(sent syscall.Signal)
	// cleanUp comes after the outcome has been reported. With over, the command's processes have nothing to go on with.
	cleanUp(ctx context.Context, outcome wire.OutcomeType, over bool)
}

// attempt is a Job whose command is running. Nothing in it waits for the service.
type attempt struct {
	*Job
	command command
	// saveSignal is the one that asks the command to save, or 0 if it is frozen instead.
	saveSignal Signal
	file       *checkpointFile
	signals    <-chan os.Signal
	reports    *reporter
	course     course
}

// supervise returns when the command has ended.
func (a *attempt) supervise(ctx context.Context) ending {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	heartbeats := make(chan wire.Heartbeat)
	go a.askHeartbeats(ctx, heartbeats)
	poll := time.NewTicker(filePollInterval)
	defer poll.Stop()
	for {
		select {
		case heartbeat := <-heartbeats:
			a.hear(heartbeat)
		case received := <-a.signals:
			a.noteSignal(received.(syscall.Signal))
			a.command.passOn(received.(syscall.Signal))
		case <-poll.C:
			a.record(a.file.poll(time.Now()))
		case ended := <-a.command.ended():
			if ended.frozen {
				return ended
			}
			a.record(a.file.last(ended.signal == 0))
			a.awaitLateSignal()
			return ended
		}
	}
}

// awaitLateSignal covers a signal for the whole group, which the command may
// have obeyed before it arrives here. Missing it would call a stop a completion or a failure.
func (a *attempt) awaitLateSignal() {
	time.Sleep(signalLag)
	for len(a.signals) > 0 {
		a.noteSignal((<-a.signals).(syscall.Signal))
	}
}

func (a *attempt) askHeartbeats(ctx context.Context, answers chan<- wire.Heartbeat) {
	failing := false
	for {
		answer, err := a.App.Heartbeat(ctx, a.Container)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			a.logf("the command runs on, but will hear no warning until the service answers: %v", err)
		case err == nil && failing:
			a.logf("the service answers again")
		}
		if failing = err != nil; !failing {
			select {
			case answers <- answer:
			case <-ctx.Done():
			}
		}
		sleep(ctx, max(a.Interval, retryAfter(err)))
	}
}

func (a *attempt) hear(heartbeat wire.Heartbeat) {
	if a.course.action != "" && !heartbeat.Preempted {
		a.logf("the warning has ended: it was withdrawn, or the kill has been ordered")
	}
	switch a.course.hear(heartbeat, time.Now()) {
	case wire.ActionCheckpoint:
		// An id written before the signal is not the answer to it.
		a.record(a.file.poll(time.Now()))
		if a.command.askToSave(heartbeat.Deadline) {
			a.course.warn(time.Now())
		}
	case wire.ActionRelease:
		a.course.released = true
		a.logf("the app gives this container up: sending SIGTERM")
		a.command.signalAll(syscall.SIGTERM)
	}
}

func (a *attempt) noteSignal(received syscall.Signal) {
	if asksToStop(received) {
		a.course.stoppedBy = received
	} else if Signal(received) == a.saveSignal {
		a.course.ask(time.Now())
	}
}

func (a *attempt) record(id string, err error) {
	if err != nil {
		a.logf("ignoring what the command wrote to $%s: %v", checkpointFileVariable, err)
	}
	if id != "" {
		now := time.Now()
		a.reports.add(report{id: id, takenAt: now, offer: a.course.save(now)})
	}
}
