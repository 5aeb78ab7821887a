-- The summary of a period's shadow preemptions, and the count of each step.
WITH shadows AS MATERIALIZED (
    SELECT s.* FROM clusters c, recorded_span(c.name, @since, @until, @by_decision) span, LATERAL (
        SELECT cluster, state, opened_at, CASE WHEN @by_decision THEN opened_at ELSE recorded_at END AS at,
               ended_at, for_app, for_request, wait_outcome, waited_until, outcome
        FROM shadows_followed
        WHERE cluster = c.name AND state IN ('taken', 'spared', 'stand_in') AND recorded_at BETWEEN span.first AND span.last OFFSET 0) s
    WHERE (@clusters::text[] IS NULL OR c.name = ANY(@clusters)) AND s.at >= @since AND s.at < @until
      -- Most clusters have none, and are spared the search for their span.
      AND (SELECT true FROM shadow_preemptions WHERE cluster = c.name ORDER BY state LIMIT 1)
), taken AS (
    SELECT * FROM shadows WHERE state = 'taken'
), waits AS (
    SELECT wait_outcome, greatest(date_part('epoch', waited_until - min(opened_at)), 0) AS seconds
    FROM taken WHERE for_app IS NOT NULL GROUP BY cluster, for_app, for_request, waited_until, wait_outcome
), steps AS (
    SELECT date_part('epoch', date_bin(@step, at, 'epoch'))::bigint AS start, count(*) AS victims FROM taken GROUP BY 1
)
SELECT * FROM
    (SELECT count(*) FILTER (WHERE state = 'spared'), count(*) FILTER (WHERE state = 'stand_in') FROM shadows) others,
    (SELECT count(*), count(ended_at), count(*) FILTER (WHERE outcome = 'completed') FROM taken) victims,
    (SELECT count(*), count(*) FILTER (WHERE wait_outcome = 'started'), count(*) FILTER (WHERE wait_outcome = 'withdrawn'),
            coalesce(avg(seconds), 0)::bigint, coalesce(max(seconds), 0)::bigint FROM waits) requests,
    (SELECT jsonb_object_agg(start, victims) FROM steps) timeline
