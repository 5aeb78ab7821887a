//go:build kube

package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// patience is how long anything is waited for. It is meant for a heavily loaded machine.
const patience = 3 * time.Minute

type process struct {
	command *exec.Cmd
	logPath string
	ended   chan struct{}
}

func startProcess(dir, program string, arguments ...string) (*process, error) {
	log, err := os.CreateTemp(dir, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{command: isolated(program, arguments...), logPath: log.Name(), ended: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = log, log
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("%w (scripts/test-kube installs what these tests need)", err)
	}
	go func() {
		_ = p.command.Wait()
		close(p.ended)
	}()
	return p, nil
}

// isolated runs a program that can learn of no other cluster or service from the
// environment, and that ends with the tests even if they are killed.
func isolated(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(program, arguments...)
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

func (p *process) end(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal)
	<-p.ended
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

func (p *process) tail() string {
	lines := strings.Split(p.log(), "\n")
	return p.command.Path + ":\n" + strings.Join(lines[max(0, len(lines)-25):], "\n")
}

func poll(condition func() bool) bool {
	for began := time.Now(); time.Since(began) < patience; time.Sleep(min(50*time.Millisecond+time.Since(began)/10, time.Second)) {
		if condition() {
			return true
		}
	}
	return false
}
