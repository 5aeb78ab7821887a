package serve_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// process is a real `preemptd serve`.
type process struct {
	st.Service
	command *exec.Cmd
	logFile string
}

var listeningLine = regexp.MustCompile(`msg=listening url=(\S+)`)

func startProcess(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{command: command, logFile: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	command.Args = append(command.Args, "--listen", "127.0.0.1:0")
	command.Stderr, command.Dir = log, "/"
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.end(syscall.SIGTERM) })
	st.Await(t, "the service listens", func() bool {
		if strings.Contains(p.log(), "preemptd: ") {
			t.Fatal(p.log())
		}
		return listeningLine.MatchString(p.log())
	})
	p.URL = listeningLine.FindStringSubmatch(p.log())[1]
	return p
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

func (p *process) end(signal os.Signal) error {
	_ = p.command.Process.Signal(signal)
	return p.command.Wait()
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return strings.TrimSpace(string(text))
}

func TestAPrivatePostgresThroughKillsAndTokens(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	preemptd := func(arguments ...string) *exec.Cmd {
		command := exec.Command(st.Binary(t), arguments...)
		command.Env = []string{"PREEMPTD_DATA_DIR=" + dir, "PREEMPTD_LOG_LEVEL=debug"}
		return command
	}
	first := startProcess(t, preemptd("serve"))
	first.Decide(t, st.Contended("c", 0))
	secret := output(t, preemptd("token", "create", "--role", "scheduler", "--cluster", "c", "--name", "yarn\x1b[2J", "--ttl", "90d"))
	first.Call(t, "POST", "/decide?token="+secret, st.Contended("c", 1), "Authorization", "Basic "+secret).Expect(t, 401)
	first.Decide(t, st.Contended("c", 1), "Authorization", "Bearer "+secret)
	_ = first.end(syscall.SIGKILL)

	second := startProcess(t, preemptd("serve"))
	if events := second.Decide(t, st.Contended("c", 15), "Authorization", "Bearer "+secret).Events; len(events) != 1 || events[0].Type != wire.Kill {
		t.Errorf("after kill -9 the events are %+v", events)
	}
	if err := second.end(syscall.SIGTERM); err != nil {
		t.Errorf("SIGTERM gives %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "postgres", "postmaster.pid")); err == nil {
		t.Error("Postgres was left running")
	}

	output(t, preemptd("token", "revoke", "1"))
	list := output(t, preemptd("token", "list"))
	if !regexp.MustCompile(`\n1 +yarn\S+ +scheduler +c .* revoked$`).MatchString(list) || strings.Contains(list, "\x1b") {
		t.Errorf("the list is\n%s", list)
	}
	if strings.Contains(first.log()+second.log()+list, secret) {
		t.Error("the secret was printed")
	}
}

// Whoever runs the tests, this one runs the service as an ordinary user.
func TestAnOrdinaryUserGetsADataFolderAtHome(t *testing.T) {
	t.Parallel()
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	output(t, exec.Command("cp", st.Binary(t), home))
	command := exec.Command(filepath.Join(home, "preemptd"), "serve")
	command.Env = []string{"HOME=" + home}
	if os.Geteuid() == 0 {
		const nobody = 65534
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		output(t, exec.Command("chown", "-R", "65534:65534", home))
	}
	startProcess(t, command).Decide(t, st.Contended("c", 0))
	if _, err := os.Stat(filepath.Join(home, ".local/share/preemptd/postgres/PG_VERSION")); err != nil {
		t.Error(err)
	}
}

func TestBadFlagsAreExplained(t *testing.T) {
	t.Parallel()
	for arguments, says := range map[string]string{
		"serve --database-url postgres://u:hunter2%zz@localhost/d": "URL is not valid",
		"serve --database-url x --data-dir y":                      "not both",
		"serve --tls-cert x":                                       "both --tls-cert and --tls-key",
		"serve --max-body lots":                                    "not a size",
		"serve --max-body 2gib --max-in-flight 2047MB":             "at least --max-body",
		"serve --keep-inputs 1w":                                   "not a length of time",
		"token create --role scheduler":                            "needs --cluster",
		"token create --role app --cluster c":                      "--app",
		"token create --role viewer --app a":                       "only for --role app",
		"token create --role admin --cluster=":                     "--cluster is empty",
	} {
		command := exec.Command(st.Binary(t), strings.Fields(arguments)...)
		command.Env = []string{"PREEMPTD_LISTEN=127.0.0.1:0"}
		text, err := command.CombinedOutput()
		if err == nil || !bytes.Contains(text, []byte(says)) || bytes.Contains(text, []byte("hunter2")) {
			t.Errorf("%s: %v, %s", arguments, err, text)
		}
	}
}
