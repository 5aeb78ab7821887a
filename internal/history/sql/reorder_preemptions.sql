-- A new warning or kill for preemptions that are open. A warning that starts again keeps the record of the kill before it.
UPDATE preemptions p SET state = n.state::preemption_state, event = n.event, deadline = coalesce(n.deadline, p.deadline),
    age_seconds = n.age, lost_seconds = n.lost, size = n.size, queue = n.queue, partition = n.partition, resources = n.resources::jsonb,
    selector = n.selector, message = n.message, move_to = nullif(n.move_to, ''), asked = coalesce(nullif(n.asked, ''), p.asked),
    for_queue = nullif(n.for_queue, ''), for_app = nullif(n.for_app, ''), for_request = nullif(n.for_request, ''), for_user = nullif(n.for_user, ''),
    first_for = coalesce(p.first_for, CASE WHEN (p.for_app, p.for_request) <> (n.for_app, n.for_request)
        THEN jsonb_build_object('queue', p.for_queue, 'app', p.for_app, 'request', p.for_request) END),
    killed_decision = CASE WHEN n.state = 'killed' AND p.state <> 'killed' THEN @decision::bigint ELSE p.killed_decision END,
    killed_at = CASE WHEN n.state = 'killed' AND p.state <> 'killed' THEN @time::timestamptz ELSE p.killed_at END,
    closed_decision = CASE WHEN n.closed THEN @decision END,
    closed_at = CASE WHEN n.closed THEN @time END,
    closed_recorded_at = CASE WHEN n.closed THEN @recorded_at::timestamptz END
FROM unnest(@opened::bigint[], @container::text[], @state::text[], @event::text[], @queue::text[], @partition::text[],
            @resources::text[], @selector::text[], @message::text[], @deadline::timestamptz[], @age::bigint[], @lost::bigint[], @size::float8[],
            @move_to::text[], @for_queue::text[], @for_app::text[], @for_request::text[], @for_user::text[], @closed::boolean[], @asked::text[])
     AS n (opened, container, state, event, queue, partition, resources, selector, message, deadline, age, lost, size,
           move_to, for_queue, for_app, for_request, for_user, closed, asked)
WHERE p.opened_decision = n.opened AND p.container = n.container
