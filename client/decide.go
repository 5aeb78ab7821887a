package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/preemptd/preemptd/wire"
)

// Decide runs one round. Every attempt carries the same new Idempotency-Key, so
// the round is decided once however often it is sent.
//
// Give ctx a deadline of about the time between rounds: once a newer snapshot
// can be taken, it is better than another attempt with this one.
func (c *Client) Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	return c.decide(ctx, snapshot, call{idempotencyKey: rand.Text()})
}

// DryRun answers as [Client.Decide] would, and the service writes nothing.
// Never obey the result.
func (c *Client) DryRun(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	return c.decide(ctx, snapshot, call{query: filters{"dryRun": true}})
}

func (c *Client) decide(ctx context.Context, snapshot *wire.Snapshot, call call) (*wire.Decision, error) {
	// A nil slice is Go's empty list, but its JSON, null, would be a missing field.
	sent := *snapshot
	if sent.Queues == nil {
		sent.Queues = []wire.Queue{}
	}
	if sent.Apps == nil {
		sent.Apps = []wire.App{}
	}
	call.method, call.path, call.body = http.MethodPost, []string{"decide"}, &sent
	decision, err := fetch[wire.Decision](ctx, c, call)
	if err == nil && decision.Cluster != snapshot.Cluster {
		return nil, fmt.Errorf("%w (it is no decision for the cluster %q)", errForeignReply, snapshot.Cluster)
	}
	return decision, err
}
