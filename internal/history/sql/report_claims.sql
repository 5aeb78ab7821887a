-- The figures of each claimant's queue. sums.go explains the arguments.
SELECT cluster, queue, sum(claims), sum(met), sum(dropped), sum(elsewhere), sum(wasted), sum(ready), sum(ready_seconds)
FROM (
    SELECT cluster, queue, claims, met, dropped, elsewhere, wasted, ready, ready_seconds FROM claim_sums
    WHERE CASE WHEN @by_decision THEN hour >= @first AND hour < @last ELSE recorded_hour >= @first AND recorded_hour < @last END
      AND (@clusters::text[] IS NULL OR cluster = ANY(@clusters))
    UNION ALL
    SELECT p.* FROM clusters c, unsummed(c.name, @since, @first, @last, @until, @by_decision) u, LATERAL (
        SELECT cluster, queue, claims, met, dropped, elsewhere, wasted, ready, ready_seconds FROM claim_parts
        WHERE cluster = c.name AND recorded_at BETWEEN u.first AND u.last AND opened_decision + 0 > u.after
          AND CASE WHEN @by_decision THEN opened_at ELSE recorded_at END <@ u.period OFFSET 0) p
    WHERE @clusters IS NULL OR c.name = ANY(@clusters)
) parts
GROUP BY cluster, queue
