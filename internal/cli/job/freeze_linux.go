package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/preemptd/preemptd/internal/freeze"
	"github.com/preemptd/preemptd/wire"
)

// restoreAttempts is how many failed restores are left to other nodes.
const restoreAttempts = 3

// startFreezable restores the task's image, or else starts the command so that it can be frozen, or else starts it as usual.
func (a *attempt) startFreezable(ctx context.Context, scratch string, resume wire.CheckpointRecord) error {
	task := freeze.Task{Cluster: a.Cluster, App: a.AppID, Name: a.Task}
	setting := freeze.Setting{
		Identity: a.identity(), Args: a.Command, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Scratch: scratch, Logf: a.logf,
	}
	promises := startPromises(ctx, a.Job)
	var sandbox *freeze.Sandbox
	var spared string
	var err error
	if id := resume.CheckpointID; freeze.IsImage(id) {
		if setting.Folder, err = freeze.OpenFolder(*a.Freeze, task); err == nil {
			a.watchOwnCheckpoints(setting.Folder)
			sandbox, err = freeze.Restore(setting, id)
		}
		if err == nil {
			a.logf("restored the command from %s", setting.Folder.Path)
		} else if errors.Is(err, freeze.ErrOtherJob) {
			a.logf("starting from the beginning, because %v. It is kept until this job saves its own work", err)
			spared, a.reports.others = id, new(resume)
		} else if err := a.restoreFailed(ctx, resume, err); err != nil {
			return err
		}
		resume.CheckpointID = ""
	}
	if sandbox == nil {
		var path string
		if path, err = exec.LookPath(a.Command[0]); err != nil {
			return err
		}
		if setting.Folder, err = freeze.NewFolder(*a.Freeze, task, spared); err == nil {
			setting.Env = environment(ownCheckpoints(setting.Folder), resume.CheckpointID)
			if err = freeze.Rehearse(setting); err == nil && resume.CheckpointID != "" {
				// An image will take its place as the task's checkpoint, and may be given up.
				err = os.WriteFile(ownCheckpoints(setting.Folder), []byte(resume.CheckpointID+"\n"), 0o600)
			}
			if err == nil {
				a.watchOwnCheckpoints(setting.Folder)
				sandbox, err = freeze.Start(setting, path)
			}
			if err != nil {
				setting.Folder.Close()
			}
		}
	}
	switch {
	case errors.Is(err, freeze.ErrCommand):
		return err
	case err != nil:
		a.logf("the command runs as usual, but cannot be frozen: %v", err)
		promises.cannot(err.Error())
		return a.startPlain(scratch, resume.CheckpointID)
	}
	a.command = startFreezer(ctx, a.Job, sandbox, a.reports, promises)
	return nil
}

func (j *Job) identity() string {
	if j.Identity != "" {
		return strconv.Quote(j.Identity)
	}
	// This is the path without links, as an image has it.
	folder, _ := syscall.Getwd()
	return fmt.Sprintf("%q in %q", j.Command, folder)
}

// watchOwnCheckpoints comes before the command runs, and skips what an earlier run has recorded.
func (a *attempt) watchOwnCheckpoints(folder *freeze.Folder) {
	a.file = &checkpointFile{path: ownCheckpoints(folder)}
	_, _ = a.file.last(true)
}

// ownCheckpoints has the same path in every run, since a restored command keeps its environment.
func ownCheckpoints(folder *freeze.Folder) string { return filepath.Join(folder.Path, "checkpoint") }

// restoreFailed gives nil if the image has been given up, and the command should start from its beginning.
func (j *Job) restoreFailed(ctx context.Context, image wire.CheckpointRecord, cause error) error {
	failure := wire.RestoreFailure{
		CheckpointID: image.CheckpointID, Number: image.FailedRestores + 1, Reason: brief(cause.Error()),
		GivenUp: image.FailedRestores >= restoreAttempts,
	}
	ctx, cancel := context.WithTimeout(ctx, j.ReportTimeout)
	defer cancel()
	err := j.persist(ctx, "report the failed restore", func() error { return j.App.ReportRestoreFailure(ctx, j.Task, failure) })
	if err != nil {
		j.logf("the failed restore was not reported: %v", err)
	} else if failure.GivenUp {
		j.logf("starting from the beginning, and the work in the image is lost: %d restores have failed, and so has this one: %v", image.FailedRestores, cause)
		return nil
	}
	return fmt.Errorf("%w (failure %d of %d; the image is kept for another node): %w", errRestore, min(failure.Number, restoreAttempts), restoreAttempts, cause)
}

// CheckFreezing freezes and restores a small process, and says how that went. With no --freeze it uses a temporary folder.
func (j *Job) CheckFreezing(out io.Writer) error {
	scratch, err := makeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := scratch
	if j.Freeze != nil {
		dir = *j.Freeze
	}
	node, _ := os.Hostname()
	folder, err := freeze.NewFolder(dir, freeze.Task{App: node, Name: scratch}, "")
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := freeze.Rehearse(freeze.Setting{Folder: folder, Scratch: scratch, Env: os.Environ(), Logf: j.logf}); err != nil {
		return err
	}
	fmt.Fprintln(out, "Jobs can be frozen here: a trial process was frozen and restored.")
	if j.Freeze == nil {
		fmt.Fprintln(out, "Add --freeze DIR to try that folder too.")
	} else if speed, err := folder.Speed(); err != nil {
		return err
	} else {
		fmt.Fprintf(out, "The folder takes %.0f MB a second, so a job with 10 GB of memory will ask for a grace of %s.\n", speed/1e6, graceFor(10e9, speed))
	}
	if freeze.HasCUDAPlugin() {
		fmt.Fprintln(out, "CRIU's CUDA plug-in is installed, so jobs that use a GPU will be tried. This check has not tried one.")
	} else {
		fmt.Fprintln(out, "Jobs that use a GPU cannot: that needs CRIU's CUDA plug-in and cuda-checkpoint.")
	}
	return nil
}
