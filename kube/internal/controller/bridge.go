// Package controller makes a Kubernetes cluster with the stock scheduler obey preemptd.
//
// The leader runs the loop of package bridge. In each round it translates its
// caches into a snapshot, and writes the difference between the decision and the cluster.
package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/kube/internal/jobs"
)

// The bridge's objects in its own namespace.
const (
	// ConfigName is the administrator's ConfigMap, which the bridge only reads.
	ConfigName = "preemptd-kube"
	LeaseName  = "preemptd-kube"
	// StateName is the ConfigMap in which a leader leaves what the next must know.
	StateName = "preemptd-kube-state"
)

const (
	component = "preemptd-kube"

	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
	// restAfterTerm is longer than a retryPeriod with its jitter, so that a standby gets its turn.
	restAfterTerm = 5 * time.Second
)

// Options says which cluster a bridge serves, and how.
type Options struct {
	// API reaches the Kubernetes API server. Its QPS bounds the writes to pods and nodes.
	API *rest.Config
	// Namespace holds the bridge's ConfigMaps and Lease.
	Namespace string
	Service   *client.Client
	// Cluster is the cluster's name in the service.
	Cluster  string
	Interval time.Duration
	// Enforce lets the bridge warn, hold and evict.
	Enforce bool
	// HoldTaint is the key of the taint that closes a node.
	HoldTaint string
	// BindTimeout is how long a pod that has been admitted has to bind.
	BindTimeout time.Duration
	// OpenAfter is how long gated pods wait while there is no decision.
	OpenAfter time.Duration
	Log       *slog.Logger
	Metrics   prometheus.Registerer
}

type replica struct {
	Options
	identity string
	// Each client has a rate limit of its own, so that a flood of one kind of
	// call never delays the renewal of the Lease.
	api, control kubernetes.Interface
	events       *eventWriter
	jobs         jobs.Keeper
	metrics      *metrics
}

// Run stands for election, and leads whenever it can, until ctx ends. It leaves
// holds and warnings in place for the next leader.
func Run(ctx context.Context, options Options) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	b := &replica{Options: options, identity: host + "_" + rand.Text()[:8], metrics: newMetrics(options.Metrics, options.Enforce)}
	if b.api, err = newClient(options.API); err != nil {
		return err
	}
	if b.control, err = newClient(options.API); err != nil {
		return err
	}
	if b.jobs, err = jobs.NewKeeper(options.API); err != nil {
		return err
	}
	eventClient, err := newClient(options.API)
	if err != nil {
		return err
	}
	b.events = startEventWriter(ctx, eventClient, b.Log, b.metrics)

	b.Log.Info("started", "cluster", b.Cluster, "enforce", b.Enforce, "identity", b.identity)
	for ctx.Err() == nil {
		if err := b.leadOnce(ctx); err != nil && ctx.Err() == nil {
			b.Log.Error("stopped leading", "error", err)
			sleep(ctx, restAfterTerm)
		}
	}
	return nil
}

func newClient(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.UserAgent = component
	return kubernetes.NewForConfig(config)
}

// leadOnce waits for the Lease and serves one term. It gives the Lease up only
// after the term's last write.
func (b *replica) leadOnce(ctx context.Context) error {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: b.Namespace, Name: LeaseName},
			Client:     b.control.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: b.identity},
		},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("set up the election: %w", err)
	}
	standing, resign := context.WithCancel(context.WithoutCancel(ctx))
	var electing sync.WaitGroup
	electing.Go(func() { elector.Run(standing) })
	defer electing.Wait()
	defer resign()

	select {
	case <-ctx.Done():
		return nil
	case leading := <-elected:
		leading, stop := context.WithCancel(leading)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		defer b.metrics.endTerm()
		return b.serveTerm(leading)
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
