-- One page of decisions. page.go explains the shape and the arguments that all lists share.
SELECT id, cluster, time, recorded_at, changed, observe_only, warns, kills, cancels, unreserves, observed, claims, unserved, engine_version,
       (SELECT true FROM inputs WHERE decision_id = t.id) IS NOT NULL
FROM (
    SELECT t.* FROM clusters c, recorded_span(c.name, @since, @until, @by_decision) span, unnest(@changed::boolean[]) wanted, LATERAL (
        SELECT * FROM decisions
        WHERE cluster = c.name AND changed = wanted AND recorded_at BETWEEN span.first AND least(span.last, @at::timestamptz)
          AND CASE WHEN @by_decision THEN time ELSE recorded_at END <@ tstzrange(@since, @until)
          AND (NOT @replayable OR (SELECT true FROM inputs WHERE decision_id = id))
          AND id + 0 <= @ceiling AND (recorded_at < @at OR id + 0 < @id)
        ORDER BY recorded_at DESC FETCH FIRST (@limit::integer) ROWS WITH TIES) t
    WHERE @clusters::text[] IS NULL OR c.name = ANY(@clusters)
    ORDER BY recorded_at DESC, id DESC LIMIT @limit
) t
ORDER BY recorded_at DESC, id DESC
