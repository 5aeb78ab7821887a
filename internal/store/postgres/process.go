package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// predecessorWait covers the last checkpoint of a Postgres whose preemptd was killed.
	predecessorWait = 2 * time.Minute
	restartPause    = time.Second
	// rememberedLines is how much of Postgres's log explains a failed start.
	rememberedLines = 8
)

// settings suit a writer of a megabyte or two every few seconds.
var settings = []string{
	"listen_addresses=",
	"port=5432",
	"shared_buffers=128MB",
	"wal_buffers=16MB",
	"max_wal_size=2GB",
	"jit=off",
	"log_checkpoints=off",
	"log_line_prefix=",
	// A failed statement's text and row would put users' data in the log.
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
}

type process struct {
	command *exec.Cmd
	exited  chan struct{}
}

// spawn starts command from a thread that lives as long as it does, because
// Linux sends the parent's death signal when that thread ends.
func spawn(command *exec.Cmd) (*process, error) {
	p := &process{command: command, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		// Otherwise the thread would end, and with it any other child that it once started.
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := command.Start()
		started <- err
		if err == nil {
			_ = command.Wait()
		}
	}()
	return p, <-started
}

// shutDown asks for Postgres's fast shutdown, and waits for it.
func (p *process) shutDown() {
	_ = p.command.Process.Signal(syscall.SIGINT)
	<-p.exited
}

// launch starts Postgres and waits until it answers.
func (s *Server) launch(ctx context.Context) (*process, error) {
	folder, err := os.Open(s.dataPath())
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := takeOver(ctx, folder); err != nil {
		return nil, err
	}
	arguments := []string{"-k", `"` + childPath(folder) + `"`}
	for _, setting := range append(settings[:len(settings):len(settings)], s.options.Settings...) {
		arguments = append(arguments, "-c", setting)
	}
	command, err := s.programs.command(folder, "postgres", arguments...)
	if err != nil {
		return nil, err
	}
	log := &serverLog{server: s}
	command.Stderr = log
	p, err := spawn(command)
	if err != nil {
		return nil, err
	}
	for !s.answers(ctx) {
		select {
		case <-p.exited:
			return nil, fmt.Errorf("its Postgres did not start:\n%s", strings.Join(log.last, "\n"))
		case <-ctx.Done():
			p.shutDown()
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return p, nil
}

// takeOver waits until every process of an earlier Postgres has gone. They
// inherit the lock on folder, and so hold it until the last one ends.
func takeOver(ctx context.Context, folder *os.File) error {
	for giveUp := time.Now().Add(predecessorWait); ; {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			break
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if time.Now().After(giveUp) {
			return fmt.Errorf("an earlier Postgres is still running: stop it with `pg_ctl stop -D %s`", folder.Name())
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
	// Postgres will not start while the pid in an old lock file belongs to any
	// process. The file of a server that was started by hand is left to stop it.
	pidFile := filepath.Join(folder.Name(), "postmaster.pid")
	if text, _ := os.ReadFile(pidFile); bytes.Contains(text, []byte("\n/proc/self/fd/")) {
		_ = os.Remove(filepath.Join(folder.Name(), ".s.PGSQL.5432.lock"))
		return os.Remove(pidFile)
	}
	return nil
}

// supervise starts Postgres again whenever it dies, until Stop.
func (s *Server) supervise(running *process) {
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	s.stop = func() { cancel(); watcher.Wait() }
	watcher.Go(func() {
		for {
			select {
			case <-ctx.Done():
				running.shutDown()
				return
			case <-running.exited:
			}
			if pause(ctx, restartPause) != nil {
				return
			}
			s.options.Logger.Warn("the private Postgres has stopped; starting it again")
			if next, err := s.launch(ctx); err == nil {
				running = next
			} else if ctx.Err() == nil {
				s.options.Logger.Error("cannot start the private Postgres", "error", err)
			}
		}
	})
}

// serverLog passes Postgres's lines to the logger, and keeps the last few.
type serverLog struct {
	server  *Server
	partial []byte
	last    []string
}

func (l *serverLog) Write(text []byte) (int, error) {
	l.partial = append(l.partial, text...)
	for {
		line, rest, complete := bytes.Cut(l.partial, []byte("\n"))
		if !complete {
			return len(text), nil
		}
		l.partial = rest
		l.last = append(l.last[max(0, len(l.last)+1-rememberedLines):], string(line))
		// The service itself reports the errors that its statements meet.
		if bytes.HasPrefix(line, []byte("PANIC")) || bytes.HasPrefix(line, []byte("WARNING")) {
			l.server.options.Logger.Warn("postgres", "line", string(line))
		} else {
			l.server.options.Logger.Debug("postgres", "line", string(line))
		}
	}
}
