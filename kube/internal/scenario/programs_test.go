//go:build kube

package scenario

import (
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

const clusterName = "scenario"

// launch starts a program for the length of the test, and shows its log if the test fails.
func (w *world) launch(program string, arguments ...string) *process {
	p, err := startProcess(w.TempDir(), program, arguments...)
	w.must(err)
	w.Cleanup(func() {
		p.end(syscall.SIGKILL)
		if w.Failed() {
			w.Log(p.tail())
		}
	})
	return p
}

type service struct {
	*process
	address, database, token string
}

func (w *world) startService() *service {
	s := &service{address: servicetest.FreeAddress(), database: servicetest.Database(w)}
	token, err := isolated(servicetest.Binary(w), "token", "create", "--role=scheduler", "--cluster", clusterName, "--database-url", s.database).Output()
	w.must(err)
	s.token = strings.TrimSpace(string(token))
	s.start(w)
	return s
}

func (s *service) start(w *world) {
	s.process = w.launch(servicetest.Binary(w), "serve", "--listen", s.address, "--database-url", s.database)
	w.await("the service", func() bool { return get("http://"+s.address+"/readyz") != "" })
}

// get returns the body of a 200, and otherwise nothing.
func get(url string) string {
	reply, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

type bridge struct {
	*process
	w       *world
	address string
}

// bridgeKubeconfig has the rights of the manifests' service account, and no more.
func (w *world) bridgeKubeconfig(cluster *clientcmdapi.Cluster) string {
	path := filepath.Join(w.TempDir(), "kubeconfig")
	w.must(writeKubeconfig(path, cluster, w.plane.bridgeToken))
	return path
}

func (w *world) direct() *clientcmdapi.Cluster {
	return &clientcmdapi.Cluster{Server: w.plane.url, CertificateAuthority: w.plane.caFile}
}

func (w *world) startBridge(cluster *clientcmdapi.Cluster, arguments ...string) *bridge {
	b := &bridge{w: w, address: servicetest.FreeAddress()}
	b.process = w.launch(bridgeProgram, append([]string{
		"--kubeconfig", w.bridgeKubeconfig(cluster), "--listen", b.address,
		"--url", "http://" + w.service.address, "--token", w.service.token, "--cluster", clusterName, "--interval=250ms",
	}, arguments...)...)
	return b
}

// enforce starts a bridge and waits for its first decision.
func (w *world) enforce(arguments ...string) *bridge {
	w.Helper()
	b := w.startBridge(w.direct(), append(arguments, "--enforce")...)
	b.awaitRounds("decided", 1)
	return b
}

// metric is 0 while the bridge does not answer.
func (b *bridge) metric(series string) float64 {
	for line := range strings.Lines(get("http://" + b.address + "/metrics")) {
		if text, ok := strings.CutPrefix(line, "preemptd_kube_"+series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			b.w.must(err)
			return value
		}
	}
	return 0
}

// awaitRounds waits for that many more rounds with a result.
func (b *bridge) awaitRounds(result string, more float64) {
	b.w.Helper()
	series := `rounds_total{result="` + result + `"}`
	wanted := b.metric(series) + more
	b.w.await("rounds that end as "+result, func() bool { return b.metric(series) >= wanted })
}

// outlast lets the bridge decide a few times after a moment has passed.
func (b *bridge) outlast(moment time.Time) {
	b.w.Helper()
	b.w.await("the moment to pass", func() bool { return time.Now().After(moment) })
	b.awaitRounds("decided", 4)
}
