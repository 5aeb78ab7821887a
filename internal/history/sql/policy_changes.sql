-- One page of the changes to overrides.
SELECT id, cluster, changed_at, changed_by, reason, previous, policy
FROM policy_changes
WHERE (@clusters::text[] IS NULL OR cluster = ANY(@clusters)) AND changed_at >= @since AND changed_at < @until
  AND id <= @ceiling AND (changed_at, id) < (@at, @id)
ORDER BY changed_at DESC, id DESC LIMIT @limit
