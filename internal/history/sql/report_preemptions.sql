-- The figures of each pair of queues, and then those of each step. sums.go explains the arguments.
WITH parts AS (
    SELECT CASE WHEN @by_decision THEN hour ELSE recorded_hour END AS at, cluster, queue, for_queue,
           warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved
    FROM preemption_sums
    WHERE CASE WHEN @by_decision THEN hour >= @first AND hour < @last ELSE recorded_hour >= @first AND recorded_hour < @last END
      AND (@clusters::text[] IS NULL OR cluster = ANY(@clusters))
    UNION ALL
    SELECT p.* FROM clusters c, unsummed(c.name, @since, @first, @last, @until, @by_decision) u, LATERAL (
        SELECT CASE WHEN @by_decision THEN opened_at ELSE recorded_at END, cluster, queue, for_queue,
               warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved
        FROM preemption_parts
        WHERE cluster = c.name AND recorded_at BETWEEN u.first AND u.last AND opened_decision + 0 > u.after
          AND CASE WHEN @by_decision THEN opened_at ELSE recorded_at END <@ u.period OFFSET 0) p
    WHERE @clusters IS NULL OR c.name = ANY(@clusters)
)
SELECT start, coalesce(cluster, ''), coalesce(queue, ''), coalesce(for_queue, ''), sum(warned), sum(killed), sum(released), sum(cancelled),
       sum(lost_seconds)::bigint, sum(saved_seconds)::bigint, sum(work_lost), sum(work_saved)
FROM (SELECT *, date_bin(@step, at, 'epoch') AS start FROM parts) stepped
GROUP BY GROUPING SETS ((cluster, queue, for_queue), (start))
