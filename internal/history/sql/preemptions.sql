-- One page of preemptions. page.go explains the shape and the arguments that all lists share.
SELECT t.cluster, container, app, t.queue, node, partition, resources, state::text, event, selector,
       message, coalesce(cancel_message, ''), coalesce(for_queue, ''), coalesce(for_app, ''), coalesce(for_request, ''),
       first_for, coalesce(move_to, ''), coalesce(app_user, ''), deadline, stuck, coalesce(outcome, ''),
       coalesce(asked, ''), frozen, given_up_at, stateless,
       CASE WHEN state <> 'cancelled' AND NOT stateless AND lost_seconds < age_seconds
            THEN started_at + make_interval(secs => age_seconds - lost_seconds) END,
       CASE WHEN state = 'warned' THEN lost_seconds WHEN given_up_at IS NOT NULL THEN age_seconds ELSE seconds_lost END,
       age_seconds, size, t.recorded_at, opened_at, killed_at, closed_at,
       opened_decision, coalesce(killed_decision, 0), coalesce(closed_decision, 0)
FROM (
    SELECT c.name AS cluster, span.*, q.name AS queue, q.during
    FROM clusters c, recorded_span(c.name, @since, @until, @by_decision) span, queues_below(c.name, @queue) q
    WHERE @clusters::text[] IS NULL OR c.name = ANY(@clusters) OFFSET 0
) lane, unnest(@states::text[]::preemption_state[]) wanted, LATERAL (
    WITH matching AS NOT MATERIALIZED (
        SELECT * FROM preemption_figures
        WHERE cluster = lane.cluster AND state = wanted AND recorded_at BETWEEN lane.first AND least(lane.last, @at::timestamptz)
          AND CASE WHEN @by_decision THEN opened_at ELSE recorded_at END <@ tstzrange(@since, @until)
          -- Joining '' keeps the scan on the index of a narrower filter.
          AND (@queue = '' OR CASE WHEN @app || @for_app || @container = '' THEN queue ELSE queue || '' END = lane.queue AND opened_at <@ lane.during)
          AND (@app = '' OR app = @app) AND (@for_app = '' OR for_app = @for_app) AND (@container = '' OR container = @container)
          AND opened_decision + 0 <= @ceiling
          AND (recorded_at < @at OR opened_decision + 0 < @id OR opened_decision + 0 = @id AND ARRAY[container] > @keys)
    )
    -- Only the second kind is in the indexes of queues and apps.
    (SELECT * FROM matching WHERE wanted = 'warned' ORDER BY recorded_at DESC FETCH FIRST (@limit::integer) ROWS WITH TIES)
    UNION ALL
    (SELECT * FROM matching WHERE NOT wanted = 'warned' AND state <> 'warned' ORDER BY recorded_at DESC FETCH FIRST (@limit::integer) ROWS WITH TIES)
) t
ORDER BY t.recorded_at DESC, opened_decision DESC, container LIMIT @limit
