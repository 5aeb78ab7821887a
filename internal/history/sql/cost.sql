-- The dearest rows of a cost, and last the total of all. sums.go explains the period's arguments.
WITH parts AS (
    SELECT queue, name, resource, lost, saved, caused FROM cost_sums
    WHERE cluster = @cluster AND kind = @by AND hour >= @first AND hour < @last
    UNION ALL
    SELECT p.* FROM unsummed(@cluster, @since, @first, @last, @until, true) u, LATERAL (
        SELECT queue, name, resource, lost, saved, caused FROM cost_parts
        WHERE shadow = @shadow AND cluster = @cluster AND kind = @by
          AND recorded_at BETWEEN u.first AND u.last AND opened_decision + 0 > u.after AND opened_at <@ u.period OFFSET 0) p
    WHERE @app = ''
    UNION ALL
    -- One app has few rows, and indexes of its own.
    SELECT queue, name, resource, lost, saved, caused FROM cost_parts
    WHERE @app <> '' AND shadow = @shadow AND cluster = @cluster AND kind = @by AND name = @app AND (app = @app OR for_app = @app)
      AND opened_at >= @since AND opened_at < @until
), sums AS MATERIALIZED (
    SELECT CASE WHEN @by = 'user' THEN '' ELSE queue END AS queue, name, resource, sum(lost) AS lost, sum(saved) AS saved, sum(caused) AS caused
    FROM parts
    WHERE (@queues::text[] IS NULL OR queue = ANY(@queues) OR @by = 'pair' AND name = ANY(@queues))
      -- Pairs are so many that only one resource is read.
      AND (@by <> 'pair' OR resource IN ('', @resource))
    GROUP BY 1, 2, 3
), dearest AS (
    SELECT queue, name, coalesce(max(greatest(lost, caused)) FILTER (WHERE resource = @resource), 0) AS rank
    FROM sums WHERE resource IN ('', @resource) GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT @limit
)
(SELECT queue, name, jsonb_object_agg(resource, ARRAY[lost, saved, caused])
 FROM dearest JOIN sums USING (queue, name) GROUP BY rank, 1, 2 ORDER BY rank DESC, 1, 2)
UNION ALL
SELECT '', '', coalesce(jsonb_object_agg(resource, ARRAY[lost, saved, caused]), '{}')
FROM (SELECT resource, sum(lost) AS lost, sum(saved) AS saved, sum(caused) AS caused FROM sums GROUP BY 1) total
