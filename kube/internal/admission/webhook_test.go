package admission

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/preemptd/preemptd/kube/internal/config"
)

func post(enforce bool, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	cfg, err := config.Parse("{queues: [{name: ads}], namespaces: {ads: ads}}")
	if err != nil {
		panic(err)
	}
	handler(Rules{Enforce: enforce, Config: func() *config.Config { return cfg }})(reply, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	return reply
}

func TestPatches(t *testing.T) {
	const (
		gated    = `"schedulingGates": [{"name": "preemptd.io/admission"}]`
		exitRule = `{"action":"FailJob","onExitCodes":{"operator":"NotIn","values":[1]}}`
		ownRule  = `{"action":"Count","onPodConditions":[{"type":"DisruptionTarget"}]}`
	)
	resources := map[string]string{
		"Pod": `{"version": "v1", "resource": "pods"}`, "Job": `{"group": "batch", "version": "v1", "resource": "jobs"}`,
		"RayJob": `{"group": "ray.io", "version": "v1", "resource": "rayjobs"}`,
	}
	for name, c := range map[string]struct {
		kind, spec, want, warning string
		observing                 bool
	}{
		"a pod":          {kind: "Pod", want: `[{"op":"add","path":"/spec/schedulingGates","value":[{"name":"preemptd.io/admission"}]}]`, warning: "no controller"},
		"another's gate": {kind: "Pod", spec: `"schedulingGates": [{"name": "x"}]`, want: `[{"op":"add","path":"/spec/schedulingGates","value":[{"name":"x"},{"name":"preemptd.io/admission"}]}]`, warning: "no controller"},
		"gated already":  {kind: "Pod", spec: gated, warning: "no controller"},
		"a named node":   {kind: "Pod", spec: `"nodeName": "n1"`, warning: "no controller"},
		"a long grace": {kind: "Pod", spec: gated + `, "terminationGracePeriodSeconds": 301`,
			want: `[{"op":"add","path":"/spec/terminationGracePeriodSeconds","value":300}]`, warning: "lowered to 300"},
		"an observer": {kind: "Pod", observing: true},
		"a Job":       {kind: "Job"},
		"a Job that judges exit codes": {kind: "Job", spec: `"podFailurePolicy": {"rules": [` + exitRule + `]}`,
			want: `[{"op":"add","path":"/spec/podFailurePolicy/rules","value":[{"action":"Ignore","onPodConditions":[{"type":"DisruptionTarget","status":"True"}]},` + exitRule + `]}]`},
		"a Job with its own rule":      {kind: "Job", spec: `"podFailurePolicy": {"rules": [` + ownRule + `]}`},
		"its own rule comes too late":  {kind: "Job", spec: `"podFailurePolicy": {"rules": [` + exitRule + "," + ownRule + `]}`, warning: "first rule"},
		"no room for a rule":           {kind: "Job", spec: `"podFailurePolicy": {"rules": [` + strings.Repeat(exitRule+",", 19) + exitRule + `]}`, warning: "first rule"},
		"a work queue":                 {kind: "Job", spec: `"parallelism": 2`, warning: "Set completions"},
		"a RayJob":                     {kind: "RayJob"},
		"a RayJob on a shared cluster": {kind: "RayJob", spec: `"clusterSelector": {"ray.io/cluster": "c"}`, warning: "clusterSelector"},
	} {
		reply := post(!c.observing, fmt.Sprintf(
			`{"request": {"uid": "u", "namespace": "ads", "operation": "CREATE", "kind": {"kind": %[1]q}, "resource": %s, "object": {"kind": %[1]q, "spec": {%[3]s}}}}`,
			c.kind, resources[c.kind], c.spec))
		var review admissionv1.AdmissionReview
		if err := json.Unmarshal(reply.Body.Bytes(), &review); err != nil {
			t.Fatalf("%s: %v in %s", name, err, reply.Body)
		}
		got := review.Response
		if said := strings.Join(got.Warnings, " "); !got.Allowed || got.UID != "u" || string(got.Patch) != c.want || !strings.Contains(said, c.warning) || (said == "") != (c.warning == "") {
			t.Errorf("%s: got the patch %s and the warnings %q", name, got.Patch, got.Warnings)
		}
	}
}

func TestWhatIsNoReviewIsRefused(t *testing.T) {
	for _, body := range []string{
		"", "{}", `{"request": {"operation": "CREATE", "kind": {"kind": "Pod"}, "object": {"spec": 1}}}`, strings.Repeat(" ", maxReviewBytes) + `{"request": {}}`,
	} {
		if reply := post(true, body); reply.Code != http.StatusBadRequest {
			t.Errorf("%.80q got %d", body, reply.Code)
		}
	}
}
