-- One page of checkpoints. A cluster that no snapshot has named may have some, so this has no lanes.
SELECT id, cluster, app, task, checkpoint_id, bytes, duration_ms, taken_at, recorded_at, forgotten_at, frozen, failed_restores, failure
FROM checkpoints
-- Unlike ANY, an equality lets the index on the cluster give the order.
WHERE (@clusters::text[] IS NULL OR CASE WHEN cardinality(@clusters) = 1 THEN cluster = (@clusters::text[])[1] ELSE cluster = ANY(@clusters) END)
  AND (@app = '' OR app = @app) AND (@task = '' OR task = @task)
  AND recorded_at >= @since AND recorded_at < @until
  AND id + 0 <= @ceiling AND recorded_at <= @at AND (recorded_at < @at OR id + 0 < @id)
ORDER BY recorded_at DESC, id DESC LIMIT @limit
