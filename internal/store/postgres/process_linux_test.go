package postgres

import (
	"os/exec"
	"syscall"
	"testing"
)

// Linux signals a child when the thread that started it ends, and any thread may have started one.
func TestSpawnLeavesOtherChildrenAlone(t *testing.T) {
	var others []*exec.Cmd
	for range 20 {
		other := exec.Command("sleep", "600")
		other.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		others = append(others, other)
		p, err := spawn(exec.Command("true"))
		if err != nil {
			t.Fatal(err)
		}
		<-p.exited
	}
	for i, other := range others {
		_ = other.Process.Signal(syscall.SIGTERM)
		_ = other.Wait()
		if other.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
			t.Errorf("child %d had already ended: %v", i, other.ProcessState)
		}
	}
}
