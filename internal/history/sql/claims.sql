-- One page of claims. page.go explains the shape and the arguments that all lists share.
SELECT t.cluster, app, request, t.queue, node, count, selector, victims, state::text, alternative, started_elsewhere,
       t.recorded_at, opened_at, ready_at, closed_at, opened_decision, coalesce(closed_decision, 0)
FROM (
    SELECT c.name AS cluster, span.*, q.name AS queue, q.during
    FROM clusters c, recorded_span(c.name, @since, @until, @by_decision) span, queues_below(c.name, @queue) q
    WHERE @clusters::text[] IS NULL OR c.name = ANY(@clusters) OFFSET 0
) lane, unnest(@states::text[]::claim_state[]) wanted, LATERAL (
    WITH matching AS NOT MATERIALIZED (
        SELECT * FROM claims
        WHERE cluster = lane.cluster AND state = wanted AND recorded_at BETWEEN lane.first AND least(lane.last, @at::timestamptz)
          AND CASE WHEN @by_decision THEN opened_at ELSE recorded_at END <@ tstzrange(@since, @until)
          -- Joining '' keeps the scan on the index of a narrower filter.
          AND (@queue = '' OR CASE WHEN @app = '' THEN queue ELSE queue || '' END = lane.queue AND opened_at <@ lane.during) AND (@app = '' OR app = @app)
          AND opened_decision + 0 <= @ceiling
          AND (recorded_at < @at OR opened_decision + 0 < @id OR opened_decision + 0 = @id AND ARRAY[app, request, node] > @keys)
    )
    -- Only the second kind is in the indexes of queues and apps.
    (SELECT * FROM matching WHERE wanted IN ('waiting', 'ready') ORDER BY recorded_at DESC FETCH FIRST (@limit::integer) ROWS WITH TIES)
    UNION ALL
    (SELECT * FROM matching WHERE NOT wanted IN ('waiting', 'ready') AND state IN ('met', 'dropped') ORDER BY recorded_at DESC FETCH FIRST (@limit::integer) ROWS WITH TIES)
) t
ORDER BY t.recorded_at DESC, opened_decision DESC, app, request, node LIMIT @limit
