//go:build kube

package scenario

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// startJobSet installs JobSet from its source, and runs its controller with the webhook that fills in defaults.
func (w *world) startJobSet() {
	program := w.controller("jobset")
	w.define("sigs.k8s.io/jobset", "config/components/crd/bases/jobset.x-k8s.io_jobsets.yaml")

	folder, port, health := w.TempDir(), freePort(), servicetest.FreeAddress()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	w.must(err)
	for name, content := range map[string][]byte{"tls.crt": certificate, "tls.key": key, "config.yaml": fmt.Appendf(nil, `
apiVersion: config.jobset.x-k8s.io/v1alpha1
kind: Configuration
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: %q}
webhook: {host: 127.0.0.1, port: %s, certDir: %q}
`, health, port, folder)} {
		w.must(os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	w.launch(program, "--kubeconfig", w.plane.kubeconfig, "--config", filepath.Join(folder, "config.yaml"))
	w.await("the JobSet controller", func() bool { return get("http://"+health+"/readyz") != "" })
	w.apply(fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: jobset}
webhooks:
  - name: jobset.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:%s/mutate-jobset-x-k8s-io-v1alpha2-jobset", caBundle: %s}
    rules: [{apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE], resources: [jobsets]}]
`, port, base64.StdEncoding.EncodeToString(certificate)))
}

// trainingSet has three pods of two widgets in two Jobs, no label of preemptd's, and JobSet's default restartPolicy of OnFailure.
const trainingSet = `
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train, namespace: team-batch}
spec:
  replicatedJobs:
    - name: driver
      template:
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template: &pod
            metadata: {labels: {app: train}, annotations: {example.com/exits-with: "0"}}
            spec:
              containers: [{name: work, image: work, resources: {limits: {example.com/widget: 2}}}]
    - name: workers
      template:
        spec: {parallelism: 2, completions: 2, backoffLimit: 0, template: *pod}
`

func TestJobSetIsAdmittedAndPreemptedWhole(t *testing.T) {
	w := fourNodes(t, 4, 0, "grace: 1s")
	w.startJobSet()
	b := w.admitting(bothTeams)
	waitsWhole := func(everBound int) {
		t.Helper()
		w.awaitCount("train", "gated", life.gated, 3)
		b.awaitRounds("decided", 8)
		w.wantCount("train", "ever bound", life.everBound, everBound)
	}

	// There is room for either Job, and not for both.
	w.submit(ads, "early", 2, 2)
	w.awaitCount("early", "running", life.running, 2)
	w.apply([]byte(trainingSet))
	waitsWhole(0)
	w.remove(ads, "early")
	w.awaitCount("train", "running", life.running, 3)

	// The room of one pod is needed, and all three go.
	w.submit(ads, "rank", 2, 2)
	w.awaitCount("rank", "running", life.running, 2)
	w.wantEvictedInTime(3)
	waitsWhole(3)

	w.remove(ads, "rank")
	w.preempt(2, 3, 2, 2)
	const outcome = "--output=jsonpath={.status.terminalState}/{.status.restarts}"
	if got := w.kubectl("get", "--namespace", batch, "jobset/train", outcome); got != "/0" && got != "/" {
		t.Fatalf("the JobSet's end and restarts are %q", got)
	}
	w.succeed("train")
	w.kubectl("wait", "--namespace", batch, "jobset/train", "--for=condition=Completed", "--timeout="+patience.String())
	w.wantJobsDoneOnce(2)
}
