package batch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

const (
	// exitAgain is the code with which "preemptd run" asks to be run again.
	exitAgain  = 75
	retryPause = 2 * time.Second
)

// Script is "preemptd-slurm job": the job's side.
type Script struct {
	Bridge       string        `required:"" placeholder:"URL" help:"The bridge's address, such as http://controller:8082."`
	MungeSocket  string        `placeholder:"PATH" help:"munged's socket, if it is not the default."`
	Grace        time.Duration `help:"How long a save takes. By default the job gets the policy's grace."`
	StartTimeout time.Duration `default:"2m" help:"How long to ask the bridge before the job is requeued to try again."`
	Command      []string      `arg:"" passthrough:"partial" help:"The command, such as: preemptd run -- python train.py"`
}

// errRefused marks an answer that asking again would not change.
var errRefused = errors.New("not starting")

// Execute runs the command with the job's variables, requeues the job if it asks
// for that, and returns the code to exit with.
func (s *Script) Execute(ctx context.Context) (int, error) {
	line := s.Command
	if line[0] == "--" {
		line = line[1:]
	}
	record, err := strconv.ParseInt(os.Getenv("SLURM_JOB_ID"), 10, 32)
	if err != nil {
		return 0, errors.New("SLURM_JOB_ID is not set; this command belongs in a batch script")
	} else if len(line) == 0 {
		return 0, errors.New("no command follows --")
	}
	given, err := s.obtain(ctx, question{Record: record, Node: os.Getenv("SLURMD_NODENAME")})
	environment := os.Environ()
	if err == nil && isWholeScript(line) {
		var script string
		script, err = command.Script(ctx, record)
		environment = append(environment, fmt.Sprintf("PREEMPTD_IDENTITY=the batch script %.8x from %s", sha256.Sum256([]byte(script)), os.Getenv("SLURM_SUBMIT_DIR")))
	}
	if errors.Is(err, errRefused) || ctx.Err() != nil {
		return 0, err
	} else if err != nil {
		// To start with no token would be to start from nothing, whatever has been saved.
		logf("not starting: %v", err)
		return exitAgain, requeue(ctx, ownID(record))
	}
	if err := s.declare(ctx, record, freezes(line)); err != nil {
		logf("the job will not be asked to save, because its comment could not be set: %v", err)
	}
	code, err := run(line, append(environment,
		"PREEMPTD_URL="+given.URL, "PREEMPTD_TOKEN="+given.Token, "PREEMPTD_CLUSTER="+given.Cluster, "PREEMPTD_APP="+given.App,
		"PREEMPTD_CONTAINER="+given.Container, "PREEMPTD_TASK="+given.Task, "PREEMPTD_PREEMPTED_EXIT_CODE="+strconv.Itoa(exitAgain)))
	if code == exitAgain {
		err = requeue(context.WithoutCancel(ctx), given.App)
	}
	return code, err
}

// isWholeScript reports whether the script has become this one "preemptd run", by exec. Its image is then
// the job's in every run, even if the script works out other arguments. Without exec it may be one step of several.
func isWholeScript(line []string) bool {
	return filepath.Base(line[0]) == "preemptd" && os.Getenv("SLURM_TASK_PID") == strconv.Itoa(os.Getpid()) &&
		os.Getenv("SLURM_STEP_ID") == "" && os.Getenv("PREEMPTD_IDENTITY") == ""
}

// freezes reports whether a command is "preemptd run" with --freeze, and so loses no work in a move.
func freezes(line []string) bool {
	if end := slices.Index(line, "--"); end > 0 {
		line = line[:end]
	}
	return filepath.Base(line[0]) == "preemptd" && (os.Getenv("PREEMPTD_FREEZE") != "" ||
		slices.ContainsFunc(line, func(word string) bool { return word == "--freeze" || strings.HasPrefix(word, "--freeze=") }))
}

func logf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "preemptd-slurm: "+terminal.Safe(fmt.Sprintf(format, args...)))
}

// ownID is the job's id by its environment.
func ownID(record int64) string {
	if task := os.Getenv("SLURM_ARRAY_TASK_ID"); task != "" {
		return os.Getenv("SLURM_ARRAY_JOB_ID") + "_" + task
	}
	return strconv.FormatInt(record, 10)
}

// requeue comes before the exit, which Slurm would take for the job's failure. It
// does nothing to a job that is being cancelled, timed out or requeued already.
func requeue(ctx context.Context, job string) error {
	if err := command.Requeue(ctx, job); err != nil {
		return fmt.Errorf("the job is not finished, and could not be requeued: %w", err)
	}
	return nil
}

func (s *Script) obtain(ctx context.Context, asked question) (grant, error) {
	ctx, cancel := context.WithTimeout(ctx, s.StartTimeout)
	defer cancel()
	for {
		given, err := s.ask(ctx, asked)
		if err == nil || errors.Is(err, errRefused) {
			return given, err
		}
		select {
		case <-ctx.Done():
			return given, err
		case <-time.After(retryPause):
		}
	}
}

func (s *Script) ask(ctx context.Context, asked question) (given grant, err error) {
	munge := Munge{s.MungeSocket}
	sealed, err := munge.seal(ctx, asked)
	if err != nil {
		return given, fmt.Errorf("%w: %w", errRefused, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(s.Bridge, "/")+Path, bytes.NewReader(sealed))
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return given, fmt.Errorf("%w: --bridge must look like http://controller:8082, not %q", errRefused, s.Bridge)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return given, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxMessageBytes))
	switch {
	case err != nil:
	case reply.StatusCode == http.StatusOK:
		_, err = munge.open(ctx, body, &given)
	case reply.StatusCode == http.StatusTooManyRequests || reply.StatusCode >= http.StatusInternalServerError:
		err = fmt.Errorf("%s: %s", reply.Status, bytes.TrimSpace(body))
	default:
		err = fmt.Errorf("%w: the bridge says %s: %s", errRefused, reply.Status, bytes.TrimSpace(body))
	}
	return given, err
}

// declare says in the job's comment that it can save its work, which is how the next snapshot learns of it.
func (s *Script) declare(ctx context.Context, record int64, movable bool) error {
	jobs, err := command.Glance(ctx, record)
	if jobs[record] == nil {
		return cmp.Or(err, errors.New("squeue does not show it"))
	}
	job, comment := jobs[record].ID(), jobs[record].Comment
	words := []string{translate.CheckpointWord}
	if movable {
		words = append(words, translate.MovableWord)
	}
	if s.Grace > 0 {
		words = append(words, translate.GraceWord+s.Grace.String())
	}
	has := strings.Fields(comment)
	if words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(has, word) }); len(words) == 0 {
		return nil
	}
	return command.Update(ctx, job, "Comment", strings.TrimSpace(comment+" "+strings.Join(words, " ")))
}

// run passes on the signals that sbatch --signal=B: and scancel --batch send to the script alone.
func run(line, environment []string) (int, error) {
	process := exec.Command(line[0], line[1:]...)
	process.Env, process.Stdin, process.Stdout, process.Stderr = environment, os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	if err := process.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = process.Process.Signal(received)
		}
	}()
	if err := process.Wait(); process.ProcessState == nil {
		return 0, err
	}
	if status := process.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return process.ProcessState.ExitCode(), nil
}
