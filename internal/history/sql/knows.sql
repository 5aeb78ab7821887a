-- Whether anything in the history of some clusters has exactly this id.
SELECT EXISTS (
    SELECT FROM (
        SELECT name AS cluster FROM clusters WHERE name = @id
        UNION ALL SELECT cluster FROM policy_overrides WHERE cluster = @id
        UNION ALL SELECT cluster FROM queue_parents WHERE name = @id
        UNION ALL SELECT cluster FROM preemptions WHERE container = @id OR state <> 'warned' AND (app = @id OR for_app = @id)
        UNION ALL SELECT name FROM clusters, LATERAL (
            SELECT FROM preemptions WHERE cluster = name AND state = 'warned' AND @id IN (app, for_app) LIMIT 1) warned
        UNION ALL SELECT cluster FROM shadow_preemptions WHERE app = @id OR for_app = @id OR container = @id
        UNION ALL SELECT cluster FROM claims WHERE state IN ('met', 'dropped') AND app = @id
        UNION ALL SELECT cluster FROM checkpoints WHERE cluster = @id OR app = @id OR task = @id OFFSET 0) found
    WHERE @clusters::text[] IS NULL OR cluster = ANY(@clusters))
