-- The selector is empty for a claim that has ended.
UPDATE claims c SET state = n.state::claim_state, count = greatest(c.count, n.count), started_elsewhere = n.elsewhere,
    selector = coalesce(nullif(n.selector, ''), c.selector), alternative = CASE WHEN n.selector = '' THEN c.alternative ELSE n.alternative END,
    victims = c.victims || ARRAY(SELECT unnest(n.victims::text[]) EXCEPT SELECT unnest(c.victims) ORDER BY 1),
    ready_decision = coalesce(c.ready_decision, CASE WHEN n.state IN ('ready', 'met') THEN @decision::bigint END),
    ready_at = coalesce(c.ready_at, CASE WHEN n.state IN ('ready', 'met') THEN @time::timestamptz END),
    closed_decision = CASE WHEN n.state IN ('met', 'dropped') THEN @decision END,
    closed_at = CASE WHEN n.state IN ('met', 'dropped') THEN @time END,
    closed_recorded_at = CASE WHEN n.state IN ('met', 'dropped') THEN @recorded_at::timestamptz END
FROM unnest(@opened::bigint[], @app::text[], @request::text[], @node::text[], @state::text[], @count::bigint[],
            @selector::text[], @victims::text[], @alternative::bigint[], @elsewhere::boolean[])
     AS n (opened, app, request, node, state, count, selector, victims, alternative, elsewhere)
WHERE c.opened_decision = n.opened AND c.app = n.app AND c.request = n.request AND c.node = n.node
