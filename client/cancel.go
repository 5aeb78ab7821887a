package client

import (
	"context"
	"net/http"

	"github.com/preemptd/preemptd/wire"
)

// CancelOpen withdraws every warning, kill and claim of a cluster. The reason, which
// may be empty, goes to the audit trail. The cluster's next round decides afresh.
func (c *Client) CancelOpen(ctx context.Context, cluster, reason string) (*wire.Cancelled, error) {
	return fetch[wire.Cancelled](ctx, c, call{
		method: http.MethodPost, path: []string{"clusters", cluster, "cancel"}, query: filters{"reason": reason},
	})
}
