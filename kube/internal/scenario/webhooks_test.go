//go:build kube

package scenario

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// guard installs another project's webhook on one of a namespace's resources. judge gives the code of a refusal, or 0.
func (w *world) guard(namespace, operation, resource string, judge func(*admissionv1.AdmissionRequest) int32) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(reply, err.Error(), http.StatusBadRequest)
			return
		}
		code := judge(review.Request)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: code == 0, Result: &metav1.Status{Code: code, Message: "not now"}}
		_ = json.NewEncoder(reply).Encode(review)
	}))
	w.Cleanup(server.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	w.apply(fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    clientConfig: {url: %q, caBundle: %s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [%s], resources: [%s]}]
`, server.URL, authority, namespace, operation, resource))
}

func TestWebhookThatRefusesAnEviction(t *testing.T) {
	t.Parallel()
	for _, code := range []int32{http.StatusTooManyRequests, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			w := newWorld(t)
			w.configure(2, 0, "grace: 1s")
			var takenAsReal atomic.Int64
			w.guard(batch, "CREATE", "pods/eviction", func(request *admissionv1.AdmissionRequest) int32 {
				if !strings.HasPrefix(request.Name, "dear") && !*request.DryRun {
					takenAsReal.Add(1)
				}
				if strings.HasPrefix(request.Name, "guarded") {
					return code
				}
				return 0
			})
			w.addNode("n1", 2)
			w.addNode("n2", 2)
			w.borrow("dear", 1, 2, onNode("n2"))
			time.Sleep(time.Second)
			w.borrow("cheap", 1, 1, onNode("n1"), hardlyStarted)
			w.borrow("guarded", 1, 1, onNode("n1"), hardlyStarted)
			w.enforce()

			w.submit(ads, "rank", 1, 2)
			w.awaitEvent(batch, "EvictionRefused", "not now")
			w.awaitCount("rank", "running", life.running, 1)
			w.wantCount("dear", "evicted", life.evicted, 1)
			w.wantCount("", "evicted", life.evicted, 1)
			if count := takenAsReal.Load(); count > 0 {
				t.Errorf("the webhook took %d dry runs for evictions", count)
			}
		})
	}
}

func TestNobodyIsWarnedForAClaimantThatCannotBeLetIn(t *testing.T) {
	w := contended(t, "grace: 1s")
	w.guard(ads, "UPDATE", "pods", func(*admissionv1.AdmissionRequest) int32 { return http.StatusForbidden })
	b := w.enforce()
	w.submit(ads, "rank", 1, 2)
	w.awaitEvent(ads, "Unserved", "would not let preemptd change it")
	b.outlast(time.Now().Add(2 * time.Second))
	w.wantCount("", "ever warned", everWarned, 0)
	w.awaitNothingLeft()
}
