package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/preemptd/preemptd/kube/internal/jobs"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

// The reasons for which Release does nothing.
var (
	ErrLeading    = errors.New("a bridge is leading and looks after the holds; stop it first")
	ErrNotExpired = errors.New("the last decision has not expired")
)

// Released counts what Release took back.
type Released struct{ Holds, Warnings, Gates, Jobs int }

// Release takes every hold, warning, gate and suspension off a cluster that has no leading bridge.
// With onlyExpired it leaves them for a successor while the last decision is valid,
// and the gates for as long as that leader would have.
func Release(ctx context.Context, config *rest.Config, namespace string, onlyExpired bool) (Released, error) {
	var released Released
	api, err := newClient(config)
	if err != nil {
		return released, err
	}
	left, err := abandoned(ctx, api, namespace, onlyExpired)
	if err != nil {
		return released, err
	}
	w := writer{api: api, wrotePod: func(string) {}, wroteNode: func(string) {}}
	// One object that cannot be changed does not stop the rest.
	var failures []error
	count := func(total *int, what string, err error) {
		if err == nil {
			*total++
		} else if !apierrors.IsNotFound(err) {
			failures = append(failures, fmt.Errorf("%s: %w", what, err))
		}
	}
	nodesErr := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return api.CoreV1().Nodes().List(ctx, options)
	}).EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		if node := translate.NewNode(object.(*corev1.Node)); node.Held {
			count(&released.Holds, "node "+node.Name, w.setHold(ctx, node.Name, ""))
		}
		return nil
	})
	podsErr := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return api.CoreV1().Pods(metav1.NamespaceAll).List(ctx, options)
	}).EachListItem(ctx, metav1.ListOptions{FieldSelector: notFailed}, func(object runtime.Object) error {
		pod := translate.NewPod(object.(*corev1.Pod))
		what := "pod " + pod.Namespace + "/" + pod.Name
		if pod.Warned() && !pod.Stopping() {
			count(&released.Warnings, what, w.eraseWarning(ctx, pod))
		}
		switch {
		case pod.Gated && time.Now().After(left.openAt):
			count(&released.Gates, what, w.open(ctx, pod))
		case pod.Gated && pod.Nominated != "":
			count(&released.Holds, what, w.nominate(ctx, &pod.ObjectMeta, ""))
		}
		return nil
	})
	var jobsErr error
	released.Jobs, jobsErr = resumeAll(ctx, config)
	return released, errors.Join(append(failures, nodesErr, podsErr, jobsErr)...)
}

// resumeAll fails while the pods of a suspended job are still stopping, so that it is run again.
func resumeAll(ctx context.Context, config *rest.Config) (resumed int, err error) {
	keeper, err := jobs.NewKeeper(config)
	if err != nil {
		return 0, err
	}
	held, err := keeper.Held(ctx)
	for _, job := range held {
		done, failure := keeper.Resume(ctx, job)
		if done {
			resumed++
			continue
		}
		err = errors.Join(err, fmt.Errorf("%s %s/%s: %w", job.Reference.Kind, job.Reference.Namespace, job.Reference.Name,
			cmp.Or(failure, errors.New("it stays suspended until its pods have gone; run this again then"))))
	}
	return resumed, err
}

// abandoned returns what the last leader asked of the time after it, which is nothing without onlyExpired.
func abandoned(ctx context.Context, api kubernetes.Interface, namespace string, onlyExpired bool) (state, error) {
	lease, err := api.CoordinationV1().Leases(namespace).Get(ctx, LeaseName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return state{}, fmt.Errorf("read the Lease %s: %w", LeaseName, err)
	}
	if spec := lease.Spec; err == nil && spec.HolderIdentity != nil && *spec.HolderIdentity != "" &&
		spec.RenewTime != nil && time.Since(spec.RenewTime.Time) < leaseDuration {
		return state{}, ErrLeading
	}
	if !onlyExpired {
		return state{}, nil
	}
	left, err := loadState(ctx, api.CoreV1().ConfigMaps(namespace))
	if err == nil && time.Now().Before(left.holdUntil) {
		return left, ErrNotExpired
	}
	return left, err
}
