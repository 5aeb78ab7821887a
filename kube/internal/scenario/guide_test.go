//go:build kube

package scenario

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// TestGuide types the commands of docs/kubernetes.md into a shell, but for those that build the images.
// One replica of each program runs, as a process.
func TestGuide(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/kubernetes.md")
	steps := regexp.MustCompile("(?s)\n   ```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(steps) != 5 {
		t.Fatalf("the guide has %d steps: %v", len(steps), err)
	}
	w := bareWorld(t, (*controlPlane).start)
	go w.kubelet.run(t.Context())
	w.addNode("worker-1", 0)
	w.addCores("worker-1")
	var logs sync.Map
	w.serveLogs("worker-1", &logs)
	database := servicetest.Database(t)
	step := func(number int) (wait func() string) {
		return w.startShell("REGISTRY=registry.example.com/team\n" +
			strings.Replace(steps[number-1][1], "postgres://user:password@host/preemptd", "'"+database+"'", 1))
	}
	address := servicetest.FreeAddress()
	runBridge := func(enforce string) *bridge {
		pod := w.awaitCount("", "a bridge", func(l life) bool {
			return runningAs("preemptd-kube")(l) && strings.Contains(fmt.Sprint(l.Spec.Containers[0].Env), "PREEMPTD_ENFORCE "+enforce)
		}, 2)[0]
		b := &bridge{w: w, address: servicetest.FreeAddress()}
		b.process = w.runContainer(pod, bridgeProgram, append(w.webhookFlags(bridgeNamespace), "--listen", b.address, "--url", "http://"+address)...)
		logs.Store(pod.Name, b.process)
		return b
	}

	step(2)()
	w.runContainer(w.awaitCount("", "the service", runningAs("preemptd"), 2)[0], servicetest.Binary(t), "--listen", address)
	observer := runBridge("false")
	step(3)()
	w.wantCount("sweep", "running", life.running, 4)

	step(4)()
	w.await("two victims to be observed", func() bool { return observer.metric("observed_victims") == 2 })
	observer.awaitRounds("decided", 2)
	w.wantCount("", "ever warned", everWarned, 0)
	if held, events := w.heldNodes(), w.events(batch, "PreemptionWarning"); len(held)+len(events) > 0 {
		t.Fatalf("the observer held %q and said %q", held, events)
	}

	last := step(5)
	observer.end(syscall.SIGTERM)
	runBridge("true")
	if shown := last(); strings.Count(shown, "PreemptionWarning") != 2 || !strings.Contains(shown, "example.com/widget=2") {
		t.Error("the last step did not show two warnings and the queues")
	}
	w.awaitCount("rank", "running", life.running, 2)
	w.wantEvictedInTime(2)
	w.awaitNothingLeft()
	w.awaitCount("sweep", "gated", life.gated, 2)
	w.awaitQueue("batch example.com/widget=2 example.com/widget=2 2 2 no_room True")
}

// startShell runs commands at the top of the clone, as the cluster's administrator. wait returns what they printed.
func (w *world) startShell(commands string) (wait func() string) {
	var output bytes.Buffer
	shell := isolated("sh", "-ec", commands)
	shell.Env = []string{
		"PATH=" + filepath.Dir(servicetest.Binary(w)) + ":" + os.Getenv("PATH"), "HOME=" + w.plane.path("home"), "KUBECONFIG=" + w.plane.kubeconfig,
	}
	shell.Dir, shell.Stdout, shell.Stderr, shell.WaitDelay = "../../..", &output, &output, time.Second
	w.must(shell.Start())
	giveUp := time.AfterFunc(patience, func() { _ = shell.Process.Kill() })
	return func() string {
		w.Helper()
		defer giveUp.Stop()
		err := shell.Wait()
		w.Logf("%s\n%s", commands, &output)
		w.must(err)
		return output.String()
	}
}

// serveLogs answers "kubectl logs" for a node. logs leads from a pod's name to its process.
func (w *world) serveLogs(node string, logs *sync.Map) {
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", func(reply http.ResponseWriter, r *http.Request) {
		if p, runs := logs.Load(r.PathValue("pod")); runs {
			_, _ = io.WriteString(reply, p.(*process).log())
		}
	})
	server := httptest.NewTLSServer(routes)
	w.Cleanup(server.Close)
	w.kubectl("patch", "node", node, "--subresource=status", "--patch", fmt.Sprintf(
		`{"status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`,
		server.Listener.Addr().(*net.TCPAddr).Port))
}
