package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

// column is one field of every row, so that one statement can write them all.
func column[R, V any](rows []R, field func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

// changedPreemptions reads the parameters of preemptionArguments. An empty event is a container that has gone.
const changedPreemptions = `unnest($4::bigint[], $5::bigint[], $6::bigint[], $7::text[], $8::text[], $9::text[],
		$10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[], $16::text[], $17::text[],
		$18::text[], $19::text[], $20::boolean[], $21::boolean[], $22::float8[], $23::timestamptz[],
		$24::text[], $25::text[], $26::text[])
	AS n (opened, age, lost, container, state, event, app, queue, node, partition, resources, selector, message,
		for_queue, for_app, for_request, closed, stuck, size, deadline, move_to, app_user, for_user)`

func (r *Round) preemptionArguments(changes []*audit.Preemption) []any {
	type change = *audit.Preemption
	events := column(changes, func(p change) *wire.Event { return cmp.Or(p.Event, &wire.Event{}) })
	claimants := column(events, func(e *wire.Event) wire.Claimant { return *cmp.Or(e.For, &wire.Claimant{}) })
	return []any{r.Input.ID, r.Input.Time.Time(), r.clock,
		column(changes, func(p change) int64 { return p.Opened }),
		column(changes, func(p change) int64 { return p.AgeSeconds }),
		column(changes, func(p change) int64 { return p.LostSeconds }),
		column(changes, func(p change) string { return p.Container }),
		column(changes, func(p change) string { return string(p.State) }),
		column(events, func(e *wire.Event) string { return string(e.Type) }),
		column(events, func(e *wire.Event) string { return e.App }),
		column(events, func(e *wire.Event) string { return e.Queue }),
		column(events, func(e *wire.Event) string { return e.Node }),
		column(changes, func(p change) string { return p.Partition }),
		column(events, func(e *wire.Event) string { return resourcesJSON(e.Resources) }),
		column(events, func(e *wire.Event) string { return e.Selector }),
		column(events, func(e *wire.Event) string { return e.Message }),
		column(claimants, func(c wire.Claimant) string { return c.Queue }),
		column(claimants, func(c wire.Claimant) string { return c.App }),
		column(claimants, func(c wire.Claimant) string { return c.Request }),
		column(changes, func(p change) bool { return p.Closed }),
		column(events, func(e *wire.Event) bool { return e.Stuck }),
		column(changes, func(p change) float64 { return p.Size }),
		column(events, func(e *wire.Event) zeronull.Timestamptz { return zeronull.Timestamptz(e.Deadline) }),
		column(events, func(e *wire.Event) string { return e.MoveTo }),
		column(events, func(e *wire.Event) string { return r.userOf(e.App) }),
		column(claimants, func(c wire.Claimant) string { return r.userOf(c.App) }),
	}
}

func resourcesJSON(resources wire.Resources) string {
	text, _ := json.Marshal(resources) // A nil map is {}.
	return string(text)
}

func (r *Round) queuePreemptions(batch *pgx.Batch, changes []audit.Preemption) {
	var opened, reordered, ended []*audit.Preemption
	for i := range changes {
		switch p := &changes[i]; {
		case p.Opened == r.Input.ID:
			opened = append(opened, p)
		case p.Event != nil && p.Event.Type != wire.Cancel:
			reordered = append(reordered, p)
		default:
			ended = append(ended, p)
		}
	}
	r.queueEndedPreemptions(batch, ended)
	if len(reordered) > 0 {
		// A warning that starts again keeps the record of the kill that was ordered before it.
		batch.Queue(`
			UPDATE preemptions p SET state = n.state::preemption_state, event = n.event,
				deadline = coalesce(n.deadline, p.deadline), age_seconds = n.age, lost_seconds = n.lost, size = n.size,
				queue = n.queue, partition = n.partition, resources = n.resources::jsonb,
				selector = n.selector, message = n.message,
				for_queue = nullif(n.for_queue, ''), for_app = nullif(n.for_app, ''), for_request = nullif(n.for_request, ''),
				move_to = nullif(n.move_to, ''), for_user = nullif(n.for_user, ''),
				first_for = coalesce(p.first_for, CASE WHEN (p.for_app, p.for_request) <> (n.for_app, n.for_request)
					THEN jsonb_build_object('queue', p.for_queue, 'app', p.for_app, 'request', p.for_request) END),
				killed_decision = CASE WHEN n.state = 'killed' AND p.state <> 'killed' THEN $1::bigint ELSE p.killed_decision END,
				killed_at = CASE WHEN n.state = 'killed' AND p.state <> 'killed' THEN $2::timestamptz ELSE p.killed_at END,
				closed_decision = CASE WHEN n.closed THEN $1 END,
				closed_at = CASE WHEN n.closed THEN $2 END,
				closed_recorded_at = CASE WHEN n.closed THEN $3::timestamptz END
			FROM `+changedPreemptions+`
			WHERE p.opened_decision = n.opened AND p.container = n.container`, r.preemptionArguments(reordered)...)
	}
	if len(opened) > 0 {
		batch.Queue(`
			INSERT INTO preemptions (opened_decision, opened_at, recorded_at, cluster, container, state, event, app, queue,
				node, partition, resources, selector, message, for_queue, for_app, for_request, deadline, age_seconds,
				lost_seconds, size, killed_decision, killed_at, closed_decision, closed_at, closed_recorded_at, move_to, app_user, for_user)
			SELECT $1::bigint, $2::timestamptz, $3::timestamptz, $27, container, state::preemption_state, event, app, queue,
				node, partition, resources::jsonb, selector, message,
				nullif(for_queue, ''), nullif(for_app, ''), nullif(for_request, ''), deadline, age, lost, size,
				CASE WHEN state = 'killed' THEN $1 END, CASE WHEN state = 'killed' THEN $2 END,
				CASE WHEN closed THEN $1 END, CASE WHEN closed THEN $2 END, CASE WHEN closed THEN $3 END,
				nullif(move_to, ''), nullif(app_user, ''), nullif(for_user, '')
			FROM `+changedPreemptions, append(r.preemptionArguments(opened), r.request.Cluster.Name)...)
	}
}

func (r *Round) queueEndedPreemptions(batch *pgx.Batch, ended []*audit.Preemption) {
	if len(ended) > 0 {
		// The row keeps the reason for which the container was chosen.
		batch.Queue(`
			UPDATE preemptions p SET state = n.state::preemption_state, stuck = n.stuck,
				event = coalesce(nullif(n.event, ''), p.event), cancel_message = coalesce(nullif(n.message, ''), p.cancel_message),
				age_seconds = n.age, lost_seconds = n.lost,
				closed_decision = CASE WHEN n.closed THEN $1::bigint END,
				closed_at = CASE WHEN n.closed THEN $2::timestamptz END,
				closed_recorded_at = CASE WHEN n.closed THEN $3::timestamptz END
			FROM `+changedPreemptions+`
			WHERE p.opened_decision = n.opened AND p.container = n.container`, r.preemptionArguments(ended)...)
	}
}

const changedClaims = `unnest($4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::text[], $9::text[],
		$10::text[], $11::text[], $12::text[], $13::bigint[], $14::boolean[])
	AS n (opened, count, app, request, node, state, queue, selector, victims, alternative, elsewhere)`

func (r *Round) claimArguments(changes []audit.Claim) []any {
	claims := column(changes, func(c audit.Claim) *wire.Claim { return cmp.Or(c.Claim, &wire.Claim{}) })
	starts := audit.StartsIn(r.request.Cluster)
	return []any{r.Input.ID, r.Input.Time.Time(), r.clock,
		column(changes, func(c audit.Claim) int64 { return c.Opened }),
		column(claims, func(c *wire.Claim) int64 { return c.Count }),
		column(changes, func(c audit.Claim) string { return c.App }),
		column(changes, func(c audit.Claim) string { return c.Request }),
		column(changes, func(c audit.Claim) string { return c.Node }),
		column(changes, func(c audit.Claim) string { return string(c.State) }),
		column(claims, func(c *wire.Claim) string { return c.Queue }),
		column(claims, func(c *wire.Claim) string { return c.Selector }),
		column(claims, func(c *wire.Claim) string { return arrayLiteral(c.Victims) }),
		column(claims, func(c *wire.Claim) int64 { return c.Alternative }),
		column(changes, func(c audit.Claim) bool { return starts.Elsewhere(c, r.Input.Previous.Time) }),
	}
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral writes a text[] as text, because Postgres has no array of arrays of different lengths.
func arrayLiteral(elements []string) string {
	quoted := column(elements, func(element string) string { return `"` + arrayEscapes.Replace(element) + `"` })
	return "{" + strings.Join(quoted, ",") + "}"
}

func (r *Round) queueClaims(batch *pgx.Batch, changes []audit.Claim) {
	opened := slices.DeleteFunc(slices.Clone(changes), func(c audit.Claim) bool { return c.Opened != r.Input.ID })
	changed := slices.DeleteFunc(slices.Clone(changes), func(c audit.Claim) bool { return c.Opened == r.Input.ID })
	r.queueChangedClaims(batch, changed)
	if len(opened) > 0 {
		// A reservation and a request of one app may share an id, and so a row.
		batch.Queue(`
			INSERT INTO claims (opened_decision, opened_at, recorded_at, cluster, app, request, node, state, count,
				queue, selector, victims, alternative, ready_decision, ready_at)
			SELECT $1::bigint, $2::timestamptz, $3::timestamptz, $15, app, request, node, state::claim_state, count,
				queue, selector, victims::text[], alternative, CASE WHEN state = 'ready' THEN $1 END, CASE WHEN state = 'ready' THEN $2 END
			FROM `+changedClaims+` ON CONFLICT DO NOTHING`, append(r.claimArguments(opened), r.request.Cluster.Name)...)
	}
}

func (r *Round) queueChangedClaims(batch *pgx.Batch, changed []audit.Claim) {
	if len(changed) > 0 {
		batch.Queue(`
			UPDATE claims c SET state = n.state::claim_state, count = greatest(c.count, n.count),
				selector = coalesce(nullif(n.selector, ''), c.selector),
				alternative = CASE WHEN n.selector = '' THEN c.alternative ELSE n.alternative END, started_elsewhere = n.elsewhere,
				victims = c.victims || ARRAY(SELECT unnest(n.victims::text[]) EXCEPT SELECT unnest(c.victims) ORDER BY 1),
				ready_decision = coalesce(c.ready_decision, CASE WHEN n.state IN ('ready', 'met') THEN $1::bigint END),
				ready_at = coalesce(c.ready_at, CASE WHEN n.state IN ('ready', 'met') THEN $2::timestamptz END),
				closed_decision = CASE WHEN n.state IN ('met', 'dropped') THEN $1 END,
				closed_at = CASE WHEN n.state IN ('met', 'dropped') THEN $2 END,
				closed_recorded_at = CASE WHEN n.state IN ('met', 'dropped') THEN $3::timestamptz END
			FROM `+changedClaims+`
			WHERE c.opened_decision = n.opened AND c.app = n.app AND c.request = n.request AND c.node = n.node`,
			r.claimArguments(changed)...)
	}
}

func (r *Round) queueOffers(batch *pgx.Batch, taken []memory.Offer) {
	if len(taken) == 0 {
		return
	}
	batch.Queue(`DELETE FROM offers WHERE cluster = $1 AND (app, container) IN (SELECT * FROM unnest($2::text[], $3::text[]))`,
		r.request.Cluster.Name, column(taken, func(o memory.Offer) string { return o.App }),
		column(taken, func(o memory.Offer) string { return o.Container }))
}
