// Package optional watches the kinds of object that a cluster may lack, such as
// other projects' custom resources, from whenever they are installed.
package optional

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	lookEvery   = 5 * time.Second
	syncTimeout = 5 * time.Minute
)

// Watches has a cache for each of translate.Sources that can be read.
type Watches struct {
	client    dynamic.Interface
	discovery *discovery.DiscoveryClient
	log       *slog.Logger
	// forbidden has the sources whose refusal has been logged, by index.
	forbidden map[int]bool

	mu     sync.Mutex
	stores map[int]cache.Store
}

// unreadable stands in a cache for an object that does not have the shape of its kind.
type unreadable struct{ metav1.ObjectMeta }

// Start returns once the kinds that the cluster has now are listed. It looks for the others until ctx ends.
func Start(ctx context.Context, api *rest.Config, log *slog.Logger) (*Watches, error) {
	w := &Watches{log: log, forbidden: map[int]bool{}, stores: map[int]cache.Store{}}
	var err error
	if w.client, err = dynamic.NewForConfig(api); err != nil {
		return nil, err
	}
	if w.discovery, err = discovery.NewDiscoveryClientForConfig(api); err != nil {
		return nil, err
	}
	if err := w.look(ctx); err != nil {
		return nil, err
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := w.look(ctx); err != nil && ctx.Err() == nil {
			log.Error("look for new kinds of object", "error", err)
		}
	}, lookEvery)
	return w, nil
}

// AddTo puts every cache's records into a cluster.
func (w *Watches) AddTo(cluster *translate.Cluster) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, store := range w.stores {
		for _, record := range store.List() {
			if _, skip := record.(*unreadable); !skip {
				translate.Sources[i].Add(cluster, record.(metav1.Object))
			}
		}
	}
}

func (w *Watches) look(ctx context.Context) error {
	// The plain list of groups is small, where the aggregated one names every resource.
	var groups metav1.APIGroupList
	if err := w.discovery.RESTClient().Get().AbsPath("/apis").Do(ctx).Into(&groups); err != nil {
		return fmt.Errorf("list the API groups: %w", err)
	}
	served := append(metav1.ExtractGroupVersions(&groups), "v1")
	for i, source := range translate.Sources {
		if w.stores[i] != nil || !slices.Contains(served, source.Resource.GroupVersion().String()) {
			continue
		}
		name := source.Resource.GroupResource().String()
		switch _, err := w.client.Resource(source.Resource).List(ctx, metav1.ListOptions{Limit: 1}); {
		case err == nil:
			if err := w.watch(ctx, i); err != nil {
				return fmt.Errorf("list %s: %w", name, err)
			}
			w.log.Info("watching", "resource", name)
		case apierrors.IsForbidden(err):
			if !w.forbidden[i] {
				w.log.Warn("the bridge's ClusterRole does not let it list a resource, so it goes without", "resource", name)
			}
			w.forbidden[i] = true
		case !apierrors.IsNotFound(err):
			// Another project's conversion webhook may be down, which must not stop every queue.
			w.log.Error("a resource cannot be listed for now", "resource", name, "error", err)
		}
	}
	return nil
}

func (w *Watches) watch(ctx context.Context, i int) error {
	source := translate.Sources[i]
	objects := w.client.Resource(source.Resource)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return objects.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return objects.Watch(ctx, options)
			},
		},
		ObjectType: &unstructured.Unstructured{},
		Handler:    cache.ResourceEventHandlerFuncs{},
		Transform: func(item any) (any, error) {
			object, ok := item.(*unstructured.Unstructured)
			if !ok {
				return item, nil
			}
			record, err := source.Keep(object)
			if err != nil {
				w.log.Warn("an object cannot be read", "kind", object.GetKind(), "object", cache.MetaObjectToName(object).String(), "error", err)
				record = &unreadable{metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}}
			}
			return record, nil
		},
	})
	go informer.RunWithContext(ctx)
	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	cache.WaitForCacheSync(syncing.Done(), informer.HasSynced)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stores[i] = store
	return syncing.Err()
}
