package translate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/preemptd/preemptd/internal/slurm/command"
)

// maxReason keeps a note well inside Slurm's 1,024 bytes for the field.
const maxReason = 500

// Note is what the bridge keeps in a job's AdminComment, which its owner can read and cannot write.
type Note struct {
	// Preempted counts the runs that ended under a warning. Slurm's count of
	// restarts would not do, because an owner can raise it and so look dear to take.
	Preempted int64
	// Deadline is set while the present run is warned.
	Deadline string
	// Cancel is set if that warning is of a cancel, and Stopped once the bridge has come to carry it out.
	// Slurm's accounting keeps the note of each run as it was at the end.
	Cancel, Stopped bool
	// Reason is that of the warning, or else of the last preemption.
	Reason string
}

var notePattern = regexp.MustCompile(` ?\[preemptd: preempted=(\d+)(?: warned-run=(\d+) deadline=([^\s\]]+)( cancel\b)?( PREEMPTED\b)?)? ?([^\]]*)\]`)

// Warned reports whether the present run has a warning.
func (n Note) Warned() bool { return n.Deadline != "" }

// ReadNote returns the job's note, in which the warning of an earlier run has become a preemption.
func ReadNote(job *command.Job) Note {
	if job.AdminComment == "" {
		return Note{}
	}
	match := notePattern.FindStringSubmatch(job.AdminComment)
	if match == nil {
		return Note{}
	}
	preempted, _ := strconv.ParseInt(match[1], 10, 32)
	note := Note{Preempted: preempted, Deadline: match[3], Cancel: match[4] != "", Stopped: match[5] != "", Reason: match[6]}
	if note.Warned() && match[2] != strconv.FormatInt(job.Restarts, 10) {
		note = Note{Preempted: note.Preempted + 1, Reason: note.Reason}
	}
	return note
}

// AdminComment is the job's, with this note in place of any other. The site's own text stays.
func (n Note) AdminComment(job *command.Job) string {
	others := job.AdminComment
	if others != "" {
		others = notePattern.ReplaceAllLiteralString(others, "")
	}
	if n.Preempted == 0 && !n.Warned() {
		return others
	}
	text := fmt.Sprintf("preempted=%d", n.Preempted)
	if n.Warned() {
		text += fmt.Sprintf(" warned-run=%d deadline=%s", job.Restarts, n.Deadline)
	}
	if n.Cancel {
		text += " cancel"
	}
	if n.Stopped {
		text += " PREEMPTED"
	}
	reason := strings.Map(func(r rune) rune {
		if r == ']' || r == '[' || !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(n.Reason[:min(len(n.Reason), maxReason)], ""))
	return strings.TrimPrefix(others+" [preemptd: "+strings.TrimSpace(text+" "+reason)+"]", " ")
}
