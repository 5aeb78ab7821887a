// Package admission is the webhook for the namespaces that opt in. It gives new
// pods the bridge's scheduling gate, and new Jobs a rule that forgives preemptions.
//
// It keeps no state and refuses nothing, so every replica serves it.
package admission

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	// maxReviewBytes is beyond the largest object that the API server takes.
	maxReviewBytes = 8 << 20
	// maxFailureRules is the most that the API server allows a Job.
	maxFailureRules = 20
)

// Serve starts the webhook. One that does not enforce changes nothing.
func Serve(address, certFolder string, enforce bool, log *slog.Logger) (*http.Server, error) {
	// The files are read for each connection, so that a renewed certificate needs no restart.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(certFolder, "tls.crt"), filepath.Join(certFolder, "tls.key"))
		return &pair, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("read the webhook's certificate in %s: %w", certFolder, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler: handler(enforce), TLSConfig: &tls.Config{GetCertificate: load},
		ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return server, nil
}

func handler(enforce bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&review)
		if err == nil {
			review.Response, err = respond(review.Request, enforce)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Request = nil
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}
}

// addition is one step of a JSON patch.
type addition struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func add(path string, value any) addition { return addition{"add", path, value} }

func respond(request *admissionv1.AdmissionRequest, enforce bool) (*admissionv1.AdmissionResponse, error) {
	if request == nil {
		return nil, errors.New("the review has no request")
	}
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	if !enforce || request.Operation != admissionv1.Create {
		return response, nil
	}
	var patch []addition
	var err error
	switch request.Kind.Kind {
	case "Pod":
		patch, err = change(request.Object.Raw, gate)
	case "Job":
		patch, err = change(request.Object.Raw, forgiveDisruption)
	}
	if len(patch) > 0 {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch, err = json.Marshal(patch)
	}
	return response, err
}

func change[T any](raw []byte, with func(*T) []addition) ([]addition, error) {
	var object T
	if err := json.Unmarshal(raw, &object); err != nil {
		return nil, err
	}
	return with(&object), nil
}

func gate(pod *corev1.Pod) []addition {
	ours := corev1.PodSchedulingGate{Name: translate.Gate}
	// The API server refuses a gate on a pod that names its node.
	if pod.Spec.NodeName != "" || slices.Contains(pod.Spec.SchedulingGates, ours) {
		return nil
	}
	return []addition{add("/spec/schedulingGates", append(pod.Spec.SchedulingGates, ours))}
}

func forgiveDisruption(job *batchv1.Job) []addition {
	// The rule comes first, or one about exit codes would judge a pod that was told to stop.
	rules := []batchv1.PodFailurePolicyRule{{
		Action:          batchv1.PodFailurePolicyActionIgnore,
		OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
	}}
	if job.Spec.PodFailurePolicy != nil {
		rules = append(rules, job.Spec.PodFailurePolicy.Rules...)
	}
	if HandlesDisruption(job) || job.Spec.Template.Spec.RestartPolicy != corev1.RestartPolicyNever || len(rules) > maxFailureRules {
		return nil
	}
	// The API server allows no other replacement policy beside a failure policy.
	return []addition{add("/spec/podFailurePolicy", batchv1.PodFailurePolicy{Rules: rules}), add("/spec/podReplacementPolicy", batchv1.Failed)}
}

// HandlesDisruption reports whether a Job has a rule of its own for pods that are evicted.
func HandlesDisruption(job *batchv1.Job) bool {
	return job.Spec.PodFailurePolicy != nil && slices.ContainsFunc(job.Spec.PodFailurePolicy.Rules, func(rule batchv1.PodFailurePolicyRule) bool {
		return slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return c.Type == corev1.DisruptionTarget
		})
	})
}
