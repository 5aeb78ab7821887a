-- The containers and apps of each cluster's newest victims, and of any whose container is the Kubernetes pod @pod.
WITH seen AS (SELECT name FROM clusters WHERE @clusters::text[] IS NULL OR name = ANY(@clusters)), victims AS (
    SELECT t.* FROM seen, unnest(enum_range(NULL::preemption_state)) wanted, LATERAL (
        SELECT cluster, container, app, for_app FROM preemptions WHERE cluster = seen.name AND state = wanted ORDER BY recorded_at DESC LIMIT 500) t
    UNION ALL (
        SELECT cluster, container, app, for_app
        FROM (SELECT * FROM preemptions WHERE container LIKE '%/%/%' AND split_part(container, '/', 2) = @pod OFFSET 0) t
        WHERE cluster IN (TABLE seen) ORDER BY opened_decision DESC LIMIT 500)
    UNION ALL
    SELECT t.* FROM seen, unnest(enum_range(NULL::shadow_state)) wanted, LATERAL (
        SELECT cluster, container, app, for_app FROM shadow_preemptions WHERE cluster = seen.name AND state = wanted ORDER BY recorded_at DESC LIMIT 500) t
    UNION ALL (
        SELECT cluster, container, app, for_app
        FROM (SELECT * FROM shadow_preemptions WHERE container LIKE '%/%/%' AND split_part(container, '/', 2) = @pod OFFSET 0) t
        WHERE cluster IN (TABLE seen) ORDER BY opened_decision DESC LIMIT 500)
)
SELECT cluster, n.* FROM victims, LATERAL (VALUES ('container', container, app), ('app', app, app), ('app', for_app, for_app)) n (kind, id, owner)
WHERE n.id IS NOT NULL
