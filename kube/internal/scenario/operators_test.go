//go:build kube

package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (w *world) goTool(arguments ...string) string {
	tool := exec.Command("go", append([]string{"-C", "testdata/controllers"}, arguments...)...)
	tool.Stderr = os.Stderr
	output, err := tool.Output()
	w.must(err)
	return strings.TrimSpace(string(output))
}

// controller builds another project's controller, and returns the program.
func (w *world) controller(name string) string { return w.goTool("tool", "-n", name) }

// define installs resource definitions from a module's source.
func (w *world) define(module string, paths ...string) {
	w.goTool("mod", "download", module)
	folder := w.goTool("list", "-m", "-f", "{{.Dir}}", module)
	var files []string
	for _, path := range paths {
		files = append(files, "--filename", filepath.Join(folder, path))
	}
	w.kubectl(append([]string{"create"}, files...)...)
	w.Cleanup(func() { w.kubectl(append([]string{"delete"}, files...)...) })
	// kubectl gives up at once on a definition that has no conditions yet.
	w.await("the definitions to be served", func() bool {
		_, err := w.plane.kubectl(append([]string{"wait", "--for=condition=Established"}, files...)...)
		return err == nil
	})
}

// addCores is for the containers that controllers add, which ask for some.
func (w *world) addCores(node string) {
	w.kubectl("patch", "node", node, "--subresource=status", "--patch", `{"status": {"allocatable": {"cpu": "8", "memory": "8Gi"}}}`)
}

// workSpec is the spec of a pod of one widget, for a container's name.
const workSpec = `{containers: [{name: %s, image: work, resources: {limits: {example.com/widget: 1}}}]}`

func trainingJob(kind, name, field, container, exitCode string, roles ...string) string {
	var specs []string
	for _, role := range roles {
		specs = append(specs, fmt.Sprintf(`%s, template: {metadata: {labels: {app: train}, annotations: {%s: %q}}, spec: `+workSpec+`}}`, role, exitsWith, exitCode, container))
	}
	return fmt.Sprintf("---\n{apiVersion: kubeflow.org/v1, kind: %s, metadata: {name: %s, namespace: team-batch}, spec: {%s: {%s}}}\n", kind, name, field, strings.Join(specs, ", "))
}

func TestKubeflowJobsFinishOnceAfterThreePreemptions(t *testing.T) {
	const kinds, master, worker, workers = "tfjobs,pytorchjobs,xgboostjobs,jaxjobs", "Master: {replicas: 1", "Worker: {replicas: 1", "Worker: {replicas: 2"
	w := newWorld(t)
	w.configure(8, 0, "grace: 1s")
	w.addNode("n1", 8)
	w.addCores("n1")
	var definitions []string
	for kind := range strings.SplitSeq(kinds, ",") {
		definitions = append(definitions, "manifests/base/crds/kubeflow.org_"+kind+".yaml")
	}
	w.define("github.com/kubeflow/training-operator", definitions...)
	operate := func() *process {
		return w.launch(w.controller("kubeflow"), "--kubeconfig", w.plane.kubeconfig, "TFJob", "PyTorchJob", "XGBoostJob", "JAXJob")
	}
	operator := operate()
	b := w.admitting(bothTeams)
	w.must(w.try(
		trainingJob("TFJob", "tf", "runPolicy: {activeDeadlineSeconds: 3600}, tfReplicaSpecs", "tensorflow", "143", workers)+
			trainingJob("PyTorchJob", "torch", "runPolicy: {schedulingPolicy: {minAvailable: 1}}, pytorchReplicaSpecs", "pytorch", "0", master, worker)+
			trainingJob("XGBoostJob", "boost", "xgbReplicaSpecs", "xgboost", "143", master, worker)+
			trainingJob("JAXJob", "jax", "jaxReplicaSpecs", "jax", "0", workers), "create"))
	outcomes := func() string {
		return w.kubectl("get", kinds, "--namespace", batch, `--output=jsonpath={.items[*].status.conditions[?(@.type=="Failed")].type}{.items[*].status.conditions[?(@.type=="Succeeded")].type}`)
	}
	w.preempt(2, 8, 1, 8)

	// The third time the operator is down, so it cannot hold the room, and then the bridge goes for good.
	operator.end(syscall.SIGKILL)
	w.submit(ads, "last", 1, 8)
	w.awaitCount("last", "running", life.running, 1)
	b.end(syscall.SIGTERM)
	w.remove(ads, "last")
	operate()
	w.await("the janitor to resume the jobs", func() bool {
		return isolated(bridgeProgram, "release", "--kubeconfig", w.bridgeKubeconfig(w.direct())).Run() == nil
	})
	w.awaitCount("", "working", life.working, 8)
	w.wantCount("train", "ever warned", everWarned, 3*8)
	if got := outcomes(); got != "" {
		t.Fatalf("jobs have ended as %q", got)
	}
	w.succeed("train")
	w.await("the jobs to succeed", func() bool { return outcomes() == "Succeeded Succeeded Succeeded Succeeded" })
}

const rayJob = `---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: %s, namespace: team-batch}
spec:
  entrypoint: python train.py
  %s
  rayClusterSpec:
    rayVersion: 2.52.0
    headGroupSpec:
      template: &pod {metadata: {labels: {app: train}, annotations: {example.com/exits-with: "143"}}, spec: ` + workSpec + `}
    workerGroupSpecs: [{groupName: workers, replicas: 1, template: *pod}]
`

func TestRayJobsFinishOnceAfterThreePreemptions(t *testing.T) {
	w := newWorld(t)
	w.configure(4, 0, "grace: 1s")
	w.addNode("n1", 4)
	w.addCores("n1")
	const bases = "config/crd/bases/ray.io_"
	w.define("github.com/ray-project/kuberay/ray-operator", bases+"rayjobs.yaml", bases+"rayclusters.yaml", bases+"rayservices.yaml", bases+"raycronjobs.yaml")
	// A job's finalizer needs the operator, which will have stopped.
	t.Cleanup(func() {
		for name := range strings.FieldsSeq(w.kubectl("get", "rayjobs", "--namespace", batch, "--output=name")) {
			w.kubectl("patch", name, "--namespace", batch, "--type=merge", "--patch", `{"metadata": {"finalizers": null}}`)
		}
	})
	w.launch("kube-controller-manager", "--kubeconfig", w.plane.kubeconfig, "--leader-elect=false", "--secure-port=0", "--controllers=garbage-collector-controller")

	// No container runs, so the test answers for Ray's dashboards, which the operator reaches through it as a proxy.
	var status atomic.Value
	status.Store("RUNNING")
	dashboards := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprintf(reply, `{"status": %q}`, status.Load()) }))
	t.Cleanup(dashboards.Close)
	w.launch("env", "HTTP_PROXY="+dashboards.URL, w.controller("ray-operator"), "--kubeconfig", w.plane.kubeconfig,
		"--enable-leader-election=false", "--metrics-addr=0", "--health-probe-bind-address=0")
	w.admitting(bothTeams)
	w.must(w.try(fmt.Sprintf(rayJob, "plain", "", "ray")+fmt.Sprintf(rayJob, "sidecar", "submissionMode: SidecarMode\n  shutdownAfterJobFinishes: true", "ray"), "create"))
	awaitBoth := func(want string) {
		t.Helper()
		w.await("both RayJobs to be "+want, func() bool {
			return w.kubectl("get", "rayjobs", "--namespace", batch,
				"--output=jsonpath={range .items[*]}{.status.jobDeploymentStatus}/{.status.succeeded}/{.status.failed} {end}") == want+" "+want
		})
	}
	for range 3 {
		awaitBoth("Running/0/0")
		w.preempt(1, 4, 1, 4)
	}
	awaitBoth("Running/0/0")
	if kept := w.kubectl("get", "rayjob/plain", "--namespace", batch, "--output=jsonpath={.spec.shutdownAfterJobFinishes}"); kept == "true" {
		t.Error("the RayJob will no longer keep its cluster")
	}

	status.Store("SUCCEEDED")
	w.exit(0, w.awaitCount("", "a running submitter", func(l life) bool { return l.running() && !l.working() }, 1)...)
	for _, l := range w.pods("train", func(l life) bool { return l.running() && len(l.Spec.Containers) > 1 }) {
		// Only the sidecar that submitted the job ends.
		pod := ended(l.Pod, 0)
		pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, pod.Status.ContainerStatuses[1:]
		_, err := w.plane.admin.CoreV1().Pods(batch).UpdateStatus(w.Context(), pod, metav1.UpdateOptions{})
		w.must(err)
	}
	awaitBoth("Complete/1/0")
	w.wantCount("train", "ever warned", everWarned, 3*4)
}
