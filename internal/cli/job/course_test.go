package job

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// play acts out a story, a second a word, and counts the signals and offers that it leads to.
func play(story string) (c course, now time.Time, signals, offers int) {
	now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	heartbeat := wire.Heartbeat{Action: wire.ActionNone}
	for word := range strings.FieldsSeq(story) {
		now = now.Add(time.Second)
		switch word {
		case "warn", "warn-unhandled":
			heartbeat = wire.Heartbeat{Preempted: true, Action: wire.ActionCheckpoint, Deadline: now.Add(15 * time.Second)}
		case "release":
			heartbeat = wire.Heartbeat{Preempted: true, Action: wire.ActionRelease, Deadline: now.Add(15 * time.Second)}
		case "cancel":
			heartbeat = wire.Heartbeat{Action: wire.ActionNone}
		case "save":
			if c.save(now) {
				offers++
			}
		case "later":
			now = now.Add(time.Hour)
		case "term":
			c.stoppedBy = syscall.SIGTERM
		case "interrupt":
			c.stoppedBy = syscall.SIGINT
		}
		switch action := c.hear(heartbeat, now); {
		case action == wire.ActionRelease:
			c.released = true
			signals++
		case action == wire.ActionCheckpoint && word != "warn-unhandled":
			c.warn(now)
			signals++
		}
	}
	return c, now, signals, offers
}

func TestOutcome(t *testing.T) {
	exit0, exit1, killed := ending{}, ending{code: 1}, ending{signal: syscall.SIGKILL}
	for _, test := range []struct {
		story string
		ended ending
		want  wire.OutcomeType
	}{
		{"", exit0, wire.OutcomeCompleted},
		{"save", exit0, wire.OutcomeCompleted},
		{"save", exit1, wire.OutcomeFailed},
		{"", killed, wire.OutcomeFailed},
		{"warn", exit0, wire.OutcomePreempted},
		{"warn", exit1, wire.OutcomeFailed},
		{"warn", killed, wire.OutcomePreempted},
		{"warn save", exit0, wire.OutcomePreempted},
		{"warn save", exit1, wire.OutcomePreempted},
		{"warn save later", exit0, wire.OutcomePreempted},
		{"warn save cancel", exit0, wire.OutcomePreempted},
		{"warn cancel later save", exit0, wire.OutcomePreempted},
		{"warn save cancel later", exit0, wire.OutcomeCompleted},
		{"warn save cancel later save", exit0, wire.OutcomeCompleted},
		{"warn save cancel later", exit1, wire.OutcomeFailed},
		{"warn-unhandled", exit0, wire.OutcomeCompleted},
		{"warn-unhandled", killed, wire.OutcomePreempted},
		// An ordered kill looks like a cancel.
		{"warn later cancel", killed, wire.OutcomePreempted},
		{"warn save later cancel", exit0, wire.OutcomePreempted},
		{"warn-unhandled cancel", killed, wire.OutcomePreempted},
		{"warn-unhandled cancel", exit0, wire.OutcomeCompleted},
		{"warn cancel later", killed, wire.OutcomeFailed},
		{"release cancel later", exit0, wire.OutcomePreempted},
		{"term save later", exit0, wire.OutcomePreempted},
		{"interrupt save", exit0, wire.OutcomeFailed},
	} {
		c, now, _, _ := play(test.story)
		if got := c.outcome(test.ended, now, 30*time.Second); got != test.want {
			t.Errorf("%q and then it %s: %s, want %s", test.story, test.ended, got, test.want)
		}
	}
}

func TestSignalsAndOffers(t *testing.T) {
	for story, want := range map[string][2]int{
		"save":                    {0, 0},
		"warn . . later":          {1, 0},
		"warn save . . later":     {1, 1},
		"warn cancel save":        {1, 0},
		"warn cancel warn":        {2, 0},
		"warn save warn":          {2, 1},
		"warn warn save":          {1, 1},
		"warn later warn":         {2, 0},
		"warn-unhandled . . save": {1, 1},
		"release . cancel warn":   {1, 0},
		"warn release":            {2, 0},
	} {
		if _, _, signals, offers := play(story); [2]int{signals, offers} != want {
			t.Errorf("%q: %d signals and %d offers, want %v", story, signals, offers, want)
		}
	}
}

func TestSignalNames(t *testing.T) {
	for text, want := range map[string]syscall.Signal{
		"USR1": syscall.SIGUSR1, "sigterm": syscall.SIGTERM, "2": syscall.SIGINT,
		"KILL": 0, "STOP": 0, "0": 0, "-1": 0, "999": 0, "": 0, "USR3": 0,
	} {
		var got Signal
		if err := got.UnmarshalText([]byte(text)); got != Signal(want) || (err != nil) != (want == 0) {
			t.Errorf("%q gave %d, %v", text, got, err)
		}
	}
}
