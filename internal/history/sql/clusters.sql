-- One page of the clusters that have a decision or overrides.
SELECT * FROM (
    SELECT coalesce(c.name, o.cluster) AS name, coalesce(policy, '{}'), nullif(units, '{}'),
           coalesce(open_warnings, 0), coalesce(open_kills, 0), coalesce(open_claims, 0),
           (least(expires_at, c.time + (expires_at - c.recorded_at)) < now()) IS TRUE,
           coalesce(d.id, 0), d.time, d.recorded_at, d.changed IS TRUE, d.observe_only IS TRUE,
           coalesce(warns, 0), coalesce(kills, 0), coalesce(cancels, 0), coalesce(unreserves, 0),
           coalesce(observed, 0), coalesce(claims, 0), coalesce(unserved, 0), coalesce(engine_version, ''),
           (SELECT true FROM inputs WHERE decision_id = d.id) IS NOT NULL
    FROM clusters c LEFT JOIN decisions d ON d.id = c.last_decision
    FULL JOIN (SELECT * FROM policy_overrides WHERE policy <> '{}') o ON o.cluster = c.name
    WHERE coalesce(c.recorded_at, o.changed_at) <@ tstzrange(@since, @until)
) known
WHERE ARRAY[name] > @keys AND (@clusters::text[] IS NULL OR name = ANY(@clusters))
ORDER BY name LIMIT @limit
