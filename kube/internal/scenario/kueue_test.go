//go:build kube

package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/internal/testing/live"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

const (
	kueueModule    = "sigs.k8s.io/kueue"
	kueueVersion   = "v0.17.0"
	kueueNamespace = "kueue-system"

	// Kueue's own settings, but for the addresses and the limit on calls, which would be a sixtieth of what it is meant to be.
	kueueSettings = `
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
health: {healthProbeBindAddress: %q}
metrics: {bindAddress: "0"}
webhook: {host: %s, port: %s, certDir: %q}
leaderElection: {leaderElect: false}
clientConnection: {qps: -1}
controller: {groupKindConcurrency: {Job.batch: 5, Pod: 5, Workload.kueue.x-k8s.io: 5}}
integrations: {frameworks: [batch/job]}
`
	// With no topology Kueue counts only quota, and admits jobs that no node has room for.
	kueueFlavor = `
{apiVersion: kueue.x-k8s.io/v1beta2, kind: Topology, metadata: {name: hosts}, spec: {levels: [{nodeLabel: kubernetes.io/hostname}]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpus}, spec: {topologyName: hosts, nodeLabels: {kubernetes.io/os: linux}}}
`
	kueueTeam = `---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: %[1]s}
spec:
  cohortName: all
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups: [{coveredResources: [%[2]s], flavors: [{name: gpus, resources: [{name: %[2]s, nominalQuota: %[3]d}]}]}]
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team, namespace: %[1]s}, spec: {clusterQueue: %[1]s}}
`
)

type kueueRelease struct{ program, manifests string }

// getKueue installs the release as it is published. The first time takes minutes.
func getKueue(t testing.TB) kueueRelease {
	w := &world{TB: t}
	cache, err := os.UserCacheDir()
	w.must(err)
	folder := filepath.Join(cache, "preemptd", "kueue-"+kueueVersion)
	run := func(program string, arguments ...string) []byte {
		command := exec.Command(program, arguments...)
		command.Dir, command.Env, command.Stderr = t.TempDir(), append(os.Environ(), "GOBIN="+folder), os.Stderr
		output, err := command.Output()
		w.must(err)
		return output
	}
	run("go", "install", kueueModule+"/cmd/kueue@"+kueueVersion)
	var module struct{ Dir string }
	w.must(json.Unmarshal(run("go", "mod", "download", "-json", kueueModule+"@"+kueueVersion), &module))

	// The manager runs as a process, and serves only its webhooks.
	unwanted := regexp.MustCompile(`(?m)^kind: (Deployment|APIService)$|^  name: kueue-(visibility-server|controller-manager-metrics-service)$`)
	var kept []string
	for document := range strings.SplitSeq(string(run("kubectl", "kustomize", filepath.Join(module.Dir, "config", "default"))), "\n---\n") {
		if !unwanted.MatchString(document) {
			kept = append(kept, document)
		}
	}
	// The API server would have every write converted for the old version of the API, which nothing here reads.
	manifests := strings.ReplaceAll(strings.Join(kept, "\n---\n"), "served: true\n    storage: false", "served: false\n    storage: false")
	return kueueRelease{filepath.Join(folder, "kueue"), manifests}
}

func (s *stage) installKueue(release kueueRelease) {
	port, health, certificates := freePort(), servicetest.FreeAddress(), s.TempDir()
	manifests := regexp.MustCompile(`(?m)^( +)path: /(mutate|validate|convert).*$`).ReplaceAllString(release.manifests, "$0\n${1}port: "+port)
	s.must(s.try(strings.ReplaceAll(manifests, "- port: 443\n", "- port: "+port+"\n"), "create"))
	host := s.kubectl("get", "service", "kueue-webhook-service", "--namespace", kueueNamespace, "--output=jsonpath={.spec.clusterIP}")
	s.launch(release.program, "--kubeconfig", s.plane.kubeconfig, "--feature-gates=VisibilityOnDemand=false",
		"--config", s.file(fmt.Sprintf(kueueSettings, health, host, port, certificates)))
	// No kubelet mounts the Secret.
	s.await("Kueue's certificate", func() bool {
		secret, err := s.plane.admin.CoreV1().Secrets(kueueNamespace).Get(s.Context(), "kueue-webhook-server-cert", metav1.GetOptions{})
		s.must(err)
		for name, content := range secret.Data {
			s.must(os.WriteFile(filepath.Join(certificates, name), content, 0o600))
		}
		return len(secret.Data) > 0
	})
	s.await("Kueue", func() bool { return get("http://"+health+"/readyz") != "" })

	queues := kueueFlavor
	for _, team := range live.Teams() {
		queues += fmt.Sprintf(kueueTeam, team.Name, gpu, team.GPUs)
	}
	s.await("Kueue to take its queues", func() bool { return s.try(queues, "apply") == nil })
	s.kubectl("wait", "--for=condition=Active", "clusterqueues,localqueues", "--all", "--all-namespaces", "--timeout="+patience.String())
	s.labels, s.hurry = map[string]string{"kueue.x-k8s.io/queue-name": "team"}, s.hurryWorkload
}

// hurryWorkload spares a pod the second, and so the minute of the workload, that Kueue
// waits before it takes its gate off. A change to the pod's Workload is acted on at once.
func (s *stage) hurryWorkload(pod *corev1.Pod) error {
	return s.plane.admin.CoreV1().RESTClient().Patch(types.MergePatchType).
		AbsPath("/apis/kueue.x-k8s.io/v1beta2/namespaces", pod.Namespace, "workloads", pod.Annotations["kueue.x-k8s.io/workload"]).
		Body(fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/hurried": "%d"}}}`, time.Now().UnixNano())).Do(s.Context()).Error()
}
