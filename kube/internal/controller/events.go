package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	// eventBacklog is large enough for a round that warns thousands of pods.
	// The recorder of client-go drops all but the first thousand.
	eventBacklog    = 20_000
	parallelEvents  = 4
	maxMessageBytes = 1024
)

// eventWriter creates Events in the background, so that they never delay a round.
type eventWriter struct {
	api     kubernetes.Interface
	log     *slog.Logger
	metrics *metrics
	backlog chan *corev1.Event
}

func startEventWriter(ctx context.Context, api kubernetes.Interface, log *slog.Logger, metrics *metrics) *eventWriter {
	w := &eventWriter{api: api, log: log, metrics: metrics, backlog: make(chan *corev1.Event, eventBacklog)}
	for range parallelEvents {
		go w.run(ctx)
	}
	return w
}

func reference(kind string, object *metav1.ObjectMeta) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: object.Namespace, Name: object.Name, UID: object.UID}
}

func (w *eventWriter) send(about corev1.ObjectReference, kind, reason, message string) {
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes-len("…")], "") + "…"
	}
	now := metav1.Now()
	select {
	case w.backlog <- &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: component + "." + strings.ToLower(rand.Text())},
		InvolvedObject: about, Type: kind, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: component}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}:
	default:
		w.metrics.writes.WithLabelValues("event", "dropped").Inc()
	}
}

func (w *eventWriter) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.backlog:
			w.create(ctx, event)
		}
	}
}

func (w *eventWriter) create(ctx context.Context, event *corev1.Event) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := w.api.CoreV1().Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
	w.metrics.wrote("event", err)
	if err != nil {
		w.log.Warn("an Event was lost", "reason", event.Reason, "namespace", event.Namespace, "name", event.InvolvedObject.Name, "error", err)
	}
}
