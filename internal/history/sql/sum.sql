-- Adds what a cluster's decisions from @from to @to opened to the sums. Joining '' keeps the planner on the primary keys.
WITH preemptions AS (
    INSERT INTO preemption_sums (hour, recorded_hour, cluster, queue, for_queue,
        warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved)
    SELECT date_bin('1 hour', opened_at, 'epoch'), date_bin('1 hour', recorded_at, 'epoch'), cluster, queue, for_queue,
        sum(warned), sum(killed), sum(released), sum(cancelled), sum(lost_seconds), sum(saved_seconds), sum(work_lost), sum(work_saved)
    FROM preemption_parts WHERE opened_decision BETWEEN @from AND @to AND cluster || '' = @cluster
    GROUP BY 1, 2, 3, 4, 5
), claims AS (
    INSERT INTO claim_sums (hour, recorded_hour, cluster, queue, claims, met, dropped, elsewhere, wasted, ready, ready_seconds)
    SELECT date_bin('1 hour', opened_at, 'epoch'), date_bin('1 hour', recorded_at, 'epoch'), cluster, queue,
        sum(claims), sum(met), sum(dropped), sum(elsewhere), sum(wasted), sum(ready), sum(ready_seconds)
    FROM claim_parts WHERE opened_decision BETWEEN @from AND @to AND cluster || '' = @cluster
    GROUP BY 1, 2, 3, 4
), costs AS (
    INSERT INTO cost_sums (hour, recorded_hour, cluster, kind, resource, partition, queue, name, lost, saved, frozen, caused)
    SELECT greatest(date_bin('1 hour', opened_at, 'epoch'), (@moves::timestamptz[])[width_bucket(opened_at, @moves)]),
        date_bin('1 hour', recorded_at, 'epoch'), cluster, kind, resource, partition, queue, name, sum(lost), sum(saved), sum(frozen), sum(caused)
    FROM cost_parts WHERE NOT shadow AND opened_decision BETWEEN @from AND @to AND cluster || '' = @cluster
    -- The order keeps together the rows that one report reads.
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 ORDER BY 1, 4, 5
)
INSERT INTO summed VALUES (@cluster, @to) ON CONFLICT (cluster) DO UPDATE SET through = excluded.through
