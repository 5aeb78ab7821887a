-- What a queue and those below it lost and caused in each step. sums.go explains the period's arguments.
SELECT date_bin(@step, at, 'epoch'), partition, resource, sum(lost), sum(caused)
FROM (
    SELECT hour AS at, partition, queue, resource, lost, caused FROM cost_sums
    WHERE cluster = @cluster AND kind = 'queue' AND hour >= @first AND hour < @last
    UNION ALL
    SELECT p.* FROM unsummed(@cluster, @since, @first, @last, @until, true) u, LATERAL (
        SELECT opened_at, partition, queue, resource, lost, caused FROM cost_parts
        WHERE NOT shadow AND cluster = @cluster AND kind = 'queue'
          AND recorded_at BETWEEN u.first AND u.last AND opened_decision + 0 > u.after AND opened_at <@ u.period OFFSET 0) p
) parts JOIN queues_below(@cluster, @queue) below ON below.name = queue AND at <@ below.during
GROUP BY 1, 2, 3
