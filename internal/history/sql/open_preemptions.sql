INSERT INTO preemptions (opened_decision, opened_at, recorded_at, cluster, container, state, event, app, queue, node, partition,
    resources, selector, message, deadline, age_seconds, lost_seconds, size, task, asked, started_at, stateless,
    move_to, app_user, for_queue, for_app, for_request, for_user, killed_decision, killed_at, closed_decision, closed_at, closed_recorded_at)
SELECT @decision::bigint, @time::timestamptz, @recorded_at::timestamptz, @cluster, container, state::preemption_state, event, app, queue, node, partition,
    resources::jsonb, selector, message, deadline, age, lost, size, nullif(task, ''), nullif(asked, ''), started, stateless,
    nullif(move_to, ''), nullif(app_user, ''), nullif(for_queue, ''), nullif(for_app, ''), nullif(for_request, ''), nullif(for_user, ''),
    CASE WHEN state = 'killed' THEN @decision END, CASE WHEN state = 'killed' THEN @time END,
    CASE WHEN closed THEN @decision END, CASE WHEN closed THEN @time END, CASE WHEN closed THEN @recorded_at END
FROM unnest(@container::text[], @state::text[], @event::text[], @app::text[], @queue::text[], @node::text[], @partition::text[],
            @resources::text[], @selector::text[], @message::text[], @deadline::timestamptz[], @age::bigint[], @lost::bigint[], @size::float8[],
            @move_to::text[], @app_user::text[], @for_queue::text[], @for_app::text[], @for_request::text[], @for_user::text[], @closed::boolean[],
            @task::text[], @asked::text[], @started::timestamptz[], @stateless::boolean[])
     AS n (container, state, event, app, queue, node, partition, resources, selector, message, deadline, age, lost, size,
           move_to, app_user, for_queue, for_app, for_request, for_user, closed, task, asked, started, stateless)
