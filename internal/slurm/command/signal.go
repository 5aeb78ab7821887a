package command

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Signal is how a job is warned. The zero value is SIGURG to all its processes,
// which ignore it unless they ask for it.
type Signal struct {
	Name string
	// ScriptOnly sends it to the batch script, and not to the job's steps.
	ScriptOnly bool
	// Notice is how long before its end the job wants it.
	Notice time.Duration
}

// ErrNotRunning is Send's answer for a job that is being launched, or has just been requeued.
var ErrNotRunning = errors.New("the job is not running just now")

// Send signals one running job, or one task of an array.
func (s Signal) Send(ctx context.Context, job *Job) error {
	arguments := []string{"--signal=" + cmp.Or(s.Name, "URG")}
	if s.Name == "" {
		arguments = append(arguments, "--full")
	} else if s.ScriptOnly {
		arguments = append(arguments, "--batch")
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	scancel := exec.CommandContext(ctx, "scancel", append(arguments, "--verbose", job.ID())...)
	scancel.Env = environment()
	log, err := scancel.StderrPipe()
	if err == nil {
		err = scancel.Start()
	}
	if err != nil {
		return err
	}
	var last string
	transitional := false
	for lines := bufio.NewScanner(log); lines.Scan(); {
		// scancel would now try again every few seconds, and hold up the round.
		if last = lines.Text(); strings.Contains(last, "transitional state") {
			transitional = true
			cancel()
		}
	}
	switch err := scancel.Wait(); {
	case err == nil, transitional && job.Array != 0:
		// While an array has pending tasks, the controller signals the task and then says that.
		return nil
	case transitional:
		return ErrNotRunning
	default:
		return fmt.Errorf("scancel %s: %w: %s", arguments[0], err, last)
	}
}

// AskSignal finds a batch job's --signal, which no command shows: in the line that
// submitted it, if slurmdbd has that, and else in its script. whole is false if either was not to be had.
func AskSignal(ctx context.Context, settings Fields, job *Job) (signal Signal, whole bool) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	script, err := output(ctx, "scontrol", "write", "batch_script", strconv.FormatInt(job.Record, 10), "-")
	line, whole := "", err == nil
	if settings.HasAccounting() {
		line, _ = output(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--allusers", "--format=SubmitLine", "--jobs="+job.ID())
		whole = whole && strings.TrimSpace(line) != ""
	}
	return ReadSignal(script, line, job.Script), whole
}

var signalOption = regexp.MustCompile(`^(?:([RB]{1,2}):)?(?:SIG)?([A-Z][A-Z0-9]*|[1-9]\d?)(?:@(\d{1,5}))?$`)

// ReadSignal takes the last --signal of a script's directives and then of its submit line, as sbatch does.
func ReadSignal(script, submitLine, scriptPath string) Signal {
	var words []string
	for line := range strings.Lines(script) {
		if options, ok := strings.CutPrefix(line, "#SBATCH"); ok {
			options, _, _ = strings.Cut(options, "#")
			words = append(words, strings.Fields(options)...)
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			break
		}
	}
	scriptPath, _, _ = strings.Cut(scriptPath, " ")
	for word := range strings.FieldsSeq(submitLine) {
		// What follows is the program's own options.
		if strings.HasPrefix(word, "--wrap") || word[0] != '-' && path.Base(word) == path.Base(scriptPath) {
			break
		}
		words = append(words, word)
	}
	var value string
	for i, word := range words {
		if joined, ok := strings.CutPrefix(word, "--signal="); ok {
			value = joined
		} else if word == "--signal" && i+1 < len(words) {
			value = words[i+1]
		}
	}
	match := signalOption.FindStringSubmatch(strings.ToUpper(strings.Trim(value, `"'`)))
	// A warning may be withdrawn, so it must be a signal that can be caught.
	if match == nil || (Words{"KILL", "9", "STOP", "19"}).Has(match[2]) {
		return Signal{}
	}
	return Signal{match[2], strings.Contains(match[1], "B"), time.Duration(number(cmp.Or(match[3], "60"))) * time.Second}
}
