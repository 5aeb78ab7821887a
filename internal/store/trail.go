package store

import (
	"encoding/json"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

// preemptionColumns holds changes column by column, so that one statement writes them all.
type preemptionColumns struct {
	opened, age, lost                         []int64
	container, state, event, app, queue, node []string
	partition, resources, selector, message   []string
	forQueue, forApp, forRequest              []string
	closed, stuck                             []bool
	size                                      []float64
	deadline                                  []pgtype.Timestamptz
}

// changedPreemptions reads the parameters of preemptionColumns.after. An empty event is a container that has gone.
const changedPreemptions = `unnest($4::bigint[], $5::bigint[], $6::bigint[], $7::text[], $8::text[], $9::text[],
		$10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[], $16::text[], $17::text[],
		$18::text[], $19::text[], $20::boolean[], $21::boolean[], $22::float8[], $23::timestamptz[])
	AS n (opened, age, lost, container, state, event, app, queue, node, partition, resources, selector, message,
		for_queue, for_app, for_request, closed, stuck, size, deadline)`

func (c *preemptionColumns) after(r *Round) []any {
	return []any{r.Input.ID, r.Input.Time.Time(), r.clock,
		c.opened, c.age, c.lost, c.container, c.state, c.event, c.app, c.queue, c.node, c.partition, c.resources,
		c.selector, c.message, c.forQueue, c.forApp, c.forRequest, c.closed, c.stuck, c.size, c.deadline}
}

func (c *preemptionColumns) add(p *audit.Preemption) {
	event, claimant := p.Event, &wire.Claimant{}
	if event == nil {
		event = &wire.Event{}
	}
	if event.For != nil {
		claimant = event.For
	}
	resources := []byte("{}")
	if len(event.Resources) > 0 {
		resources, _ = json.Marshal(event.Resources)
	}
	c.opened = append(c.opened, p.Opened)
	c.age = append(c.age, p.AgeSeconds)
	c.lost = append(c.lost, p.LostSeconds)
	c.container = append(c.container, p.Container)
	c.state = append(c.state, string(p.State))
	c.event = append(c.event, string(event.Type))
	c.app = append(c.app, event.App)
	c.queue = append(c.queue, event.Queue)
	c.node = append(c.node, event.Node)
	c.partition = append(c.partition, p.Partition)
	c.resources = append(c.resources, string(resources))
	c.selector = append(c.selector, event.Selector)
	c.message = append(c.message, event.Message)
	c.forQueue = append(c.forQueue, claimant.Queue)
	c.forApp = append(c.forApp, claimant.App)
	c.forRequest = append(c.forRequest, claimant.Request)
	c.closed = append(c.closed, p.Closed)
	c.stuck = append(c.stuck, event.Stuck)
	c.size = append(c.size, p.Size)
	c.deadline = append(c.deadline, pgtype.Timestamptz{Time: event.Deadline, Valid: !event.Deadline.IsZero()})
}

func (r *Round) queuePreemptions(batch *pgx.Batch, changes []audit.Preemption) {
	var opened, reordered, ended preemptionColumns
	for i := range changes {
		switch p := &changes[i]; {
		case p.Opened == r.Input.ID:
			opened.add(p)
		case p.Event != nil && p.Event.Type != wire.Cancel:
			reordered.add(p)
		default:
			ended.add(p)
		}
	}
	if ended.opened != nil {
		// The row keeps the reason for which the container was chosen.
		batch.Queue(`
			UPDATE preemptions p SET state = n.state::preemption_state, stuck = n.stuck,
				event = coalesce(nullif(n.event, ''), p.event), cancel_message = nullif(n.message, ''),
				age_seconds = n.age, lost_seconds = n.lost,
				closed_decision = CASE WHEN n.closed THEN $1::bigint END,
				closed_at = CASE WHEN n.closed THEN $2::timestamptz END,
				closed_recorded_at = CASE WHEN n.closed THEN $3::timestamptz END
			FROM `+changedPreemptions+`
			WHERE p.opened_decision = n.opened AND p.container = n.container`, ended.after(r)...)
	}
	if reordered.opened != nil {
		// A warning that starts again keeps the record of the kill that was ordered before it.
		batch.Queue(`
			UPDATE preemptions p SET state = n.state::preemption_state, event = n.event,
				deadline = coalesce(n.deadline, p.deadline), age_seconds = n.age, lost_seconds = n.lost, size = n.size,
				queue = n.queue, partition = n.partition, resources = n.resources::jsonb,
				selector = n.selector, message = n.message,
				for_queue = nullif(n.for_queue, ''), for_app = nullif(n.for_app, ''), for_request = nullif(n.for_request, ''),
				killed_decision = CASE WHEN n.state = 'killed' AND p.state <> 'killed' THEN $1::bigint ELSE p.killed_decision END,
				killed_at = CASE WHEN n.state = 'killed' AND p.state <> 'killed' THEN $2::timestamptz ELSE p.killed_at END,
				closed_decision = CASE WHEN n.closed THEN $1 END,
				closed_at = CASE WHEN n.closed THEN $2 END,
				closed_recorded_at = CASE WHEN n.closed THEN $3::timestamptz END
			FROM `+changedPreemptions+`
			WHERE p.opened_decision = n.opened AND p.container = n.container`, reordered.after(r)...)
	}
	if opened.opened != nil {
		batch.Queue(`
			INSERT INTO preemptions (opened_decision, opened_at, recorded_at, cluster, container, state, event, app, queue,
				node, partition, resources, selector, message, for_queue, for_app, for_request, deadline, age_seconds,
				lost_seconds, size, killed_decision, killed_at, closed_decision, closed_at, closed_recorded_at)
			SELECT $1::bigint, $2::timestamptz, $3::timestamptz, $24, container, state::preemption_state, event, app, queue,
				node, partition, resources::jsonb, selector, message,
				nullif(for_queue, ''), nullif(for_app, ''), nullif(for_request, ''), deadline, age, lost, size,
				CASE WHEN state = 'killed' THEN $1 END, CASE WHEN state = 'killed' THEN $2 END,
				CASE WHEN closed THEN $1 END, CASE WHEN closed THEN $2 END, CASE WHEN closed THEN $3 END
			FROM `+changedPreemptions, append(opened.after(r), r.request.Cluster.Name)...)
	}
}

// claimColumns is like preemptionColumns.
type claimColumns struct {
	opened, count                              []int64
	app, request, node, state, queue, selector []string
	victims                                    []string
}

const changedClaims = `unnest($4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::text[], $9::text[],
		$10::text[], $11::text[], $12::text[])
	AS n (opened, count, app, request, node, state, queue, selector, victims)`

func (c *claimColumns) after(r *Round) []any {
	return []any{r.Input.ID, r.Input.Time.Time(), r.clock,
		c.opened, c.count, c.app, c.request, c.node, c.state, c.queue, c.selector, c.victims}
}

func (c *claimColumns) add(change *audit.Claim) {
	claim := change.Claim
	if claim == nil {
		claim = &wire.Claim{}
	}
	c.opened = append(c.opened, change.Opened)
	c.count = append(c.count, claim.Count)
	c.app = append(c.app, change.App)
	c.request = append(c.request, change.Request)
	c.node = append(c.node, change.Node)
	c.state = append(c.state, string(change.State))
	c.queue = append(c.queue, claim.Queue)
	c.selector = append(c.selector, claim.Selector)
	c.victims = append(c.victims, arrayLiteral(claim.Victims))
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral writes a text[] as text, because Postgres has no array of arrays of different lengths.
func arrayLiteral(elements []string) string {
	quoted := make([]string, len(elements))
	for i, element := range elements {
		quoted[i] = `"` + arrayEscapes.Replace(element) + `"`
	}
	return "{" + strings.Join(quoted, ",") + "}"
}

func (r *Round) queueClaims(batch *pgx.Batch, changes []audit.Claim) {
	var opened, changed claimColumns
	for i := range changes {
		if changes[i].Opened == r.Input.ID {
			opened.add(&changes[i])
		} else {
			changed.add(&changes[i])
		}
	}
	if changed.opened != nil {
		batch.Queue(`
			UPDATE claims c SET state = n.state::claim_state, count = greatest(c.count, n.count),
				selector = coalesce(nullif(n.selector, ''), c.selector),
				victims = c.victims || ARRAY(SELECT unnest(n.victims::text[]) EXCEPT SELECT unnest(c.victims) ORDER BY 1),
				ready_decision = coalesce(c.ready_decision, CASE WHEN n.state IN ('ready', 'met') THEN $1::bigint END),
				ready_at = coalesce(c.ready_at, CASE WHEN n.state IN ('ready', 'met') THEN $2::timestamptz END),
				closed_decision = CASE WHEN n.state IN ('met', 'dropped') THEN $1 END,
				closed_at = CASE WHEN n.state IN ('met', 'dropped') THEN $2 END,
				closed_recorded_at = CASE WHEN n.state IN ('met', 'dropped') THEN $3::timestamptz END
			FROM `+changedClaims+`
			WHERE c.opened_decision = n.opened AND c.app = n.app AND c.request = n.request AND c.node = n.node`,
			changed.after(r)...)
	}
	if opened.opened != nil {
		// A reservation and a request of one app may share an id, and so a row.
		batch.Queue(`
			INSERT INTO claims (opened_decision, opened_at, recorded_at, cluster, app, request, node, state, count,
				queue, selector, victims, ready_decision, ready_at)
			SELECT $1::bigint, $2::timestamptz, $3::timestamptz, $13, app, request, node, state::claim_state, count,
				queue, selector, victims::text[], CASE WHEN state = 'ready' THEN $1 END, CASE WHEN state = 'ready' THEN $2 END
			FROM `+changedClaims+` ON CONFLICT DO NOTHING`, append(opened.after(r), r.request.Cluster.Name)...)
	}
}

func (r *Round) queueOffers(batch *pgx.Batch, taken []memory.Offer) {
	if len(taken) == 0 {
		return
	}
	var apps, containers []string
	for _, offer := range taken {
		apps, containers = append(apps, offer.App), append(containers, offer.Container)
	}
	batch.Queue(`DELETE FROM offers WHERE cluster = $1 AND (app, container) IN (SELECT * FROM unnest($2::text[], $3::text[]))`,
		r.request.Cluster.Name, apps, containers)
}
