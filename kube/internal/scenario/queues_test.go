//go:build kube

package scenario

import (
	"strings"
	"syscall"
	"testing"
)

// awaitQueue waits for a row of the table that a user with no rights of its own is shown.
func (w *world) awaitQueue(row string) {
	w.Helper()
	var table string
	if !poll(func() bool {
		table = w.kubectl("get", "queues", "--as=someone")
		return strings.Contains(strings.Join(strings.Fields(table), " ")+" ", " "+row+" ")
	}) {
		w.Fatalf("waited in vain for %q in\n%s", row, table)
	}
}

func TestQueueResource(t *testing.T) {
	w := newWorld(t)
	w.setConfig(`
queues: [{name: batch, guaranteed: {example.com/widget: 2}}]
namespaces: {team-batch: batch}
policy: {grace: 1s, maxWait: 0s}`)
	w.applyText(`
apiVersion: preemptd.io/v1alpha1
kind: Queue
metadata: {name: ads}
spec: {namespaces: [team-ads], guaranteed: {example.com/widget: 2}, minRuntime: 5m, weight: 1.5}
---
apiVersion: preemptd.io/v1alpha1
kind: Queue
metadata: {name: batch}`)
	w.addNode("n1", 4)
	w.borrow("sweep", 2, 2)
	b := w.enforce()
	w.awaitQueue("batch example.com/widget=2 example.com/widget=4 2 0 True")

	patch := func(spec string, more ...string) error {
		_, err := w.plane.kubectl(append([]string{"patch", "queue", "ads", "--type=merge", "--patch", `{"spec": ` + spec + "}"}, more...)...)
		return err
	}
	for _, spec := range []string{`{"guaranteed": {"cpu": "lots"}}`, `{"guaranteedPercent": 5}`, `{"minRuntime": "soon"}`, `{"weight": -1}`} {
		if err := patch(spec); err == nil || !strings.Contains(err.Error(), "is invalid") {
			t.Errorf("the schema's answer to %s is %v", spec, err)
		}
	}
	if err := patch(`{"weight": 9}`, "--as=someone"); err == nil || !strings.Contains(err.Error(), "Forbidden") {
		t.Errorf("a team's edit of its queue got %v", err)
	}

	// The last good guarantee still holds after a bad edit, and for the next leader.
	w.must(patch(`{"parent": "nobody"}`))
	w.awaitQueue("ads example.com/widget=2 0 0 0 False")
	if why := w.kubectl("get", "queue", "ads", "--output=jsonpath={.status.conditions[0].message}"); !strings.Contains(why, `queue "ads"`) || !strings.Contains(why, "nobody") {
		t.Errorf("the refusal says %q", why)
	}
	b.end(syscall.SIGTERM)
	w.enforce()
	w.submit(ads, "rank", 1, 2)
	w.awaitCount("rank", "running", life.running, 1)
	w.awaitQueue("batch example.com/widget=2 example.com/widget=2 1 1 over_share True")

	w.must(patch(`{"parent": null}`))
	w.awaitQueue("ads example.com/widget=2 example.com/widget=2 1 0 True")
}
