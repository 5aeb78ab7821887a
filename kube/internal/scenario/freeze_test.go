//go:build kube

package scenario

import (
	"os"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// No kubelet runs the pod, so this stands in for "preemptd run --freeze", with the pod's own variables.
func TestTheExampleOfAFrozenJob(t *testing.T) {
	w := newWorld(t)
	w.configure(1, 0, "grace: 10m")
	w.addNode("n1", 1)
	w.admitting(bothTeams)
	text, err := os.ReadFile("../../../examples/job/frozen-job.yaml")
	w.must(err)
	var job batchv1.Job
	w.must(yaml.UnmarshalStrict(text, &job))
	usual := podTemplate("simulate", 1)
	job.Spec.Template.Labels = usual.Labels
	job.Spec.Template.Spec.Containers[0].Resources = usual.Spec.Containers[0].Resources
	// Nothing here could provide the volume.
	job.Spec.Template.Spec.Volumes[0].PersistentVolumeClaim = nil
	w.createJob(batch, &job)

	w.exit(75, w.awaitCount("simulate", "running", life.running, 1)...)
	w.awaitCount("simulate", "ever bound", life.everBound, 2)
	pod := w.awaitCount("simulate", "running", life.running, 1)[0]
	expand := strings.NewReplacer("$(NAMESPACE)", pod.Namespace, "$(POD)", pod.Name, "$(POD_UID)", string(pod.UID))
	variables := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		variables[variable.Name] = expand.Replace(variable.Value)
	}
	service, err := client.New("http://"+w.service.address, client.WithToken(w.service.token))
	w.must(err)

	w.submit(ads, "rank", 1, 1)
	w.awaitCount("simulate", "warned", life.warned, 1)
	heard, err := service.App(clusterName, variables["PREEMPTD_APP"]).Heartbeat(t.Context(), variables["PREEMPTD_CONTAINER"])
	if w.must(err); heard.Action != wire.ActionCheckpoint {
		t.Fatalf("the pod heard %+v", heard)
	}
	w.exit(75, pod)
	w.awaitCount("rank", "running", life.running, 1)
	w.remove(ads, "rank")
	w.awaitCount("simulate", "running", life.running, 1)
	w.succeed("simulate")
	w.wantJobsDoneOnce(1)
}
