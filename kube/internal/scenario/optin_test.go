//go:build kube

package scenario

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

func freePort() string { return strconv.Itoa(servicetest.FreePort()) }

func (w *world) helm(arguments ...string) []byte {
	w.Helper()
	output, err := w.plane.helm(arguments...).CombinedOutput()
	if err != nil {
		w.Fatalf("helm %q: %v\n%s", arguments, err, output)
	}
	return output
}

// apply puts a manifest in place for the length of the test.
func (w *world) apply(manifest []byte) {
	w.Helper()
	path := w.file(string(manifest))
	w.kubectl("apply", "--server-side", "--filename", path)
	w.Cleanup(func() { w.kubectl("delete", "--ignore-not-found", "--filename", path) })
}

// admitting installs the chart's webhook, starts a bridge that serves it, and has namespaces opt in.
func (w *world) admitting(namespaces []string, arguments ...string) *bridge {
	w.Helper()
	w.apply(w.helm("template", manifests, "--namespace", bridgeNamespace, "--show-only=templates/admission.yaml", "--show-only=templates/tenants.yaml",
		"--set=bridge.enforce=true,admission.port="+freePort()))
	b := w.enforce(append(w.webhookFlags(bridgeNamespace), arguments...)...)
	w.optIn(namespaces...)
	return b
}

var bothTeams = []string{ads, batch}

// webhookFlags put a bridge where the API server looks for the webhook, with the chart's certificate.
func (w *world) webhookFlags(namespace string) []string {
	secret, err := w.plane.admin.CoreV1().Secrets(namespace).Get(w.Context(), "preemptd-kube-tls", metav1.GetOptions{})
	w.must(err)
	folder := w.TempDir()
	for name, content := range secret.Data {
		w.must(os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	address := w.kubectl("get", "service", "preemptd-kube", "--namespace", namespace, "--output=jsonpath={.spec.clusterIP}:{.spec.ports[0].port}")
	return []string{"--webhook-certs", folder, "--webhook-listen", address}
}

func (w *world) optIn(namespaces ...string) {
	w.Helper()
	for _, namespace := range namespaces {
		w.kubectl("label", "namespace", namespace, "preemptd.io/admission=true")
		w.Cleanup(func() { w.kubectl("label", "namespace", namespace, "preemptd.io/admission-") })
		w.await("the webhook", func() bool { return w.gates(namespace) })
	}
}

func (w *world) gates(namespace string) bool {
	pod, err := w.plane.admin.CoreV1().Pods(namespace).Create(w.Context(),
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: podTemplate("trial", 0).Spec}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err == nil && len(pod.Spec.SchedulingGates) > 0
}

// newJob is one that any one failure would end.
func newJob(app string, pods int32, each int64, options ...podOption) *batchv1.Job {
	template := podTemplate(app, each, options...)
	template.Spec.RestartPolicy = cmp.Or(template.Spec.RestartPolicy, corev1.RestartPolicyNever)
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       batchv1.JobSpec{Parallelism: &pods, Completions: &pods, BackoffLimit: new(int32(0)), Template: template},
	}
}

func indexed(job *batchv1.Job) *batchv1.Job {
	job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
	return job
}

func (w *world) createJob(namespace string, job *batchv1.Job) {
	w.Helper()
	_, err := w.plane.admin.BatchV1().Jobs(namespace).Create(w.Context(), job, metav1.CreateOptions{})
	w.must(err)
}

func (w *world) submitJob(namespace, app string, pods int32, each int64, options ...podOption) {
	w.createJob(namespace, newJob(app, pods, each, options...))
}

// succeed ends the running pods of an app well.
func (w *world) succeed(app string) { w.exit(0, w.pods(app, life.running)...) }

func (w *world) exit(code int32, pods ...life) {
	w.Helper()
	for _, l := range pods {
		pod := ended(l.Pod, code)
		pod.ResourceVersion = ""
		_, err := w.plane.admin.CoreV1().Pods(pod.Namespace).UpdateStatus(w.Context(), pod, metav1.UpdateOptions{})
		w.must(err)
	}
}

func (w *world) remove(namespace, app string) {
	ctx := context.Background()
	w.must(w.plane.admin.AppsV1().ReplicaSets(namespace).Delete(ctx, app, metav1.DeleteOptions{}))
	w.await("the pods of "+app+" to go", func() bool {
		w.must(w.plane.admin.CoreV1().Pods(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "app=" + app}))
		return len(w.pods(app, func(l life) bool { return !l.gone })) == 0
	})
}

func (l life) nominated() bool { return l.gated() && l.Status.NominatedNodeName != "" }

func (l life) tolerating() bool { return len(translate.NewPod(l.Pod).HoldKeys) > 0 }
