//go:build kube

package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

func runningAs(name string) func(life) bool {
	return func(l life) bool { return l.running() && l.Labels["app.kubernetes.io/name"] == name }
}

// runPod waits for one of the chart's pods to be bound, and runs it.
func (w *world) runPod(name, program string, flags ...string) *process {
	w.Helper()
	return w.runContainer(w.awaitCount("", "running as "+name, runningAs(name), 1)[0], program, flags...)
}

// runContainer runs a pod's arguments and variables as a process. Flags that come later replace the addresses that only a cluster has.
func (w *world) runContainer(pod life, program string, flags ...string) *process {
	w.Helper()
	container := pod.Spec.Containers[0]
	var command []string
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			secret, err := w.plane.admin.CoreV1().Secrets(pod.Namespace).Get(w.Context(), from.SecretKeyRef.Name, metav1.GetOptions{})
			w.must(err)
			variable.Value = string(secret.Data[from.SecretKeyRef.Key])
		}
		command = append(command, variable.Name+"="+variable.Value)
	}
	if account := pod.Spec.ServiceAccountName; account != "" {
		path := filepath.Join(w.TempDir(), "kubeconfig")
		w.must(writeKubeconfig(path, w.direct(), w.kubectl("create", "token", account, "--namespace", pod.Namespace)))
		flags = append(flags, "--kubeconfig", path)
	}
	return w.launch("env", append(append(append(command, program), container.Args...), flags...)...)
}

const (
	clusterWide = "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings,mutatingwebhookconfigurations"
	chartValues = `
config:
  queues:
    - {name: ads, guaranteed: {example.com/widget: 2, memory: 2147483648}}
    - {name: batch}
  namespaces: {team-ads: ads, team-batch: batch}
  policy: {grace: 10m, governed: [example.com/widget]}
service: {replicas: 1, resources: null}
bridge: {replicas: 1, resources: null, cluster: scenario, env: {PREEMPTD_INTERVAL: 250ms}}
`
)

func TestChartInstallsAndUninstallsCleanly(t *testing.T) {
	w := newWorld(t)
	w.helm("lint", "--strict", manifests)
	if output, err := w.plane.helm("template", manifests, "--set=bridge.enforced=true").CombinedOutput(); err == nil || !strings.Contains(string(output), "enforced") {
		t.Errorf("a misspelt value gave %v:\n%.300s", err, output)
	}
	// The chart takes the place of the plain manifests.
	w.kubectl("delete", clusterWide, "--selector=app.kubernetes.io/part-of=preemptd")
	t.Cleanup(func() { w.must(w.plane.install()) })
	w.service.end(syscall.SIGKILL)
	w.addNode("n1", 4)
	w.addNode("system", 0)
	w.addCores("system")
	w.kubectl("create", "namespace", chartNamespace)
	w.kubectl("label", "namespace", chartNamespace, "pod-security.kubernetes.io/enforce=restricted")
	w.kubectl("create", "secret", "generic", "preemptd", "--namespace", chartNamespace,
		"--from-literal=database-url="+w.service.database, "--from-literal=token="+w.service.token)
	values := filepath.Join(t.TempDir(), "values.yaml")
	w.must(os.WriteFile(values, []byte(chartValues), 0o600))

	settings := []string{"preemptd", manifests, "--namespace", chartNamespace, "--values", values, "--set=bridge.enforce=true,admission.port=" + freePort()}
	w.helm(append([]string{"install"}, settings...)...)
	w.runPod("preemptd", servicetest.Binary(t), "--listen", w.service.address)
	b := &bridge{w: w, address: servicetest.FreeAddress()}
	b.process = w.runPod("preemptd-kube", bridgeProgram,
		append(w.webhookFlags(chartNamespace), "--listen", b.address, "--url", "http://"+w.service.address)...)
	b.awaitRounds("decided", 1)
	w.borrow("sweep", 2, 2, w.firstInLine())
	// The running bridge's certificate is still trusted after an upgrade.
	w.helm(append([]string{"upgrade"}, settings...)...)
	w.optIn(bothTeams...)

	w.submit(ads, "rank", 1, 2)
	w.awaitCount("sweep", "warned", life.warned, 1)
	w.wantCount("rank", "gated", life.gated, 1)
	if taints := w.kubectl("get", "node", "n1", "--output=jsonpath={.spec.taints[*].key}"); taints != translate.StatusHoldTaint {
		t.Fatalf("the node's taints are %q", taints)
	}

	// The bridge is left running, as it would be for a while in a cluster.
	uninstall := w.plane.helm("uninstall", "preemptd", "--namespace", chartNamespace)
	var output strings.Builder
	uninstall.Stdout, uninstall.Stderr = &output, &output
	w.must(uninstall.Start())
	hook := w.runPod("preemptd-kube-janitor", bridgeProgram)
	if <-hook.ended; !hook.command.ProcessState.Success() {
		t.Fatalf("the hook failed: %s", hook.log())
	}
	for _, l := range w.pods("", func(l life) bool { return l.running() && l.Spec.RestartPolicy == corev1.RestartPolicyNever }) {
		w.kubectl("patch", "pod", l.Name, "--namespace", l.Namespace, "--subresource=status", "--patch", `{"status": {"phase": "Succeeded"}}`)
	}
	if err := uninstall.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &output)
	}

	w.awaitNothingLeft()
	w.awaitCount("rank", "left to the scheduler", life.unschedulable, 1)
	w.wantCount("", "evicted", life.evicted, 0)
	left := w.kubectl("get", "deployments,cronjobs,jobs,services,serviceaccounts,configmaps,secrets,leases,poddisruptionbudgets,roles,rolebindings,"+clusterWide,
		"--namespace", chartNamespace, "--output=name")
	for name := range strings.Lines(left + "\n") {
		if strings.Contains(name, "preemptd") && name != "secret/preemptd\n" {
			t.Errorf("%s is left", strings.TrimSpace(name))
		}
	}
}
