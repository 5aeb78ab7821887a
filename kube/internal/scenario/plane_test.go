//go:build kube

package scenario

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

const (
	manifests       = "../../../deploy/kube"
	bridgeNamespace = "preemptd-kube"
	featureGates    = "--feature-gates=DRAExtendedResource=true"
	chartNamespace  = "preemptd"
)

// A bridge looks after a whole cluster, so each test that is running has a control plane to itself. -parallel sets how many there are.
var planes struct {
	sync.Mutex
	all, idle []*controlPlane
	// starting has them start one at a time, since several at once would starve each other.
	starting sync.Mutex
}

// scratch holds every plane's files and bridgeProgram.
var scratch, bridgeProgram string

type controlPlane struct {
	dir, url, caFile, kubeconfig string
	admin                        kubernetes.Interface
	// bridgeToken is that of the service account in the manifests.
	bridgeToken string
	processes   []*process
}

func TestMain(m *testing.M) {
	code := 1
	if err := buildBridge(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	for _, plane := range planes.all {
		plane.stop()
	}
	os.RemoveAll(scratch)
	os.Exit(code)
}

func buildBridge() (err error) {
	if scratch, err = os.MkdirTemp("", "preemptd-kube-"); err != nil {
		return err
	}
	bridgeProgram = filepath.Join(scratch, "preemptd-kube")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", bridgeProgram, "github.com/preemptd/preemptd/kube/cmd/preemptd-kube")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the bridge: %w\n%s", err, output)
	}
	return nil
}

func takePlane(t *testing.T) *controlPlane {
	planes.Lock()
	plane, fresh := &controlPlane{}, len(planes.idle) == 0
	if fresh {
		planes.all = append(planes.all, plane)
	} else {
		plane, planes.idle = planes.idle[0], planes.idle[1:]
	}
	planes.Unlock()
	t.Cleanup(func() {
		// A test that failed may have left anything behind.
		if t.Failed() {
			plane.stop()
			return
		}
		planes.Lock()
		defer planes.Unlock()
		planes.idle = append(planes.idle, plane)
	})
	if !fresh {
		return plane
	}
	planes.starting.Lock()
	defer planes.starting.Unlock()
	err := plane.start()
	if err == nil {
		err = plane.install()
	}
	if err != nil {
		for _, p := range plane.processes {
			t.Log(p.tail())
		}
		t.Fatal(err)
	}
	return plane
}

// bareWorld has a control plane of its own, with nothing installed and no kubelet running.
func bareWorld(t testing.TB, start func(*controlPlane) error) *world {
	plane := &controlPlane{}
	t.Cleanup(plane.stop)
	w := &world{TB: t, plane: plane, kubelet: newKubelet(plane)}
	planes.starting.Lock()
	defer planes.starting.Unlock()
	w.must(start(plane))
	return w
}

func (c *controlPlane) stop() {
	for _, p := range slices.Backward(c.processes) {
		p.end(syscall.SIGKILL)
	}
}

func (c *controlPlane) start() error {
	if err := c.startAPIServer(); err != nil {
		return err
	}
	return errors.Join(
		c.runComponent("kube-scheduler"),
		c.runComponent("kube-controller-manager", "--use-service-account-credentials", "--kube-api-qps=200", "--controllers=disruption-controller,replicaset-controller,"+
			"deployment-controller,daemonset-controller,job-controller,resourceclaim-controller,resourcequota-controller,clusterrole-aggregation-controller"),
	)
}

func (c *controlPlane) runComponent(program string, arguments ...string) error {
	return c.run(program, append(arguments, "--kubeconfig", c.kubeconfig, "--leader-elect=false", "--secure-port=0", featureGates)...)
}

func (c *controlPlane) restartScheduler() error {
	for _, p := range c.processes {
		if p.command.Args[0] == "kube-scheduler" {
			p.end(syscall.SIGKILL)
		}
	}
	return c.runComponent("kube-scheduler")
}

func (c *controlPlane) install() (err error) {
	if _, err := c.kubectl("apply", "--warnings-as-errors", "--kustomize", manifests); err != nil {
		return err
	}
	// The bridge runs as a process here, so its Deployment has done its part by being accepted.
	if _, err := c.kubectl("--namespace", bridgeNamespace, "scale", "deployment/preemptd-kube", "--replicas=0"); err != nil {
		return err
	}
	c.bridgeToken, err = c.kubectl("--namespace", bridgeNamespace, "create", "token", "preemptd-kube")
	return err
}

func (c *controlPlane) startAPIServer() (err error) {
	if c.dir, err = os.MkdirTemp(scratch, "plane"); err != nil {
		return err
	}
	etcd, peer, address, token := "http://"+servicetest.FreeAddress(), "http://"+servicetest.FreeAddress(), servicetest.FreeAddress(), rand.Text()
	_, port, _ := net.SplitHostPort(address)
	c.url, c.caFile, c.kubeconfig = "https://"+address, c.path("apiserver.crt"), c.path("admin.kubeconfig")
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err := errors.Join(err,
		os.WriteFile(c.path("accounts.key"), key, 0o600),
		os.WriteFile(c.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		writeKubeconfig(c.kubeconfig, &clientcmdapi.Cluster{Server: c.url, CertificateAuthority: c.caFile}, token),
		c.run("etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync",
			"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer),
		// Less collecting of garbage spares a good part of its CPU.
		c.run("env", "GOGC=300", "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", c.dir,
			"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type=none",
			// A webhook behind a Service is then on loopback too.
			"--service-cluster-ip-range=127.0.0.0/24", "--token-auth-file", c.path("tokens.csv"), "--authorization-mode=RBAC",
			"--service-account-issuer", c.url, "--service-account-key-file", c.path("accounts.key"),
			"--service-account-signing-key-file", c.path("accounts.key"),
			featureGates,
			// These two wait for controllers and kubelets that are not here.
			"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"),
	); err != nil {
		return err
	}
	if !poll(func() bool { err = c.connect(); return err == nil }) {
		return fmt.Errorf("the API server did not become ready: %w", err)
	}
	return nil
}

func (c *controlPlane) connect() error {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	if err != nil {
		return err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	if c.admin, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	return c.admin.CoreV1().RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error()
}

func (c *controlPlane) path(name string) string { return filepath.Join(c.dir, name) }

func (c *controlPlane) run(program string, arguments ...string) error {
	p, err := startProcess(c.dir, program, arguments...)
	if err == nil {
		c.processes = append(c.processes, p)
	}
	return err
}

func (c *controlPlane) kubectl(arguments ...string) (string, error) {
	output, err := isolated("kubectl", append([]string{"--kubeconfig", c.kubeconfig, "--cache-dir", c.path("kubectl")}, arguments...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w\n%s", strings.Join(arguments, " "), err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

func (c *controlPlane) helm(arguments ...string) *exec.Cmd {
	command := isolated("helm", append(arguments, "--kubeconfig", c.kubeconfig)...)
	command.Env = append(command.Env, "HOME="+c.path("helm"))
	return command
}

func writeKubeconfig(path string, cluster *clientcmdapi.Cluster, token string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
}
