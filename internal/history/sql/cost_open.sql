-- How many preemptions of a cost are under way, and whether it is final.
WITH unsettled AS (
    SELECT p.* FROM unsummed(@cluster, @since, @since, @until, @until, true) u, LATERAL (
        SELECT opened_at, partition, queue, for_queue, app, for_app, closed_at IS NULL AS open FROM preemptions
        WHERE cluster = @cluster AND state IN ('warned', 'killed', 'cancelled', 'released') AND recorded_at BETWEEN u.first AND u.last
          -- One that left may yet be said to have completed, and one that was cancelled may yet go.
          AND (closed_at IS NULL OR state <> 'killed' AND outcome IS NULL AND closed_recorded_at > now() - interval '15 minutes') OFFSET 0) p
    WHERE NOT @shadow
    UNION ALL
    -- Until its deadline a shadow preemption may be spared.
    SELECT opened_at, partition, queue, for_queue, app, for_app, true FROM shadow_preemptions
    WHERE @shadow AND cluster = @cluster AND closed_at IS NULL AND state = 'taken' AND deadline > (SELECT time FROM clusters WHERE name = @cluster)
)
SELECT count(*) FILTER (WHERE open), count(*) = 0 AND (SELECT @until <= time + (now() - recorded_at) FROM clusters WHERE name = @cluster) IS TRUE
FROM unsettled
WHERE opened_at >= @since AND opened_at < @until AND (@partition::text IS NULL OR partition = @partition) AND @app IN ('', app, for_app)
  AND (@queue = '' OR queue = ANY(@queues) OR for_queue = ANY(@queues))
