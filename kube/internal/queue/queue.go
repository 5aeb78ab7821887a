// Package queue reads the Queue resource, and keeps each Queue's status up to date.
package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

// Resource is what deploy/kube/crds/queues.yaml defines.
var Resource = schema.GroupVersionResource{Group: "preemptd.io", Version: "v1alpha1", Resource: "queues"}

const (
	accepted = "Accepted"
	// writesPerSecond is low because a status is worth less than any other write.
	writesPerSecond = 10
	writeTimeout    = 10 * time.Second
	longestMessage  = 4000
)

type object struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
	Status            status          `json:"status"`
}

// Queues is the cluster's Queue objects. Its methods are for one goroutine.
type Queues struct {
	reader, writer dynamic.ResourceInterface
	log            *slog.Logger
	// objects are as of the last Read.
	objects []object
	// changes takes statuses to write, whenever the last ones have been written.
	changes chan []object
}

// Start writes the statuses that Show finds, until ctx ends.
func Start(ctx context.Context, api *rest.Config, log *slog.Logger) (*Queues, error) {
	reader, err := dynamic.NewForConfig(api)
	if err != nil {
		return nil, err
	}
	slow := rest.CopyConfig(api)
	slow.QPS, slow.Burst = writesPerSecond, writesPerSecond
	writer, err := dynamic.NewForConfig(slow)
	if err != nil {
		return nil, err
	}
	q := &Queues{reader: reader.Resource(Resource), writer: writer.Resource(Resource), log: log, changes: make(chan []object)}
	go q.writeChanges(ctx)
	return q, nil
}

// Read lists the Queues afresh, by name. There are none where the resource is not installed.
func (q *Queues) Read(ctx context.Context) ([]config.QueueObject, error) {
	list, err := q.reader.List(ctx, metav1.ListOptions{})
	// An older ClusterRole refuses the list, whether or not there is anything to list.
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && len(q.objects) == 0 {
		q.objects = nil
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("list the Queues: %w", err)
	}
	var listed struct{ Items []object }
	text, err := list.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &listed)
	}
	if err != nil {
		return nil, fmt.Errorf("read the Queues: %w", err)
	}
	q.objects = listed.Items
	slices.SortFunc(q.objects, func(a, b object) int { return cmp.Compare(a.Name, b.Name) })
	var defined []config.QueueObject
	for _, o := range q.objects {
		defined = append(defined, config.QueueObject{Name: o.Name, Spec: o.Spec})
	}
	return defined, nil
}

// Show writes, in the background, the statuses that have changed. refusal says why the
// Queues as last read are not in force, or is nil. The snapshot and its decision are nil if there is none yet.
func (q *Queues) Show(refusal error, snapshot *wire.Snapshot, decision *wire.Decision) {
	if len(q.objects) == 0 {
		return
	}
	var standings map[string]*standing
	if snapshot != nil && decision != nil {
		standings = standingsOf(snapshot, decision)
	}
	var changed []object
	for _, o := range q.objects {
		next := status{Conditions: slices.Clone(o.Status.Conditions), standing: o.Status.standing}
		if standings != nil {
			next.standing = *cmp.Or(standings[o.Name], &standing{})
		}
		next.judge(o.Generation, refusal)
		if !equality.Semantic.DeepEqual(next.Conditions, o.Status.Conditions) || !equality.Semantic.DeepEqual(next.standing, o.Status.standing) {
			o.Status = next
			changed = append(changed, o)
		}
	}
	select {
	case q.changes <- changed:
	default:
	}
}

func (q *Queues) writeChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case changed := <-q.changes:
			for _, o := range changed {
				if err := q.write(ctx, o); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
					q.log.Error("write a Queue's status", "queue", o.Name, "error", err)
				}
			}
		}
	}
}

// judge blames a refusal only on the Queues that are new or edited, since the others are in force as they stand.
func (s *status) judge(generation int64, refusal error) {
	condition := metav1.Condition{Type: accepted, Status: metav1.ConditionTrue, ObservedGeneration: generation, Reason: "InForce", Message: "The queue is in force."}
	last := meta.FindStatusCondition(s.Conditions, accepted)
	if refusal != nil && (last == nil || last.Status != metav1.ConditionTrue || last.ObservedGeneration != generation) {
		condition.Status, condition.Reason = metav1.ConditionFalse, "InvalidConfig"
		condition.Message = fmt.Sprintf("%.*s", longestMessage, refusal.Error())
	}
	meta.SetStatusCondition(&s.Conditions, condition)
}

func (q *Queues) write(ctx context.Context, o object) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": o.Status}})
	if err == nil {
		_, err = q.writer.Patch(ctx, o.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}
