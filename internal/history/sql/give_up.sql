-- The work that a task's checkpoints held is lost after all. That is what its preemptions saved since the first of them.
WITH lost AS (
    UPDATE preemptions p SET given_up_decision = c.last_decision, given_up_at = c.time, given_up_recorded_at = c.recorded_at
    FROM clusters c
    WHERE c.name = @cluster AND (p.cluster, p.app, p.task) = (@cluster, @app, @task) AND given_up_at IS NULL
      AND state IN ('killed', 'released') AND outcome IS DISTINCT FROM 'completed' AND NOT stateless AND lost_seconds < age_seconds
      AND closed_recorded_at >= (
          SELECT min(recorded_at) FROM checkpoints WHERE (cluster, app, task) = (@cluster, @app, @task) AND forgotten_at IS NULL)
    RETURNING queue, age_seconds - lost_seconds AS seconds
)
UPDATE queue_totals t SET lost_seconds = t.lost_seconds + lost.seconds
FROM (SELECT queue, sum(seconds) AS seconds FROM lost GROUP BY queue) lost WHERE t.cluster = @cluster AND t.queue = lost.queue
