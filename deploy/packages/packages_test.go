//go:build packages

package packages_test

import (
	"bufio"
	"flag"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var deb = flag.String("deb", "", "a package to test, in place of one that the test builds")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, text)
	}
	return string(text)
}

// ordinary is whoever runs the test, unless that is root.
func ordinary() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody := must(user.Lookup("nobody"))
	return &syscall.Credential{Uid: uint32(must(strconv.Atoi(nobody.Uid))), Gid: uint32(must(strconv.Atoi(nobody.Gid)))}
}

func TestTheDebGivesTheREADMEsFirstDecision(t *testing.T) {
	// Another user cannot enter t.TempDir.
	root := must(os.MkdirTemp("", "deb"))
	t.Cleanup(func() { os.RemoveAll(root) })
	if *deb == "" {
		dist, build := t.TempDir(), exec.Command("../../scripts/dist", "linux/"+runtime.GOARCH)
		build.Env = append(os.Environ(), "VERSION=1.2.3", "QUICK=1", "DIST="+dist)
		output(t, build)
		*deb = dist + "/preemptd_1.2.3_linux_" + runtime.GOARCH + ".deb"
	}
	check := exec.Command("sha256sum", "--check", "checksums.txt")
	check.Dir = filepath.Dir(*deb)
	if checked := output(t, check); !strings.Contains(checked, ".deb: OK") || !strings.Contains(checked, ".rpm: OK") || !strings.Contains(checked, ".tar.gz: OK") {
		t.Errorf("the checksums cover only:\n%s", checked)
	}
	output(t, exec.Command("dpkg-deb", "--extract", *deb, root))
	output(t, exec.Command("chmod", "755", root))
	output(t, exec.Command("install", "-d", "-m", "777", root+"/home"))
	shell := func(line string) *exec.Cmd {
		command := exec.Command("bash", "-ec", line)
		command.Dir, command.SysProcAttr = root+"/usr/share/preemptd", &syscall.SysProcAttr{Credential: ordinary()}
		command.Env = []string{"HOME=" + root + "/home", "PATH=" + root + "/usr/bin:/usr/bin:/bin", "PREEMPTD_LISTEN=127.0.0.1:0"}
		return command
	}
	says := func(line, want string) {
		t.Helper()
		if got := output(t, shell(line)); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q in it", line, got, want)
		}
	}

	version := strings.Split(filepath.Base(*deb), "_")[1]
	for _, program := range []string{"preemptd", "preemptd-kube", "preemptd-slurm"} {
		says(program+" version", program+" v"+version)
		says(program+" --version", program+" v"+version)
		says(". ../bash-completion/completions/"+program+"; complete -p "+program, "-C '"+program+"'")
		says("COMP_LINE='"+program+" vers' "+program, "version\n")
	}
	says("COMP_LINE='preemptd cost --mo' preemptd", "--month\n")

	unit := must(os.ReadFile(root + "/usr/lib/systemd/system/preemptd.service"))
	service := shell("exec " + string(regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindSubmatch(unit)[1]))
	for _, setting := range regexp.MustCompile(`(?m)^Environment=(PREEMPTD_.*)`).FindAllSubmatch(unit, -1) {
		service.Env = append(service.Env, string(setting[1]))
	}
	log := bufio.NewScanner(must(service.StderrPipe()))
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = service.Process.Signal(syscall.SIGTERM) // Wait tells of one that has gone.
		for log.Scan() {
		}
		if err := service.Wait(); err != nil {
			t.Errorf("the service ended with %v", err)
		}
	}()
	var address string
	for address == "" {
		if !log.Scan() {
			t.Fatal("the service ended before it listened")
		}
		t.Log(log.Text())
		address = regexp.MustCompile(`127\.0\.0\.1:[1-9]\d*`).FindString(log.Text())
	}
	ask := regexp.MustCompile(`(?m)^curl .*/decide.*`).FindString(string(must(os.ReadFile(root + "/usr/share/preemptd/README.md"))))
	ask = regexp.MustCompile(`(localhost|127\.0\.0\.1):8080`).ReplaceAllString(ask, address)
	says(ask, "this service needs a token")
	output(t, shell(`preemptd token create --role admin >~/token; echo "oauth2-bearer = $(<~/token)" >~/.curlrc`))
	says(ask, `"type":"warn"`)
	says("PREEMPTD_TOKEN=$(<~/token) preemptd why sweep --url http://"+address, "of app sweep is warned")
}
