-- One page of shadow preemptions. page.go explains the shape and the arguments that all lists share.
SELECT t.cluster, container, app, coalesce(app_user, ''), t.queue, node, resources, state::text, event, selector, message, coalesce(move_to, ''),
       coalesce(for_queue, ''), coalesce(for_app, ''), coalesce(for_request, ''), lost_seconds, age_seconds,
       t.recorded_at, opened_at, opened_decision, followed_until, waited_until, coalesce(wait_outcome, ''), ended_at, coalesce(outcome, '')
FROM (
    SELECT c.name AS cluster, span.*, q.name AS queue, q.during
    FROM clusters c, recorded_span(c.name, @since, @until, @by_decision) span, queues_below(c.name, @queue) q
    WHERE @clusters::text[] IS NULL OR c.name = ANY(@clusters) OFFSET 0
) lane, unnest(@states::text[]::shadow_state[]) wanted, LATERAL (
    SELECT * FROM shadows_followed
    WHERE cluster = lane.cluster AND state = wanted AND recorded_at BETWEEN lane.first AND least(lane.last, @at::timestamptz)
      AND CASE WHEN @by_decision THEN opened_at ELSE recorded_at END <@ tstzrange(@since, @until)
      -- Joining '' keeps the scan on the index of a narrower filter.
      AND (@queue = '' OR CASE WHEN @app || @for_app || @container = '' THEN queue ELSE queue || '' END = lane.queue AND opened_at <@ lane.during)
      AND (@app = '' OR app = @app) AND (@for_app = '' OR for_app = @for_app) AND (@container = '' OR container = @container)
      AND opened_decision + 0 <= @ceiling
      AND (recorded_at < @at OR opened_decision + 0 < @id OR opened_decision + 0 = @id AND ARRAY[container] > @keys)
    ORDER BY recorded_at DESC FETCH FIRST (@limit::integer) ROWS WITH TIES
) t
ORDER BY t.recorded_at DESC, opened_decision DESC, container LIMIT @limit
