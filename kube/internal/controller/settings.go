package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// refreshConfig adopts the ConfigMap and the Queues if they have changed and are valid. They are read
// afresh each round, so an edit that calls a preemption off is never missed.
func (t *term) refreshConfig(ctx context.Context) error {
	object, err := t.control.CoreV1().ConfigMaps(t.Namespace).Get(ctx, ConfigName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: ConfigName}}
	} else if err != nil {
		return fmt.Errorf("read the ConfigMap %s: %w", ConfigName, err)
	}
	queues, err := t.queues.Read(ctx)
	if err != nil {
		return err
	}
	if text := config.Join(object.Data[config.Key], queues); t.judged == nil || *t.judged != text {
		if err := t.judgeConfig(ctx, object, queues); err != nil {
			return err
		}
		t.judged = &text
	}
	var snapshot *wire.Snapshot
	if t.current != nil {
		snapshot = t.current.Snapshot
	}
	t.queues.Show(t.refusal, snapshot, t.loop.Last())
	if t.config == nil {
		return fmt.Errorf("%w in the key %s of the ConfigMap %s/%s", bridge.ErrNoConfig, config.Key, t.Namespace, ConfigName)
	}
	return nil
}

func (t *term) judgeConfig(ctx context.Context, object *corev1.ConfigMap, queues []config.QueueObject) error {
	about := reference("ConfigMap", &object.ObjectMeta)
	candidate, err := t.checkConfig(ctx, object.Data[config.Key], queues)
	if _, invalid := errors.AsType[*bridge.InvalidConfigError](err); invalid {
		if candidate != nil {
			err = errors.New(candidate.NameQueues(err.Error()))
		}
		t.refusal = err
		t.metrics.configValid.Set(0)
		outcome := "The last good configuration stays in force."
		if t.config == nil {
			outcome = "Nothing is decided until it is put right."
		}
		t.Log.Error("the configuration is invalid", "error", err, "outcome", outcome)
		t.events.send(about, corev1.EventTypeWarning, "InvalidConfig", outcome+" "+err.Error())
		return nil
	} else if err != nil {
		return err
	}
	if saved := t.state; saved.config != candidate.Text {
		saved.config = candidate.Text
		if err := t.saveState(ctx, saved); err != nil {
			return err
		}
		t.events.send(about, corev1.EventTypeNormal, "ConfigAccepted", "The configuration is in force.")
	}
	t.config, t.refusal = candidate, nil
	t.metrics.configValid.Set(1)
	t.Log.Info("the configuration is in force", "queues", len(candidate.Queues))
	return nil
}

// checkConfig has the service try the queues and the policy on an empty cluster.
func (t *term) checkConfig(ctx context.Context, text string, queues []config.QueueObject) (*config.Config, error) {
	candidate, err := config.Parse(text, queues...)
	if err != nil {
		return nil, &bridge.InvalidConfigError{Err: err}
	}
	t.turn.Unlock()
	defer t.turn.Lock()
	return candidate, t.loop.Check(ctx, translate.Trial(candidate))
}

// FollowConfig is for a replica that does not lead. The function that it returns gives the configuration in force, or nil.
func FollowConfig(ctx context.Context, api *rest.Config, namespace string, every time.Duration) (func() *config.Config, error) {
	client, err := newClient(api)
	if err != nil {
		return nil, err
	}
	var latest atomic.Pointer[config.Config]
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		// What cannot be read leaves the last one in force, as it does for the leader.
		if saved, err := loadState(ctx, client.CoreV1().ConfigMaps(namespace)); err == nil && (latest.Load() == nil || latest.Load().Text != saved.config) {
			if restored, err := config.Restore(saved.config); err == nil {
				latest.Store(restored)
			}
		}
	}, every)
	return latest.Load, nil
}
