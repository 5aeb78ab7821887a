-- The dearest rows of a cost, and last the total of all. sums.go explains the period's arguments.
-- By queue there is a row for each era, which counts the @moves of queues before it.
WITH parts AS (
    SELECT hour AS at, partition, queue, name, resource, lost, saved, frozen, caused FROM cost_sums
    WHERE cluster = @cluster AND kind = @by AND hour >= @first AND hour < @last
    UNION ALL
    SELECT p.* FROM unsummed(@cluster, @since, @first, @last, @until, true) u, LATERAL (
        SELECT opened_at, partition, queue, name, resource, lost, saved, frozen, caused FROM cost_parts
        WHERE shadow = @shadow AND cluster = @cluster AND kind = @by
          AND recorded_at BETWEEN u.first AND u.last AND opened_decision + 0 > u.after AND opened_at <@ u.period OFFSET 0) p
    WHERE @app = ''
    UNION ALL
    -- One app has few rows, and indexes of its own.
    SELECT opened_at, partition, queue, name, resource, lost, saved, frozen, caused FROM cost_parts
    WHERE @app <> '' AND shadow = @shadow AND cluster = @cluster AND kind = @by AND name = @app AND (app = @app OR for_app = @app)
      AND opened_at >= @since AND opened_at < @until
), sums AS MATERIALIZED (
    SELECT CASE WHEN @by = 'user' THEN '' ELSE queue END AS queue, parts.name,
           CASE WHEN @by = 'queue' THEN width_bucket(at, @moves::timestamptz[]) ELSE 0 END AS era,
           resource, sum(lost) AS lost, sum(saved) AS saved, sum(frozen) AS frozen, sum(caused) AS caused
    FROM parts
    LEFT JOIN queues_below(@cluster, @queue) own ON @queue <> '' AND own.name = queue AND at <@ own.during
    LEFT JOIN queues_below(@cluster, @queue) other ON @queue <> '' AND @by = 'pair' AND other.name = parts.name AND at <@ other.during
    WHERE (@queue = '' OR own.name IS NOT NULL OR other.name IS NOT NULL) AND (@partition::text IS NULL OR partition = @partition)
      -- Pairs are so many that only one resource is read.
      AND (@by <> 'pair' OR resource IN ('', @resource))
    GROUP BY 1, 2, 3, 4
), dearest AS (
    SELECT queue, name, era, coalesce(max(greatest(lost, caused)) FILTER (WHERE resource = @resource), 0) AS rank
    FROM sums WHERE resource IN ('', @resource) GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2 LIMIT @limit
)
(SELECT queue, name, era, jsonb_object_agg(resource, ARRAY[lost, saved, frozen, caused])
 FROM dearest JOIN sums USING (queue, name, era) GROUP BY rank, 1, 2, 3 ORDER BY rank DESC, 1, 2)
UNION ALL
SELECT '', '', 0, coalesce(jsonb_object_agg(resource, amounts), '{}')
FROM (SELECT resource, ARRAY[sum(lost), sum(saved), sum(frozen), sum(caused)] AS amounts FROM sums GROUP BY 1) total
