-- The first and the last decision to add to a cluster's sums: those of the oldest hour that
-- they lack, up to the first with a row that may still change. There is no row if none is due.
WITH next AS (
    SELECT id, recorded_at, date_bin('1 hour', recorded_at, 'epoch') + '1 hour' AS ends FROM decisions
    WHERE (cluster, id) > (@cluster, coalesce((SELECT through FROM summed WHERE cluster = @cluster), 0)) AND cluster <= @cluster
    ORDER BY cluster, id LIMIT 1
), due AS MATERIALIZED (
    SELECT id AS first, (SELECT max(id) FROM (
        SELECT id FROM decisions WHERE cluster = @cluster AND changed = ANY('{true, false}')
        AND recorded_at >= next.recorded_at AND recorded_at < ends OFFSET 0) d) AS last
    FROM next WHERE ends < now() - @settled::interval
)
SELECT first, least(last, (
    SELECT min(opened_decision) - 1 FROM (
        SELECT opened_decision, cluster, closed_recorded_at FROM preemptions WHERE opened_decision BETWEEN first AND last
        UNION ALL
        SELECT opened_decision, cluster, closed_recorded_at FROM claims WHERE opened_decision BETWEEN first AND last OFFSET 0) opened
    WHERE cluster = @cluster AND (closed_recorded_at IS NULL OR closed_recorded_at > now() - @settled::interval)))
FROM due
