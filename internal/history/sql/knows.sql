-- Whether anything in the history of some clusters has exactly this id.
SELECT EXISTS (
    SELECT FROM (
        SELECT name AS cluster FROM clusters WHERE name = @id
        UNION ALL SELECT cluster FROM policy_overrides WHERE cluster = @id
        UNION ALL SELECT cluster FROM queue_parents WHERE name = @id
        UNION ALL SELECT cluster FROM preemptions WHERE app = @id OR for_app = @id OR container = @id OR queue = @id
        UNION ALL SELECT cluster FROM shadow_preemptions WHERE app = @id OR for_app = @id OR container = @id
        UNION ALL SELECT cluster FROM claims WHERE app = @id
        UNION ALL SELECT cluster FROM checkpoints WHERE cluster = @id OR app = @id OR task = @id OFFSET 0) found
    WHERE @clusters::text[] IS NULL OR cluster = ANY(@clusters))
