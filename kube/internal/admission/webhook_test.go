package admission

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
)

func post(enforce bool, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler(enforce)(reply, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	return reply
}

func TestPatches(t *testing.T) {
	const (
		never    = `"template": {"spec": {"restartPolicy": "Never"}}`
		exitRule = `{"action":"FailJob","onExitCodes":{"operator":"NotIn","values":[1]}}`
		forgiven = `[{"op":"add","path":"/spec/podFailurePolicy","value":{"rules":[{"action":"Ignore","onPodConditions":[{"type":"DisruptionTarget","status":"True"}]}%s]}},` +
			`{"op":"add","path":"/spec/podReplacementPolicy","value":"Failed"}]`
	)
	for name, c := range map[string]struct {
		kind, spec, want string
		observing        bool
	}{
		"a pod":                 {kind: "Pod", want: `[{"op":"add","path":"/spec/schedulingGates","value":[{"name":"preemptd.io/admission"}]}]`},
		"another's gate":        {kind: "Pod", spec: `"schedulingGates": [{"name": "x"}]`, want: `[{"op":"add","path":"/spec/schedulingGates","value":[{"name":"x"},{"name":"preemptd.io/admission"}]}]`},
		"gated already":         {kind: "Pod", spec: `"schedulingGates": [{"name": "preemptd.io/admission"}]`},
		"a named node":          {kind: "Pod", spec: `"nodeName": "n1"`},
		"an observer":           {kind: "Pod", observing: true},
		"a Job":                 {kind: "Job", spec: never, want: fmt.Sprintf(forgiven, "")},
		"a rule of exit codes":  {kind: "Job", spec: never + `, "podFailurePolicy": {"rules": [` + exitRule + `]}`, want: fmt.Sprintf(forgiven, ","+exitRule)},
		"no room for a rule":    {kind: "Job", spec: never + `, "podFailurePolicy": {"rules": [` + strings.Repeat(exitRule+",", 19) + exitRule + `]}`},
		"a rule of its own":     {kind: "Job", spec: never + `, "podFailurePolicy": {"rules": [{"action": "Count", "onPodConditions": [{"type": "DisruptionTarget"}]}]}`},
		"restarts on a failure": {kind: "Job", spec: `"template": {"spec": {"restartPolicy": "OnFailure"}}`},
	} {
		reply := post(!c.observing, fmt.Sprintf(`{"request": {"uid": "u", "operation": "CREATE", "kind": {"kind": %q}, "object": {"spec": {%s}}}}`, c.kind, c.spec))
		var review admissionv1.AdmissionReview
		if err := json.Unmarshal(reply.Body.Bytes(), &review); err != nil {
			t.Fatalf("%s: %v in %s", name, err, reply.Body)
		}
		if got := review.Response; !got.Allowed || got.UID != "u" || string(got.Patch) != c.want {
			t.Errorf("%s: got %+v with the patch %s", name, got, got.Patch)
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
