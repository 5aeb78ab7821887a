package controller

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/optional"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	syncTimeout    = 5 * time.Minute
	catchUpTimeout = 10 * time.Second
	// A pod that has succeeded still counts toward its gang.
	notFailed = "status.phase!=" + string(corev1.PodFailed)
)

// watched is an informer that keeps records of type R in place of API objects.
type watched[R any] struct {
	resource string
	store    cache.Store
	synced   cache.InformerSynced

	mu sync.Mutex
	// written is the resource version of the bridge's latest write.
	written string
}

func watch[O runtime.Object, R any](
	ctx context.Context, from cache.Getter, resource, fields string, example O, keep func(O) *R, handler cache.ResourceEventHandler,
) *watched[R] {
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(from, resource, metav1.NamespaceAll, func(options *metav1.ListOptions) {
			options.FieldSelector = fields
			// "0" would accept a list of any age from a lagging API server.
			if options.ResourceVersion == "0" {
				options.ResourceVersion = ""
			}
		}),
		ObjectType: example,
		Handler:    handler,
		Transform: func(object any) (any, error) {
			if typed, ok := object.(O); ok {
				return keep(typed), nil
			}
			return object, nil
		},
	})
	go informer.RunWithContext(ctx)
	return &watched[R]{resource: resource, store: store, synced: informer.HasSynced}
}

func (w *watched[R]) list() []*R {
	objects := w.store.List()
	records := make([]*R, len(objects))
	for i, object := range objects {
		records[i] = object.(*R)
	}
	return records
}

// get returns nil for an object that is not there.
func (w *watched[R]) get(namespace, name string) *R {
	object, _, _ := w.store.GetByKey(cache.NewObjectName(namespace, name).String())
	record, _ := object.(*R)
	return record
}

// wrote notes the version that the API server gave to a write.
func (w *watched[R]) wrote(version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !reached(w.written, version) {
		w.written = version
	}
}

// catchUp waits until the cache shows all of the bridge's writes. A watch is
// ordered, so the cache then has everything else that happened before them.
func (w *watched[R]) catchUp(ctx context.Context) error {
	w.mu.Lock()
	written := w.written
	w.mu.Unlock()
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, catchUpTimeout, true, func(context.Context) (bool, error) {
		return written == "" || reached(w.store.LastStoreSyncResourceVersion(), written), nil
	})
	if err != nil {
		return fmt.Errorf("%w: the watch of %s is at version %s and has not shown the bridge's own write at %s",
			bridge.ErrStale, w.resource, w.store.LastStoreSyncResourceVersion(), written)
	}
	return nil
}

func reached(version, wanted string) bool {
	order, err := resourceversion.CompareResourceVersion(version, wanted)
	return err == nil && order >= 0
}

// caches last for one term, so that every leader starts from a new list.
type caches struct {
	pods         *watched[translate.Pod]
	nodes        *watched[translate.Node]
	budgets      *watched[translate.Budget]
	daemonSets   *watched[translate.DaemonSet]
	volumeClaims *watched[translate.VolumeClaim]
	volumes      *watched[translate.Volume]
	optional     *optional.Watches
	newcomers    newcomers
	// schedulerPreempts is set once the scheduler has been seen to preempt a pod by priority.
	schedulerPreempts atomic.Bool
}

// startCaches calls nodeChanged when a pod arrives on a node or leaves it.
func startCaches(ctx context.Context, api kubernetes.Interface, nodeChanged func(name string)) (*caches, error) {
	core, none := api.CoreV1().RESTClient(), cache.ResourceEventHandlerFuncs{}
	c := &caches{
		nodes:        watch(ctx, core, "nodes", "", &corev1.Node{}, translate.NewNode, none),
		budgets:      watch(ctx, api.PolicyV1().RESTClient(), "poddisruptionbudgets", "", &policyv1.PodDisruptionBudget{}, translate.NewBudget, none),
		daemonSets:   watch(ctx, api.AppsV1().RESTClient(), "daemonsets", "", &appsv1.DaemonSet{}, translate.NewDaemonSet, none),
		volumeClaims: watch(ctx, core, "persistentvolumeclaims", "", &corev1.PersistentVolumeClaim{}, translate.NewVolumeClaim, none),
		volumes:      watch(ctx, core, "persistentvolumes", "", &corev1.PersistentVolume{}, translate.NewVolume, none),
	}
	moved := func(object any) {
		if pod, ok := object.(*translate.Pod); ok {
			nodeChanged(pod.Node)
		}
	}
	c.pods = watch(ctx, core, "pods", notFailed, &corev1.Pod{}, translate.NewPod, cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    c.newcomers.add,
		DeleteFunc: moved,
		UpdateFunc: func(before, after any) {
			if after.(*translate.Pod).Displaced {
				c.schedulerPreempts.Store(true)
			}
			if before.(*translate.Pod).Waiting() || after.(*translate.Pod).Finished {
				moved(after)
			}
		},
	})

	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !cache.WaitForCacheSync(syncing.Done(),
		c.pods.synced, c.nodes.synced, c.budgets.synced, c.daemonSets.synced, c.volumeClaims.synced, c.volumes.synced) {
		return nil, fmt.Errorf("list the cluster's objects: %w", syncing.Err())
	}
	return c, nil
}

func (c *caches) catchUp(ctx context.Context) error {
	if err := c.pods.catchUp(ctx); err != nil {
		return err
	}
	return c.nodes.catchUp(ctx)
}

func (c *caches) cluster() translate.Cluster {
	cluster := translate.Cluster{
		Pods: c.pods.list(), Nodes: c.nodes.list(), Budgets: c.budgets.list(),
		DaemonSets: c.daemonSets.list(), VolumeClaims: c.volumeClaims.list(), Volumes: c.volumes.list(),
	}
	c.optional.AddTo(&cluster)
	return cluster
}
