package demo

import (
	"context"
	"net/http"
	"sync"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
)

// ownToken is a transport that makes itself a token when the service asks for one. The demo
// owns its database, and the first `preemptd token create` there must not stop its scheduler.
type ownToken struct {
	database serve.Database

	mutex  sync.Mutex
	secret string
	// made is the id of the token that it made, or 0.
	made int64
}

func (t *ownToken) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	reply, err := t.send(request)
	if err != nil || reply.StatusCode != http.StatusUnauthorized {
		return reply, err
	}
	reply.Body.Close()
	err = t.borrow(request.Context(), func(db *store.Store) error {
		issued, err := db.CreateToken(request.Context(), store.Grant{Name: "demo", Role: store.RoleAdmin, Clusters: []string{clusterName}})
		t.secret, t.made = issued.Token, issued.ID
		return err
	})
	if err != nil {
		return nil, err
	}
	return t.send(request)
}

func (t *ownToken) send(request *http.Request) (reply *http.Response, err error) {
	request = request.Clone(request.Context())
	if t.secret != "" {
		request.Header.Set("Authorization", "Bearer "+t.secret)
	}
	if request.Body, err = request.GetBody(); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

// revoke takes back the token that it made, if any.
func (t *ownToken) revoke(ctx context.Context) error {
	if t.made == 0 {
		return nil
	}
	return t.borrow(ctx, func(db *store.Store) error {
		_, err := db.RevokeToken(ctx, t.made, false)
		return err
	})
}

func (t *ownToken) borrow(ctx context.Context, use func(*store.Store) error) error {
	db, done, err := t.database.Borrow(ctx)
	if err != nil {
		return err
	}
	defer done()
	return use(db)
}
