package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/preemptd/preemptd/wire"
)

// queueMessages writes the messages, and within them the actions, that differ from the stored ones.
func (r *Round) queueMessages(batch *pgx.Batch, messages []wire.Message) error {
	var changed struct {
		apps            []string
		digests, bodies [][]byte
	}
	var actions struct {
		apps, containers, types []string
		deadlines               []time.Time
	}
	var revised []string
	for i := range messages {
		message := &messages[i]
		body, err := json.Marshal(message)
		if err != nil {
			return err
		}
		digest := sha256.Sum256(body)
		stored, known := r.digests[message.App]
		delete(r.digests, message.App)
		if bytes.Equal(stored, digest[:]) {
			continue
		}
		if known {
			revised = append(revised, message.App)
		}
		changed.apps = append(changed.apps, message.App)
		changed.digests = append(changed.digests, digest[:])
		changed.bodies = append(changed.bodies, body)
		for _, action := range message.Actions {
			actions.apps = append(actions.apps, message.App)
			actions.containers = append(actions.containers, action.Container)
			actions.types = append(actions.types, string(action.Action))
			actions.deadlines = append(actions.deadlines, action.Deadline)
		}
	}

	name, withdrawn := r.request.Cluster.Name, slices.Collect(maps.Keys(r.digests))
	if len(withdrawn) > 0 {
		batch.Queue(`DELETE FROM messages WHERE cluster = $1 AND app = ANY($2)`, name, withdrawn)
	}
	if stale := slices.Concat(revised, withdrawn); len(stale) > 0 {
		batch.Queue(`
			DELETE FROM actions WHERE cluster = $1 AND (app, container) IN (
				SELECT app, container FROM actions WHERE cluster = $1 AND app = ANY($2)
				EXCEPT SELECT * FROM unnest($3::text[], $4::text[]))`, name, stale, actions.apps, actions.containers)
	}
	if len(changed.apps) > 0 {
		batch.Queue(`
			INSERT INTO messages (cluster, app, digest, body) SELECT $1, * FROM unnest($2::text[], $3::bytea[], $4::bytea[])
			ON CONFLICT (cluster, app) DO UPDATE SET digest = excluded.digest, body = excluded.body`,
			name, changed.apps, changed.digests, changed.bodies)
	}
	if len(actions.apps) > 0 {
		batch.Queue(`
			INSERT INTO actions AS a (cluster, app, container, action, deadline)
			SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::timestamptz[])
			ON CONFLICT (cluster, app, container) DO UPDATE SET action = excluded.action, deadline = excluded.deadline
			WHERE (a.action, a.deadline) <> (excluded.action, excluded.deadline)`,
			name, actions.apps, actions.containers, actions.types, actions.deadlines)
	}
	return nil
}

// Message returns the JSON of an app's message, or ErrNotFound. A message
// lapses with its decision, because then the scheduler obeys it no more.
func (s *Store) Message(ctx context.Context, app App) ([]byte, error) {
	var body []byte
	err := s.appPool.QueryRow(ctx, `
		SELECT body FROM messages JOIN clusters ON name = cluster
		WHERE cluster = $1 AND app = $2 AND expires_at > now()`, app.Cluster, app.ID).Scan(&body)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNotFound
	}
	return body, err
}

// Heartbeat is Authenticate and a task's question in one read. Whether the
// Caller may have the answer is still to be checked.
func (s *Store) Heartbeat(ctx context.Context, secret string, app App, container string) (Caller, wire.Heartbeat, error) {
	var action pgtype.Text
	var deadline pgtype.Timestamptz
	caller, err := s.authenticate(ctx, `
		SELECT caller.*, a.action, a.deadline FROM caller_of($1) caller
		LEFT JOIN actions a ON a.cluster = $2 AND a.app = $3 AND a.container = $4
			AND (SELECT expires_at > now() FROM clusters WHERE name = $2)`,
		secret, []any{app.Cluster, app.ID, container}, &action, &deadline)
	if !action.Valid {
		return caller, wire.Heartbeat{Action: wire.ActionNone}, err
	}
	return caller, wire.Heartbeat{Preempted: true, Action: wire.ActionType(action.String), Deadline: deadline.Time.UTC()}, err
}
