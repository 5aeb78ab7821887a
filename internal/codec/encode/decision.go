// Package encode writes decisions as JSON. The lists that grow with the apps
// are written by hand, because a library would make a large request a quarter slower.
package encode

import "github.com/preemptd/preemptd/wire"

// Decision is d as JSON. Its meaning is that of encoding/json's,
// except that a nil list or map is written as an empty one. Equal decisions give
// equal bytes.
func Decision(d *wire.Decision) []byte {
	w := &writer{out: make([]byte, 0, roughSize(d))}
	w.integer(`{"id":`, d.ID)
	w.text(`,"cluster":`, d.Cluster)
	w.time(`,"time":`, d.Time)
	w.time(`,"validUntil":`, d.ValidUntil)
	w.value(`,"policy":`, &d.Policy)
	if d.Adaptive != nil {
		w.texts(`,"adaptive":`, d.Adaptive)
	}
	w.value(`,"notices":`, d.Notices)
	w.value(`,"shares":`, d.Shares)
	objects(w, `,"events":`, d.Events, w.event)
	objects(w, `,"claims":`, d.Claims, w.claim)
	objects(w, `,"unserved":`, d.Unserved, w.unserved)
	objects(w, `,"messages":`, d.Messages, w.message)
	objects(w, `,"executionTypes":`, d.ExecutionTypes, w.executionCount)
	w.texts(`,"promotions":`, d.Promotions)
	objects(w, `,"observed":`, d.Observed, w.event)
	w.raw("}")
	return w.out
}

// roughSize is enough for most decisions, so that megabytes are not copied as they grow.
func roughSize(d *wire.Decision) int {
	size := 1024 + 320*len(d.Shares) + 200*len(d.Claims) + 200*len(d.Messages) + 120*len(d.ExecutionTypes)
	for _, events := range [][]wire.Event{d.Events, d.Observed} {
		for i := range events {
			// A victim is also named in its claim and in its app's message.
			size += 400 + len(events[i].Message) + 3*len(events[i].Container)
		}
	}
	for i := range d.Unserved {
		size += 160 + len(d.Unserved[i].Message)
	}
	return size
}

func (w *writer) event(e *wire.Event) {
	w.text(`"type":`, string(e.Type))
	w.text(`,"container":`, e.Container)
	w.text(`,"app":`, e.App)
	w.text(`,"queue":`, e.Queue)
	w.text(`,"node":`, e.Node)
	w.resources(`,"resources":`, e.Resources)
	w.text(`,"selector":`, e.Selector)
	w.text(`,"message":`, e.Message)
	w.integer(`,"lostSeconds":`, e.LostSeconds)
	w.boolean(`,"repeat":`, e.Repeat)
	if !e.Deadline.IsZero() {
		w.time(`,"deadline":`, e.Deadline)
	}
	if e.Grace != 0 {
		w.text(`,"grace":`, e.Grace.String())
	}
	if e.For != nil {
		w.text(`,"for":{"queue":`, e.For.Queue)
		w.text(`,"app":`, e.For.App)
		w.text(`,"request":`, e.For.Request)
		w.raw("}")
	}
	if e.Stuck {
		w.boolean(`,"stuck":`, true)
	}
	if e.MoveTo != "" {
		w.text(`,"moveTo":`, e.MoveTo)
	}
}

func (w *writer) claim(c *wire.Claim) {
	w.text(`"app":`, c.App)
	w.text(`,"request":`, c.Request)
	w.text(`,"queue":`, c.Queue)
	w.text(`,"node":`, c.Node)
	w.integer(`,"count":`, c.Count)
	w.text(`,"selector":`, c.Selector)
	w.texts(`,"victims":`, c.Victims)
	w.integer(`,"ready":`, c.Ready)
	if c.Gathering {
		w.boolean(`,"gathering":`, true)
	}
	if !c.GatheringSince.IsZero() {
		w.time(`,"gatheringSince":`, c.GatheringSince)
	}
	if c.Idle != nil {
		w.resources(`,"idle":`, c.Idle)
	}
	if !c.ReadyBy.IsZero() {
		w.time(`,"readyBy":`, c.ReadyBy)
	}
	if c.Alternative != 0 {
		w.integer(`,"alternative":`, c.Alternative)
	}
}

func (w *writer) unserved(u *wire.Unserved) {
	w.text(`"app":`, u.App)
	w.text(`,"request":`, u.Request)
	w.text(`,"queue":`, u.Queue)
	w.integer(`,"count":`, u.Count)
	w.text(`,"reason":`, string(u.Reason))
	w.text(`,"message":`, u.Message)
	if !u.Until.IsZero() {
		w.time(`,"until":`, u.Until)
	}
	if u.Wait != nil {
		w.value(`,"wait":`, u.Wait)
	}
	if u.Budget != "" {
		w.text(`,"budget":`, u.Budget)
	}
}

func (w *writer) message(m *wire.Message) {
	w.text(`"app":`, m.App)
	w.time(`,"deadline":`, m.Deadline)
	w.texts(`,"strict":`, m.Strict)
	w.resources(`,"fungible":{"resources":`, m.Fungible.Resources)
	w.texts(`,"containers":`, m.Fungible.Containers)
	objects(w, `},"actions":`, m.Actions, w.action)
}

func (w *writer) action(a *wire.Action) {
	w.text(`"container":`, a.Container)
	w.text(`,"action":`, string(a.Action))
	w.time(`,"deadline":`, a.Deadline)
}

func (w *writer) executionCount(c *wire.ExecutionCount) {
	w.text(`"app":`, c.App)
	w.text(`,"request":`, c.Request)
	w.integer(`,"guaranteed":`, c.Guaranteed)
	w.integer(`,"opportunistic":`, c.Opportunistic)
}
