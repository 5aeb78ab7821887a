-- A cancel, or with an empty event a container that has gone. The row keeps the reason for which it was chosen.
UPDATE preemptions p SET state = n.state::preemption_state, stuck = n.stuck, age_seconds = n.age, lost_seconds = n.lost,
    event = coalesce(nullif(n.event, ''), p.event), cancel_message = coalesce(nullif(n.message, ''), p.cancel_message),
    frozen = n.event = '' AND n.lost < n.age AND (
        SELECT c.frozen AND c.taken_at >= p.started_at FROM latest_checkpoints l JOIN checkpoints c ON c.id = l.record_id
        WHERE (l.cluster, l.app, l.task) = (p.cluster, p.app, p.task)) IS TRUE,
    closed_decision = CASE WHEN n.closed THEN @decision::bigint END,
    closed_at = CASE WHEN n.closed THEN @time::timestamptz END,
    closed_recorded_at = CASE WHEN n.closed THEN @recorded_at::timestamptz END
FROM unnest(@opened::bigint[], @container::text[], @state::text[], @stuck::boolean[], @age::bigint[], @lost::bigint[],
            @event::text[], @message::text[], @closed::boolean[])
     AS n (opened, container, state, stuck, age, lost, event, message, closed)
WHERE p.opened_decision = n.opened AND p.container = n.container
