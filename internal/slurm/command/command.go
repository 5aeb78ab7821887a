// Package command reads and changes Slurm through its own commands, which it
// finds on PATH. No shell is involved: each value is one argument.
package command

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// writeTimeout cuts short scancel, which tries for ever to signal a job that is no longer running.
const writeTimeout = 10 * time.Second

// environment drops what would filter or reformat the output, and the bridge's token.
func environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		prefix, _, _ := strings.Cut(variable, "_")
		return slices.Contains([]string{"SQUEUE", "SINFO", "SCONTROL", "SCANCEL", "SACCT", "PREEMPTD"}, prefix)
	})
	// Without the second, the list of an array's pending tasks is cut at 64 characters.
	return append(kept, "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")
}

// stream gives a command's output to read as it comes.
func stream(ctx context.Context, variables []string, read func(io.Reader) error, name string, arguments ...string) error {
	command := exec.CommandContext(ctx, name, arguments...)
	var complaint bytes.Buffer
	command.Env, command.Stderr = append(environment(), variables...), &complaint
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	readErr := read(out)
	_, _ = io.Copy(io.Discard, out)
	if err = command.Wait(); ctx.Err() != nil && err != nil {
		err = ctx.Err()
	} else if err == nil {
		err = readErr
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w: %s", name, strings.Join(arguments[:min(2, len(arguments))], " "), err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}

func output(ctx context.Context, name string, arguments ...string) (string, error) {
	return outputWith(ctx, nil, name, arguments...)
}

func outputWith(ctx context.Context, variables []string, name string, arguments ...string) (string, error) {
	var text strings.Builder
	err := stream(ctx, variables, func(out io.Reader) error {
		_, err := io.Copy(&text, out)
		return err
	}, name, arguments...)
	return text.String(), err
}

func write(ctx context.Context, name string, arguments ...string) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	_, err := output(ctx, name, arguments...)
	return err
}

// Notify writes a line to a job's output. It takes the id of the record, not of an array's task.
func Notify(ctx context.Context, record int64, text string) error {
	return write(ctx, "scontrol", "notify", strconv.FormatInt(record, 10), text)
}

// Script gives a job's batch script as it was submitted.
func Script(ctx context.Context, record int64) (string, error) {
	return output(ctx, "scontrol", "write", "batch_script", strconv.FormatInt(record, 10), "-")
}

// Update sets one field of a job.
func Update(ctx context.Context, job, field, value string) error {
	return write(ctx, "scontrol", "update", "JobId="+job, field+"="+value)
}

// Requeue does nothing to a job that has ended: a plain requeue would run it again.
func Requeue(ctx context.Context, job string) error {
	return write(ctx, "scontrol", "requeue", "Incomplete", job)
}

// Cancel ends a job for good.
func Cancel(ctx context.Context, job string) error { return write(ctx, "scancel", job) }

// Reserve keeps whole nodes for some users' jobs, beside what runs there now.
//
// FLEX lets such a job start elsewhere and outlive the reservation. Without
// NO_HOLD_JOBS_AFTER_END, one that is still pending at the end would be held.
func Reserve(ctx context.Context, name string, nodes, users []string, until time.Time) error {
	return write(ctx, "scontrol", append([]string{
		"create", "ReservationName=" + name, "StartTime=now", "Flags=IGNORE_JOBS,FLEX,NO_HOLD_JOBS_AFTER_END",
	}, terms(nodes, users, until)...)...)
}

// Rereserve changes a reservation that has not ended.
func Rereserve(ctx context.Context, name string, nodes, users []string, until time.Time) error {
	return write(ctx, "scontrol", append([]string{"update", "ReservationName=" + name}, terms(nodes, users, until)...)...)
}

// terms gives the end as an offset, because a local time is ambiguous when the clocks go back.
func terms(nodes, users []string, until time.Time) []string {
	return []string{
		"Nodes=" + strings.Join(nodes, ","), "Users=" + strings.Join(users, ","),
		fmt.Sprintf("EndTime=now+%d", max(1, int64(time.Until(until).Seconds()))),
	}
}

// Unreserve deletes a reservation, which Slurm refuses while a job names it.
func Unreserve(ctx context.Context, name string) error {
	return write(ctx, "scontrol", "delete", "ReservationName="+name)
}
