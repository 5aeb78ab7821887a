INSERT INTO shadow_preemptions (cluster, opened_decision, opened_at, recorded_at, state, resources, deadline, pending_since,
    age_seconds, lost_seconds, stateless, event, container, app, queue, node, partition, selector, message,
    app_user, move_to, for_queue, for_app, for_user, for_request)
SELECT @cluster, @decision::bigint, @time::timestamptz, @recorded_at::timestamptz, state::shadow_state, resources::jsonb, deadline, pending_since,
    age, lost, stateless, event, container, app, queue, node, partition, selector, message,
    nullif(app_user, ''), nullif(move_to, ''), nullif(for_queue, ''), nullif(for_app, ''), nullif(for_user, ''), nullif(for_request, '')
FROM unnest(@state::text[], @resources::text[], @deadline::timestamptz[], @pending_since::timestamptz[], @age::bigint[], @lost::bigint[],
            @stateless::boolean[], @event::text[], @container::text[], @app::text[], @queue::text[], @node::text[], @partition::text[],
            @selector::text[], @message::text[], @app_user::text[], @move_to::text[], @for_queue::text[], @for_app::text[], @for_user::text[], @for_request::text[])
     AS n (state, resources, deadline, pending_since, age, lost, stateless, event, container, app, queue, node, partition,
           selector, message, app_user, move_to, for_queue, for_app, for_user, for_request)
