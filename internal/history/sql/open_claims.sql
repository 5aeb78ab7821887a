INSERT INTO claims (opened_decision, opened_at, recorded_at, cluster, app, request, node, state, count,
    queue, selector, victims, alternative, ready_decision, ready_at)
SELECT @decision::bigint, @time::timestamptz, @recorded_at::timestamptz, @cluster, app, request, node, state::claim_state, count,
    queue, selector, victims::text[], alternative, CASE WHEN state = 'ready' THEN @decision END, CASE WHEN state = 'ready' THEN @time END
FROM unnest(@app::text[], @request::text[], @node::text[], @state::text[], @count::bigint[],
            @queue::text[], @selector::text[], @victims::text[], @alternative::bigint[])
     AS n (app, request, node, state, count, queue, selector, victims, alternative)
-- A reservation and a request of one app may share an id, and so a row.
ON CONFLICT DO NOTHING
