//go:build slurm

package scenario

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// databasePort is that of the one MariaDB, in which each cluster's slurmdbd has a database.
var (
	databasePort     int
	databasePassword = rand.Text()
)

// startDatabase returns what stops it.
func startDatabase() (stop func(), err error) {
	dir := must(os.MkdirTemp("", "preemptd-mariadb-"))
	giveTo(slurmUser, dir)
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--innodb-log-file-size=16M", "--innodb-flush-method=nosync"}
	asSlurm := func(name string, arguments ...string) *exec.Cmd {
		cmd := exec.Command(name, append(common, arguments...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: credential(slurmUser), Pdeathsig: syscall.SIGKILL}
		return cmd
	}
	// The server dies with the thread that starts it.
	runtime.LockOSThread()
	if out, err := asSlurm("mariadb-install-db", "--skip-test-db").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	databasePort = servicetest.FreePort()
	socket := "--socket=" + filepath.Join(dir, "socket")
	server := asSlurm("mariadbd", socket, "--bind-address=127.0.0.1", fmt.Sprint("--port=", databasePort), "--innodb-flush-log-at-trx-commit=0",
		"--innodb-file-per-table=0", "--debug-no-sync", "--max-connections=1000")
	if err := server.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		os.RemoveAll(dir)
	}
	grant := fmt.Sprintf("GRANT ALL ON *.* TO accounting@localhost IDENTIFIED BY '%s'", databasePassword)
	for giveUp := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		out, err := exec.Command("mariadb", "--no-defaults", socket, "--execute="+grant).CombinedOutput()
		if err == nil {
			return stop, nil
		} else if time.Now().After(giveUp) {
			stop()
			return nil, fmt.Errorf("%w\n%s", err, out)
		}
	}
}

// accountingSettings is for slurm.conf, and enforces all that a real site does.
func accountingSettings(port int) string {
	return fmt.Sprintf(`AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=%d
AccountingStoragePass=DIR/munge.socket
AccountingStorageTRES=gres/gpu,gres/gpu:a100
AccountingStorageEnforce=associations,limits,qos,safe
`, port)
}

// startAccounting gives the owner and the colleague the account ads, and the borrower batch and other.
func (c *cluster) startAccounting(port int) {
	giveTo(slurmUser, c.write("slurmdbd.conf", strings.ReplaceAll(fmt.Sprintf(`DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=%d
CommunicationParameters=NoInAddrAny
SlurmUser=%s
AuthInfo=socket=DIR/munge.socket
PidFile=DIR/state/slurmdbd.pid
LogFile=DIR/state/slurmdbd.file
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=%d
StorageUser=accounting
StoragePass=%s
StorageLoc=cluster_%[1]d
`, port, slurmUser, databasePort, databasePassword), "DIR", c.dir), 0o600))
	c.startAs(slurmUser, "slurmdbd", "slurmdbd", "-D")
	c.await("slurmdbd", func() bool {
		return c.command("root", "sacctmgr", "--immediate", "add", "cluster", "test").Run() == nil
	})
	c.manage("add account ads,batch,other")
	c.manage("add user " + owner + "," + colleague + " account=ads")
	c.manage("add user " + borrower + " account=batch,other")
}

// awaitLimit waits for the controller to hear of a change in the accounting.
func (c *cluster) awaitLimit(text string) {
	c.Helper()
	c.await("the controller to show "+text, func() bool { return strings.Contains(c.run("scontrol", "--oneliner", "show", "assoc_mgr"), text) })
}

// manage runs one line of sacctmgr.
func (c *cluster) manage(line string) {
	c.Helper()
	c.run("sacctmgr", append([]string{"--immediate"}, strings.Fields(line)...)...)
}
