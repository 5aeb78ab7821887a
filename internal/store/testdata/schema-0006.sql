SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.claim_state AS ENUM (
    'waiting',
    'ready',
    'met',
    'dropped'
);
CREATE TYPE public.preemption_state AS ENUM (
    'warned',
    'killed',
    'cancelled',
    'released'
);
CREATE TYPE public.shadow_state AS ENUM (
    'taken',
    'spared',
    'stand_in'
);
CREATE FUNCTION public.attach_early_outcomes() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    decisions bigint[];
    containers text[];
BEGIN
    SELECT array_agg(p.opened_decision), array_agg(p.container) INTO decisions, containers
    FROM written p, LATERAL (
        SELECT FROM outcomes o WHERE (o.cluster, o.app, o.container) = (p.cluster, p.app, p.container)
        AND o.outcome = 'completed' AND o.recorded_at + interval '1 minute' > p.recorded_at LIMIT 1) early
    WHERE p.state = 'released' AND p.outcome IS NULL;
    IF decisions IS NOT NULL THEN
        UPDATE preemptions SET outcome = 'completed'
        WHERE (opened_decision, container) IN (SELECT * FROM unnest(decisions, containers));
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION public.attach_outcome() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM set_config('preemptd.correction', 'on', true);
    UPDATE preemptions SET outcome = NEW.outcome
    WHERE container = NEW.container AND outcome IS NULL AND state <> 'cancelled'
      AND (closed_recorded_at IS NULL OR closed_recorded_at > NEW.recorded_at - interval '10 minutes')
      AND opened_decision = (
          -- OFFSET 0 keeps the search on the container, however many preemptions its app has.
          SELECT max(opened_decision) FROM (SELECT * FROM preemptions WHERE container = NEW.container OFFSET 0) runs
          WHERE cluster = NEW.cluster AND app = NEW.app);
    RETURN NULL;
END $$;
CREATE FUNCTION public.caller_of(digest bytea) RETURNS TABLE(open boolean, id bigint, name text, role text, clusters text[], app text)
    LANGUAGE sql STABLE
    AS $$
    SELECT (SELECT min(id) FROM tokens WHERE issued_by IS NULL) IS NULL,
           coalesce(t.id, 0), coalesce(t.name, ''), coalesce(t.role, ''), t.clusters, coalesce(t.app, '')
    FROM (SELECT) always LEFT JOIN tokens t ON t.sha256 = digest AND t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > now())
$$;
CREATE FUNCTION public.drop_unused_chains() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    EXECUTE format('DELETE FROM %I WHERE chain = ANY(ARRAY(
        SELECT DISTINCT chain FROM gone WHERE chain IS NOT NULL AND NOT EXISTS (SELECT FROM %I kept WHERE kept.chain = gone.chain)))',
        TG_ARGV[0], TG_TABLE_NAME);
    RETURN NULL;
END $$;
CREATE FUNCTION public.id_lock_base(ids regclass) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT (16384 + ids::oid::bigint % 16384) << 48
$$;
CREATE FUNCTION public.next_id(ids regclass) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(id_lock_base(ids) + coalesce(pg_sequence_last_value(ids), 0));
    RETURN nextval(ids);
END $$;
CREATE FUNCTION public.queues_below(of_cluster text, top text) RETURNS TABLE(name text)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    WITH RECURSIVE below (name) AS (
        SELECT top COLLATE "C"
        UNION
        SELECT p.name FROM below, queue_parents p WHERE top <> '' AND p.cluster = of_cluster AND p.parent = below.name
    )
    SELECT name FROM below
$$;
CREATE FUNCTION public.recorded_span(of_cluster text, since timestamp with time zone, until timestamp with time zone, by_decision boolean) RETURNS TABLE(first timestamp with time zone, last timestamp with time zone)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT since, until WHERE NOT by_decision
    UNION ALL
    SELECT min(recorded_at), max(recorded_at)
    FROM (SELECT recorded_at FROM decisions WHERE by_decision AND cluster = of_cluster AND time >= since AND time < until OFFSET 0) d
    HAVING by_decision
$$;
CREATE FUNCTION public.settled_id(ids regclass) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    newest bigint := coalesce(pg_sequence_last_value(ids), 0);
    bound bigint;
BEGIN
    FOR attempt IN 1..100 LOOP
        SELECT min(held.id) INTO bound
        FROM pg_locks, LATERAL (SELECT (classid::bigint << 32 | objid::bigint) # id_lock_base(ids) AS id) held
        WHERE locktype = 'advisory' AND objsubid = 1 AND held.id >= 0 AND held.id < newest
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
        EXIT WHEN bound IS NULL;
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN coalesce(bound, newest);
END $$;
CREATE FUNCTION public.unsummed(of_cluster text, since timestamp with time zone, first_hour timestamp with time zone, last_hour timestamp with time zone, until timestamp with time zone, by_decision boolean) RETURNS TABLE(period tstzrange, first timestamp with time zone, last timestamp with time zone, after bigint)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT tstzrange(ends.since, ends.until), span.first, span.last, 0::bigint
    FROM (VALUES (since, first_hour), (last_hour, until)) ends (since, until), recorded_span(of_cluster, ends.since, ends.until, by_decision) span
    WHERE ends.since < ends.until
    UNION ALL
    SELECT tstzrange(first_hour, last_hour), min(recorded_at), max(recorded_at), through
    FROM (SELECT coalesce(max(through), 0) AS through FROM summed WHERE cluster = of_cluster) s,
         LATERAL (SELECT recorded_at FROM decisions WHERE (cluster, id) > (of_cluster, through) AND cluster <= of_cluster OFFSET 0) d
    WHERE first_hour < last_hour GROUP BY through
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.claims (
    opened_decision bigint NOT NULL,
    ready_decision bigint,
    closed_decision bigint,
    opened_at timestamp with time zone NOT NULL,
    ready_at timestamp with time zone,
    closed_at timestamp with time zone,
    recorded_at timestamp with time zone NOT NULL,
    closed_recorded_at timestamp with time zone,
    count bigint NOT NULL,
    state public.claim_state NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    selector text NOT NULL,
    victims text[] NOT NULL,
    alternative bigint DEFAULT 0 NOT NULL,
    started_elsewhere boolean DEFAULT false NOT NULL
);
CREATE FUNCTION public.victim_went(c public.claims) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
DECLARE
    victim text;
BEGIN
    FOREACH victim IN ARRAY c.victims LOOP
        -- OFFSET 0 keeps the search on the container, however many victims the app has had.
        IF EXISTS (SELECT FROM (SELECT * FROM preemptions WHERE container = victim OFFSET 0) p
                   WHERE (p.cluster, p.for_app, p.for_request) = (c.cluster, c.app, c.request)
                     AND p.state IN ('killed', 'released') AND p.event <> 'unreserve'
                     AND p.opened_decision < c.closed_decision AND (p.closed_decision IS NULL OR p.closed_decision > c.opened_decision))
        THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END $$;
CREATE TABLE public.actions (
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL,
    deadline timestamp with time zone NOT NULL
);
CREATE TABLE public.answer_chains (
    chain bigint NOT NULL,
    decision_id bigint NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE ONLY public.answer_chains ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.answers (
    decision_id bigint NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    recorded_at timestamp with time zone NOT NULL,
    changed boolean NOT NULL,
    idempotency_key text COLLATE pg_catalog."C",
    snapshot_sha256 bytea,
    body bytea,
    chain bigint
);
ALTER TABLE ONLY public.answers ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE SEQUENCE public.checkpoint_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.checkpoint_totals (
    cluster text NOT NULL COLLATE pg_catalog."C",
    shard integer NOT NULL,
    checkpoints bigint NOT NULL,
    bytes double precision NOT NULL,
    seconds double precision NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.checkpoints (
    id bigint DEFAULT public.next_id('public.checkpoint_ids'::regclass) NOT NULL,
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    taken_at timestamp with time zone NOT NULL,
    forgotten_at timestamp with time zone,
    bytes bigint NOT NULL,
    duration_ms bigint NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL COLLATE pg_catalog."C",
    checkpoint_id text NOT NULL
);
CREATE VIEW public.claim_parts AS
 SELECT c.opened_decision,
    c.opened_at,
    c.recorded_at,
    c.cluster,
    c.app,
    c.request,
    c.node,
    c.queue,
    1 AS claims,
    ((c.state = 'met'::public.claim_state))::integer AS met,
    ((c.state = 'dropped'::public.claim_state))::integer AS dropped,
    (c.started_elsewhere)::integer AS elsewhere,
    (((c.state = 'dropped'::public.claim_state) AND (NOT c.started_elsewhere) AND public.victim_went(c.*)))::integer AS wasted,
    ((c.ready_at IS NOT NULL))::integer AS ready,
    GREATEST(date_part('epoch'::text, (c.ready_at - c.opened_at)), (0)::double precision) AS ready_seconds
   FROM public.claims c
  WHERE (c.state = ANY (ARRAY['waiting'::public.claim_state, 'ready'::public.claim_state, 'met'::public.claim_state, 'dropped'::public.claim_state]));
CREATE TABLE public.claim_sums (
    hour timestamp with time zone NOT NULL,
    recorded_hour timestamp with time zone NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    claims integer NOT NULL,
    met integer NOT NULL,
    dropped integer NOT NULL,
    elsewhere integer NOT NULL,
    wasted integer NOT NULL,
    ready integer NOT NULL,
    ready_seconds double precision NOT NULL
);
CREATE TABLE public.clusters (
    name text NOT NULL COLLATE pg_catalog."C",
    last_decision bigint DEFAULT 0 NOT NULL,
    "time" timestamp with time zone,
    epoch bigint DEFAULT 0 NOT NULL,
    memory_id bigint,
    recorded_at timestamp with time zone,
    expires_at timestamp with time zone,
    deliver_by timestamp with time zone,
    undelivered boolean DEFAULT false NOT NULL,
    unheard_since bigint DEFAULT 0 NOT NULL,
    open_warnings integer DEFAULT 0 NOT NULL,
    open_kills integer DEFAULT 0 NOT NULL,
    open_claims integer DEFAULT 0 NOT NULL,
    clock_origin timestamp with time zone
)
WITH (fillfactor='50');
CREATE TABLE public.preemptions (
    opened_decision bigint NOT NULL,
    killed_decision bigint,
    closed_decision bigint,
    opened_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    killed_at timestamp with time zone,
    closed_at timestamp with time zone,
    recorded_at timestamp with time zone NOT NULL,
    closed_recorded_at timestamp with time zone,
    age_seconds bigint NOT NULL,
    lost_seconds bigint NOT NULL,
    size double precision NOT NULL,
    state public.preemption_state NOT NULL,
    stuck boolean DEFAULT false NOT NULL,
    event text NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    partition text NOT NULL COLLATE pg_catalog."C",
    resources jsonb NOT NULL,
    selector text NOT NULL,
    message text NOT NULL,
    cancel_message text,
    for_queue text COLLATE pg_catalog."C",
    for_app text COLLATE pg_catalog."C",
    for_request text COLLATE pg_catalog."C",
    outcome text,
    app_user text COLLATE pg_catalog."C",
    for_user text COLLATE pg_catalog."C",
    move_to text,
    first_for jsonb
);
CREATE VIEW public.preemption_figures AS
 SELECT p.opened_decision,
    p.killed_decision,
    p.closed_decision,
    p.opened_at,
    p.deadline,
    p.killed_at,
    p.closed_at,
    p.recorded_at,
    p.closed_recorded_at,
    p.age_seconds,
    p.lost_seconds,
    p.size,
    p.state,
    p.stuck,
    p.event,
    p.cluster,
    p.container,
    p.app,
    p.queue,
    p.node,
    p.partition,
    p.resources,
    p.selector,
    p.message,
    p.cancel_message,
    p.for_queue,
    p.for_app,
    p.for_request,
    p.outcome,
    p.app_user,
    p.for_user,
    p.move_to,
    p.first_for,
    loss.gone AS seconds_lost,
    saving.kept AS seconds_saved
   FROM public.preemptions p,
    LATERAL ( SELECT
                CASE
                    WHEN ((p.state = 'killed'::public.preemption_state) OR ((p.state = 'released'::public.preemption_state) AND (p.outcome IS DISTINCT FROM 'completed'::text))) THEN p.lost_seconds
                    ELSE (0)::bigint
                END AS gone) loss,
    LATERAL ( SELECT
                CASE
                    WHEN (p.state = ANY (ARRAY['killed'::public.preemption_state, 'released'::public.preemption_state])) THEN GREATEST((p.age_seconds - loss.gone), (0)::bigint)
                    ELSE (0)::bigint
                END AS kept) saving;
CREATE TABLE public.shadow_preemptions (
    opened_decision bigint NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    pending_since timestamp with time zone,
    wait_ended_at timestamp with time zone,
    ended_at timestamp with time zone,
    closed_at timestamp with time zone,
    closed_recorded_at timestamp with time zone,
    age_seconds bigint NOT NULL,
    lost_seconds bigint NOT NULL,
    state public.shadow_state NOT NULL,
    wait_outcome text,
    event text NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    app_user text COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    resources jsonb NOT NULL,
    selector text NOT NULL,
    message text NOT NULL,
    move_to text,
    for_queue text COLLATE pg_catalog."C",
    for_app text COLLATE pg_catalog."C",
    for_user text COLLATE pg_catalog."C",
    for_request text COLLATE pg_catalog."C"
);
CREATE VIEW public.cost_parts AS
 SELECT victim.shadow,
    victim.opened_decision,
    victim.opened_at,
    victim.recorded_at,
    victim.cluster,
    victim.app,
    victim.for_app,
    (side.kind COLLATE "C") AS kind,
    (part.resource COLLATE "C") AS resource,
    side.queue,
    COALESCE(side.name, ''::text) AS name,
    (part.lost * (side.loses)::double precision) AS lost,
    (part.saved * (side.loses)::double precision) AS saved,
    (part.lost * ((1 - side.loses))::double precision) AS caused
   FROM ( SELECT false AS shadow,
            preemption_figures.opened_decision,
            preemption_figures.opened_at,
            preemption_figures.recorded_at,
            preemption_figures.cluster,
            preemption_figures.queue,
            preemption_figures.app_user,
            preemption_figures.app,
            preemption_figures.for_queue,
            preemption_figures.for_user,
            preemption_figures.for_app,
            preemption_figures.resources,
            preemption_figures.seconds_lost AS lost,
            preemption_figures.seconds_saved AS saved
           FROM public.preemption_figures
          WHERE (preemption_figures.state = ANY (ARRAY['killed'::public.preemption_state, 'released'::public.preemption_state]))
        UNION ALL
         SELECT true,
            shadow_preemptions.opened_decision,
            shadow_preemptions.opened_at,
            shadow_preemptions.recorded_at,
            shadow_preemptions.cluster,
            shadow_preemptions.queue,
            shadow_preemptions.app_user,
            shadow_preemptions.app,
            shadow_preemptions.for_queue,
            shadow_preemptions.for_user,
            shadow_preemptions.for_app,
            shadow_preemptions.resources,
            shadow_preemptions.lost_seconds,
            GREATEST((shadow_preemptions.age_seconds - shadow_preemptions.lost_seconds), (0)::bigint) AS "greatest"
           FROM public.shadow_preemptions
          WHERE (shadow_preemptions.state = 'taken'::public.shadow_state)) victim,
    LATERAL ( VALUES ('queue'::text,victim.queue,NULL::text,1), ('user'::text,victim.queue,victim.app_user,1), ('app'::text,victim.queue,victim.app,1), ('pair'::text,victim.queue,victim.for_queue,1), ('queue'::text,victim.for_queue,NULL::text,0), ('user'::text,victim.for_queue,victim.for_user,0), ('app'::text,victim.for_queue,victim.for_app,0)) side(kind, queue, name, loses),
    LATERAL ( SELECT ''::text AS "?column?",
            (1)::double precision AS float8,
            (0)::double precision AS float8
        UNION ALL
         SELECT jsonb_each_text.key,
            ((victim.lost)::double precision * (jsonb_each_text.value)::double precision),
            ((victim.saved)::double precision * (jsonb_each_text.value)::double precision)
           FROM jsonb_each_text(victim.resources) jsonb_each_text(key, value)) part(resource, lost, saved)
  WHERE (side.queue IS NOT NULL);
CREATE TABLE public.cost_sums (
    hour timestamp with time zone NOT NULL,
    recorded_hour timestamp with time zone NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    resource text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    lost double precision NOT NULL,
    saved double precision NOT NULL,
    caused double precision NOT NULL
);
CREATE SEQUENCE public.decision_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.decisions (
    id bigint NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    "time" timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    epoch bigint NOT NULL,
    engine_version text NOT NULL,
    changed boolean NOT NULL,
    observe_only boolean NOT NULL,
    warns integer NOT NULL,
    kills integer NOT NULL,
    cancels integer NOT NULL,
    unreserves integer NOT NULL,
    events integer NOT NULL,
    observed integer NOT NULL,
    claims integer NOT NULL,
    unserved integer NOT NULL,
    nodes integer NOT NULL,
    containers integer NOT NULL
);
CREATE TABLE public.event_totals (
    cluster text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    selector text NOT NULL,
    events bigint NOT NULL,
    stuck bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.input_chains (
    chain bigint NOT NULL,
    decision_id bigint NOT NULL,
    snapshot bytea NOT NULL,
    memory bytea NOT NULL
);
ALTER TABLE ONLY public.input_chains ALTER COLUMN snapshot SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.input_chains ALTER COLUMN memory SET STORAGE EXTERNAL;
CREATE TABLE public.inputs (
    decision_id bigint NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    changed boolean NOT NULL,
    memory_id bigint,
    policy jsonb NOT NULL,
    context bytea NOT NULL,
    snapshot bytea,
    chain bigint
);
ALTER TABLE ONLY public.inputs ALTER COLUMN context SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.inputs ALTER COLUMN snapshot SET STORAGE EXTERNAL;
CREATE TABLE public.latest_checkpoints (
    record_id bigint NOT NULL,
    taken_at timestamp with time zone NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
CREATE TABLE public.memories (
    id bigint NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE ONLY public.memories ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.messages (
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.offers (
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    recorded_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.outcomes (
    id bigint NOT NULL,
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL,
    CONSTRAINT outcomes_outcome_check CHECK ((outcome = ANY (ARRAY['preempted'::text, 'completed'::text, 'failed'::text])))
);
ALTER TABLE public.outcomes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outcomes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.policy_changes (
    id bigint NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    previous jsonb NOT NULL,
    policy jsonb NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_by text NOT NULL,
    reason text DEFAULT ''::text NOT NULL
);
ALTER TABLE public.policy_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.policy_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.policy_overrides (
    cluster text NOT NULL COLLATE pg_catalog."C",
    policy jsonb NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_by text NOT NULL
);
CREATE TABLE public.preemptd_migrations (
    version bigint NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW public.preemption_parts AS
 SELECT preemption_figures.opened_decision,
    preemption_figures.opened_at,
    preemption_figures.recorded_at,
    preemption_figures.cluster,
    preemption_figures.container,
    preemption_figures.queue,
    COALESCE(preemption_figures.for_queue, ''::text) AS for_queue,
    ((preemption_figures.state = 'warned'::public.preemption_state))::integer AS warned,
    ((preemption_figures.state = 'killed'::public.preemption_state))::integer AS killed,
    ((preemption_figures.state = 'released'::public.preemption_state))::integer AS released,
    ((preemption_figures.state = 'cancelled'::public.preemption_state))::integer AS cancelled,
    (preemption_figures.seconds_lost)::double precision AS lost_seconds,
    (preemption_figures.seconds_saved)::double precision AS saved_seconds,
    ((preemption_figures.seconds_lost)::double precision * preemption_figures.size) AS work_lost,
    ((preemption_figures.seconds_saved)::double precision * preemption_figures.size) AS work_saved
   FROM public.preemption_figures
  WHERE (preemption_figures.state = ANY (ARRAY['warned'::public.preemption_state, 'killed'::public.preemption_state, 'cancelled'::public.preemption_state, 'released'::public.preemption_state]));
CREATE TABLE public.preemption_sums (
    hour timestamp with time zone NOT NULL,
    recorded_hour timestamp with time zone NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    for_queue text NOT NULL COLLATE pg_catalog."C",
    warned integer NOT NULL,
    killed integer NOT NULL,
    released integer NOT NULL,
    cancelled integer NOT NULL,
    lost_seconds double precision NOT NULL,
    saved_seconds double precision NOT NULL,
    work_lost double precision NOT NULL,
    work_saved double precision NOT NULL
);
CREATE TABLE public.queue_hours (
    hour timestamp with time zone NOT NULL,
    recorded_hour timestamp with time zone DEFAULT date_bin('01:00:00'::interval, now(), '1970-01-01 00:00:00+00'::timestamp with time zone) NOT NULL,
    used double precision NOT NULL,
    guaranteed double precision NOT NULL,
    pending double precision NOT NULL,
    below double precision NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    partition text NOT NULL COLLATE pg_catalog."C",
    resource text NOT NULL COLLATE pg_catalog."C",
    slots real[] NOT NULL
);
CREATE TABLE public.queue_parents (
    cluster text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    parent text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.queue_samples (
    cluster text NOT NULL COLLATE pg_catalog."C",
    decision_id bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE ONLY public.queue_samples ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.queue_totals (
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    killed bigint DEFAULT 0 NOT NULL,
    released bigint DEFAULT 0 NOT NULL,
    cancelled bigint DEFAULT 0 NOT NULL,
    lost_seconds double precision DEFAULT 0 NOT NULL,
    saved_seconds double precision DEFAULT 0 NOT NULL,
    claims_met bigint DEFAULT 0 NOT NULL,
    claims_dropped bigint DEFAULT 0 NOT NULL,
    claims_elsewhere bigint DEFAULT 0 NOT NULL,
    claims_wasted bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE VIEW public.shadows_followed AS
 SELECT s.opened_decision,
    s.opened_at,
    s.recorded_at,
    s.deadline,
    s.pending_since,
    s.wait_ended_at,
    s.ended_at,
    s.closed_at,
    s.closed_recorded_at,
    s.age_seconds,
    s.lost_seconds,
    s.state,
    s.wait_outcome,
    s.event,
    s.cluster,
    s.container,
    s.app,
    s.app_user,
    s.queue,
    s.node,
    s.resources,
    s.selector,
    s.message,
    s.move_to,
    s.for_queue,
    s.for_app,
    s.for_user,
    s.for_request,
    f.followed_until,
        CASE
            WHEN (s.for_app IS NULL) THEN s.opened_at
            ELSE COALESCE(s.wait_ended_at, f.followed_until)
        END AS waited_until,
    ( SELECT o.outcome
           FROM public.outcomes o
          WHERE (((o.cluster = s.cluster) AND (o.app = s.app) AND (o.container = s.container)) AND (s.ended_at IS NOT NULL) AND (o.recorded_at >= s.recorded_at) AND (o.recorded_at < (COALESCE(s.closed_recorded_at, now()) + '00:10:00'::interval)))
          ORDER BY o.id
         LIMIT 1) AS outcome
   FROM public.shadow_preemptions s,
    LATERAL ( SELECT COALESCE(s.closed_at, ( SELECT clusters."time"
                   FROM public.clusters
                  WHERE (clusters.name = s.cluster))) AS followed_until) f;
CREATE TABLE public.standings (
    cluster text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    body bytea NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE ONLY public.standings ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE VIEW public.stored_answers AS
 SELECT a.decision_id,
    a.cluster,
    a.idempotency_key,
    a.snapshot_sha256,
    COALESCE(( SELECT array_agg(answer_chains.body ORDER BY answer_chains.decision_id) AS array_agg
           FROM public.answer_chains
          WHERE ((answer_chains.chain = a.chain) AND (answer_chains.decision_id <= a.decision_id))), ARRAY[a.body]) AS body
   FROM public.answers a;
CREATE VIEW public.stored_inputs AS
 SELECT i.decision_id,
    i.policy,
    i.context,
    COALESCE(( SELECT array_agg(input_chains.snapshot ORDER BY input_chains.decision_id) AS array_agg
           FROM public.input_chains
          WHERE ((input_chains.chain = i.chain) AND (input_chains.decision_id <= i.decision_id))), ARRAY[i.snapshot]) AS snapshot,
    COALESCE(( SELECT array_agg(input_chains.memory ORDER BY input_chains.decision_id) AS array_agg
           FROM public.input_chains
          WHERE ((input_chains.chain = i.chain) AND (input_chains.decision_id <= i.decision_id))), ( SELECT ARRAY[memories.body] AS "array"
           FROM public.memories
          WHERE (memories.id = i.memory_id)), '{"\\x"}'::bytea[]) AS memory
   FROM public.inputs i;
CREATE TABLE public.summed (
    cluster text NOT NULL COLLATE pg_catalog."C",
    through bigint NOT NULL
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    sha256 bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    clusters text[],
    app text NOT NULL,
    issued_by bigint,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'viewer'::text, 'scheduler'::text, 'app'::text])))
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.actions VALUES ('c', 'sweep', 'new', 'release', '2026-01-01 12:00:36+00');
INSERT INTO public.answer_chains VALUES (8101640467692875724, 1, '\x28b52ffd64fa05151a0082bb9c2420719b00431c44296db4cd542c364aa40a69a0cdc3342aade20f106013357f2d2020401013f3586f1817b9274993096662a66d5d681f63d720d3e7c43cd67bda585fe8a23d1c1dc8da83cd3c226f9be3939994f549a3fb9ecc25cb7fac3747c7a2a6107b32d3f4e57d1df6c68c7dcf63b0bef5e79ce7dbe03158b8418d6e0375a57d4f65bd1b766c25603be8f98180560014c67312055bb7b71da454370854395149418540d50b818a9bea6d0af64a1ca4160295e354c2f20830589f7ace510bab6d1c2b76aa4075b3cbaa615505ca714ae946d5c68d192aa14029558e53517a1482eaeda8200cea855adf47bb375acf5ef6a2eb7dcf2ffcf56d1ce7a55d497f5d92f479c9f2d7df7253c88e3dcf4f255f5f6902216f649f8c820061502f727a4d1d48b769cfa9e0e1d6f04acf49e9f89c0ad6a3f47c63e5bfceaec1069f4acf77a35fdfb831e31b8ff5dea7907e328ff55ed6a0e327f358df48839236fa9c9cd6e040cab08f767c2e03ca21cb5b08d48729a2a610dbf73c6cc7a206598b3c0f39f83a6c5aa1a1d153599f30dee74595380852e876d0731b52677d02b1c346def685e3380ca617cf478eaf4b1a391c050c16613fdfec42d6a7f1f903bb06235b8d7d7e02db73ed495f7fdb3c878d1b21f4416ecfb7c231825bf45c0694f58dbced8d780b5ba3e7b2fe7093226d9ecafa32d6b79083cf651db6a835341cdd7b328fd2f3c77ab3fc36e29ee75bf9fa32de06557a3e52160d8d9e6f6521325858c60ae9c5f36db07c7d99bee7c99c35d88d237c4e92dcf3b0397facf773902db4fd8df5096b90931c50834cd1344823cf5b28ca5294e5582616456051040e1c8ae3eb1b35f83cfbfa5bd81162cf65bd69df084d2030828490a51d3fa58818891e2264a4358398909876b813068cdd6b80ffd0521857cb1fbf6a94c20e6e9c80061c6457611f3c3b035a5960ab25009706ca25878b01bbba41cb029bc73ef8004f1e000436aeb1742fc0fce41b286529c6035680023a47cfa49fa1d5f80db71bf4715e9331f60b0ba771cb7b6a06c6227884e46e90a30304313526e5738e8b4719eaa6e610ea8e350b407557fdc85b041958649c9ad4680666de2bafc82b7880f20c77a16551cff81f83d1825c5893c8714a582a63765023b0398e32f6c79b7b3e8a7eb8');
INSERT INTO public.answer_chains VALUES (8101640467692875724, 2, '\x28b52ffd040069010097c074cef21b0c00020202021c0c5246a21226e20700000000000232333333332c22726570656174223a74727535629fc8');
INSERT INTO public.answer_chains VALUES (8101640467692875724, 3, '\x28b52ffd04008903000c8bb3acf2181000020404080420680c5044c60dd40426f40300000000000001030033313531356b696c6c313531352c22726570656174223a66616c735d2c22657865637574696f6e5479706573223a5b5d2c2270726f6d6f74696f6e73223a5b5d2c226f62736572766564223a5b5d7d5e005d9d');
INSERT INTO public.answer_chains VALUES (8101640467692875724, 4, '\x28b52ffd440017009d0600c20d2f2c8039098cac2615a5182047d833192192a625ff978d53c8f69962310f1ee0a94c2c2b770c7d5b60b5c289101917082fbbc812c369b22c2cbb48616ff825abfb922ae8f1683b037c2f4515f478b425b71e53055dde6f451e8debd3a1aae6d16ecbec0ab1f9a9524717247c8cacdcca822d8aae92edf23d37c94731b953ed272be621962525e454ededdf84972cbfe4cd7609bf6ec56596eda278b68b394ed3348e63c030188584231511a90d08840400c64363c10804384c0c101c04070043d878663e3749c63fb3499e66c71540e6e4380b79d5');
INSERT INTO public.answer_chains VALUES (8101640467692875724, 5, '\x28b52ffd44000a02ed0f00d22876367049930010575f972e5c55f5ab741584a883a0943e6d9989904942e44fb226616e61d51af8d191269b8cb456eae377260061b33ed448170a78f5c0098c53f35421f1a0931362077cf55c9e0b376389e3f7aff0fbfe4127217675791efbbeba58f6cd509cb039deb26789c241de8c24e4a2ecab4f381e9661b659128b692ca6e16898e67b7e4e6a8cdbd527e64a7f3f4dec96c7be19c2ba7972f53cf68d1b44ee37af9e0bb3af688ce3d5f30abf3ff63d7112720dae2e5df47d84126289fb6aede59b10bafa7adf73834f7dc5ef65f3a470bcbae4b1f8fd34b15b1efb9e38264157cfe5f215bf97cd93c2f1ea92c7e2f7d3c4aede8d7dcf9327e5967d84d1d51b627dcf108b90ab4f381e9661b659128b692ca6e16898e67b7e4e6a8cdb15b7c4a2bd643c71bc5acdbedb831033900da5ab3b1ce8d5185049841595cd58528e486d6e2869e4e7987c10d27611a9aa824d2a59446af3e449518e487d4e9b9d7411ba38a96cae4049392235821ab12202c96351238c743de5069f3ea88e76637eda1e534723a88c36f7d46e4c79f2a46884a38d593e16d98428d308ea9c209a409b7b6a04928c4279f2a4bcc82a8ee338ce6a5603b168582c18283828c3047d00090a160c1000010083c160301a1a180b02052e44b0f0a0420b0006bb751c4443dbc04c0c41413d03aa013e861a74cbb0ac61a07c57e85311ee09dfe56939');
INSERT INTO public.answers VALUES (1, 'c', '2026-12-31 17:08:30.638388+00', true, '0', '\x6e96614d5afa8e770eee643c72ce4aaf238694cea6aaaf8537b86ccd40a4cfcd', NULL, 8101640467692875724);
INSERT INTO public.answers VALUES (2, 'c', '2026-12-31 17:08:30.692074+00', false, '3', '\x8f7d52c900eb6766d7e1e4f7b149436a3376c89fdb1b343453c5f47b69584745', NULL, 8101640467692875724);
INSERT INTO public.answers VALUES (3, 'c', '2026-12-31 17:08:30.719296+00', true, '15', '\x3a05acd9a3607a5f2dcc7a719d55cdd36e4f2271d0f391b29e10b7692b39817a', NULL, 8101640467692875724);
INSERT INTO public.answers VALUES (4, 'c', '2026-12-31 17:08:30.746129+00', true, '18', '\xe5fcc97ad323c89d87eb3fc74d78f0d08d0edfb788f030028ecd478891dc3b99', NULL, 8101640467692875724);
INSERT INTO public.answers VALUES (5, 'c', '2026-12-31 17:08:30.797654+00', true, '21', '\x61ef71baf05804897482b50b4e4c2cc3a61e7db10276a9ece3319fac79629342', NULL, 8101640467692875724);
INSERT INTO public.checkpoint_totals VALUES ('c', 9, 1, 0, 0);
INSERT INTO public.checkpoints VALUES (1, '2026-12-31 17:08:30.595064+00', '2026-01-01 12:00:00+00', NULL, 0, 0, 'c', 'sweep', 't-new', 'step-7');
INSERT INTO public.claims VALUES (1, NULL, 4, '2026-01-01 12:00:00+00', NULL, '2026-01-01 12:00:18+00', '2026-12-31 17:08:30.638388+00', '2026-12-31 17:08:30.746129+00', 1, 'dropped', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}', 0, false);
INSERT INTO public.claims VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', NULL, NULL, '2026-12-31 17:08:30.797654+00', NULL, 1, 'waiting', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}', 0, false);
INSERT INTO public.clusters VALUES ('c', 5, '2026-01-01 12:00:21+00', 0, 5, '2026-12-31 17:08:30.797654+00', '2026-12-31 17:10:30.797654+00', '2026-12-31 17:08:45.797654+00', false, 5, 1, 0, 1, '2026-12-31 16:42:21.911902+00');
INSERT INTO public.decisions VALUES (1, 'c', '2026-01-01 12:00:00+00', '2026-12-31 17:08:30.638388+00', 0, '3', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (2, 'c', '2026-01-01 12:00:03+00', '2026-12-31 17:08:30.692074+00', 0, '3', false, false, 0, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (3, 'c', '2026-01-01 12:00:15+00', '2026-12-31 17:08:30.719296+00', 0, '3', true, false, 0, 1, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (4, 'c', '2026-01-01 12:00:18+00', '2026-12-31 17:08:30.746129+00', 0, '3', true, false, 0, 0, 1, 0, 1, 0, 0, 0, 1, 2);
INSERT INTO public.decisions VALUES (5, 'c', '2026-01-01 12:00:21+00', '2026-12-31 17:08:30.797654+00', 0, '3', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.event_totals VALUES ('c', 'kill', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'cancel', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'warn', 'fit', 2, 0);
INSERT INTO public.input_chains VALUES (8101640467692875724, 1, '\x28b52ffd440008014d0700528f2c1f6049db00a0862b7b71495aab414e526753d4881b4c8c11728febc1110481220f79c863ddd621961ddf922aac0c796f9607009ac5f7b4a8a29f579ab6d104699b69b7e333b445cca9b66c93e2e3d3a2d872a2cd0a1dbf2c89f27c2f669715b05abb4d5b4b8fc87b020b9d205d8a8e37f8f99424c5474401b526e07b86bc5b8727f269b75999bac3f12de9f3cb283f81906febd6218e3f3827cfc9c330304e619c22e038c7f3cb247d3c7a9e6d37b7a027021300610382dbe22fd848cca0154030c99058d3900a9bf0b1fdeb514e1e042184f1360ce818a29b9ac38a12b690c1a5d6eb52a1a24e1f7f53', '\x');
INSERT INTO public.input_chains VALUES (8101640467692875724, 2, '\x28b52ffd0400790000573695b5900804000252bc070000339a469a84', '\x28b52ffd6403076d24000a50100f44d0182700b01f78b3f02f30a31f08c3300cc3300c44c3300c03fcfc7ee8aced34b3cc2f09b96d7e3725311abcd8a883b126a80fe344c00c1402b0f0498444c84e3fa5de03e100d800db00a63bf5101c5dfa69eb74b3d8cf184b3bcead623f416f84bd54c3d5cdafa558236babd8dbc57e82de087ba986ab1da5107ce98b68a8c09fb55806b6c7ecc58f430a759c17507798bd4eb09b42a6bbcb5eece68fbcb3ecd588138546915ba1ee297b519140a0ed5eb29f495cd881183d0fa8fbc8bed311f6520d57a87bc85e349a5ea82046aec2cdbdb4ef14295451c32974732fed3b0db5a828c8e65eda1b4d0f896b996e1d7b518fbc706cd9dc36f6e2cbe3be1ed32d63afdf07eefbbca3297473bbd84f8505c90bb851ec9542f0a540a65f3bb165d6b673d058e6a021610f12023657ea3865dddcd93b8f5b49f971c6c09e2d75ed400df24e7d14351642593638378dedd7662c91b569ec6d63fff2b8af27c09fd5d804b6e53f6f9c425b76c3b8f6621bd830f696b1d7ef03f77dded114da510ac197be88860afc598c65605b5e5dd36b6d77eada811ae49d7aa8d3e3c609f6a0eed46130957679b3d8cf184bfbb5150bc1b6fccbe3be9eedce2e8afae9c88d2dd42ddf2912d7da6ef94ec7901b5b3677ea4722c741ded9bb90530bdb2d3faa3afd3e0fc3e996d7e97d1da73ea75b7e54753a43cec3e996efd43563e09c2ad42ddfe9545850fb71c6c0976a27d4518c7d2ea2a1017f0665736ccbeb042bc83bca5e47782dd944fe1a93f5b19bec3d65af482010ce9f49590437cfee24d7902c8f9d6495ac8e6df9519599b6bb08ead788ac8f5d648dac8e2def1fdbaff9d809f68fbd83ecd5c57d2b209b60149585bae5430d39d560ba4f1f4310446bdbee207b515ddcb732d9dc3d50bfc6633bbbc7de43f604fe4cc8ead82cf65edacf182bf5673bf68076e3b87663796c1c3be0cf726c8eedec4a2137416fd4d0257a3e3877f64e9140a0ed9657246fe466a8e3a70270cb8ba3c725a94cb7bcd1f4e68cb102b6ada134673c333b4f98fd6872a1fc3367269346c79289d49a27e974306ed9aa79891d67842c9948ad79f6eca357a4dd366320c89289d49af3ccec493ab5c35493c4edff51ac8fb54d97f7182e8cf9ec68e825113d181af05fcc2ec83e8a209741def2a3187a14b65b9aee2fa65ff3b219ec2f2be0cfc0ac025bbbb7ecbbf9a3fd9a966d606fd9bbcbbe9b3f5cf6801dd3d886ed4e7d82dee88d21b742fd9a958d50e46528fa380ba75b5e14d525e2c774fa2bd6d2ee2b7b25c5a0469c2874fa7657b9466583ec2a8b6575621fd761bb535757180345659d9edd4f4cbfe6641bd84ff68e1249200002001428bb3b0511305133158ad5d7009ca9d8953dc6063bc19e872530856cb9b89034710767c2e9e5946743fc06c00f6dce2347773401780e4c08d2eb8690927258a93d24a6e455d0e33e1b62536213ab5eb471e1ca602f26bc01fd21609fac8891e392980c541c4e018751b3a574096b17c2181ebf72587b681d3d02b281f705d073482463c53c43937bc4a0f8a2f050a3107cb31959c00725bcacc82662dc606a21f8625c3838305016932b51eb70c46b77eb7ac9b2b9912a21822d23b12fe734c5fb9105');
INSERT INTO public.input_chains VALUES (8101640467692875724, 3, '\x28b52ffd0400810000113ebbff900804000450bc0700003135c0615ac4', '\x28b52ffd04005900003c57007cea1f0200ea1f0017a2abb1');
INSERT INTO public.input_chains VALUES (8101640467692875724, 4, '\x28b52ffd0400a90000e5ed5830b2070600020652d80600000000387d5d7dcf32fa62', '\x28b52ffd0400d90000f7e9b659e81f060002109a1d76c601000002a6f90c8ea4abe1a3808ab07747');
INSERT INTO public.input_chains VALUES (8101640467692875724, 5, '\x28b52ffd040029020006c529e090080600046450d8060000000032312c227265717565737473223a5b7b226964223a227231222c227265736f7572636573223a7b22677075223a347d7d5d7d5d7ddeb18f3f', '\x28b52ffd0400b50300a40624787cdfb21f060008da019a1d36000002008bff9006040101010105737765657001036e657701026e3101f90c8ea4aa17e0000001036669740102010201f90c8ea4abe1a3800205742d6e657701f90c8ea4a2f0d20001f8ff0001f90c8ea4ba8b4d000005030000000003007139b014d956cc3d7c43c324');
INSERT INTO public.inputs VALUES (1, '2026-12-31 17:08:30.638388+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400e800bd0a00d2574d3b604d92009f92bfe2afbf628ebe8484948000081111286e429254524abb5c21487ed2b4fdda520fb34592164aee4cb7e14adf92686fb2b79429791ff6ffdf368a01274c7c3c299ed177603acee86b8faa99cbf97f5f6319d8518a20b9d9749285c9d9df4aac02dbcd27f4d4922c91fbb9754996a6dd1d93bf8dd80576c7de1e7b013f23b1056c3f97fa9c341f8c24f7f318a176766feca55655c5f95b8835606feccdb1975a5515041b24c42806c305cacf442c01dbec94c6a8d3c29ae0257aeee63a3d6741a9d40c7751ea550870b353ea2e31422f83530921506e8ffd359f83d19af422027073ec2fa9555581dc79fbb096ede617138c0f9cbbb9629ca5b99b3b90c0dede3a6c02db1ffb6b468982203788fd35258c4a21727bd85f18d065a89c50f1766beca7069d0f46d4c380f2f91b8706010a0065ee16538c19657c2ae2a3c245d6c3b7f41ba09628a4a820bf113b65063be2d9d4', NULL, 8101640467692875724);
INSERT INTO public.inputs VALUES (2, '2026-12-31 17:08:30.692074+00', false, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400e400a50a0092974c3b604d92009f92bfe2afbf628ebe84849480000811112812429254524abb5c21487ed2b4fdda661d668b242d81de996ec395be25d1de646f2953f23ef6ffdf19fa0e4ce75135e3727e761bc58013263e9e1467bfc62eb0a3144172b3e9240b93b3bf955805b69b4fe8a9255d22f773eb922e4dbb3b267f1bb10cec8ebd3df6027e46620bd87e2ef539693e1849eee73142edecded84badaa8af3b7106bc0ded89b632fb5aa2a08364898d10c860b949f895802b6d9298d51a7c59a20267aeee63a3d67a1542a86c328f52a04b8d929759818a197c1a9841028b7c7fe9acfc1684d6a1101b839f697d4aaaa40eebc7d58cb76738b09c607cedd5c33eed2dccd1d48606f6f1d3681ed8ffd35a34441901bc4fe9a1246a510b93decaf0be830544ea878bb35f65383ce0723ea5d40f9fc8d43830a00f3b95f4c316694f1a9888f0a17590fdfd26f805aa290a282fc46ec94193c3dd642', NULL, 8101640467692875724);
INSERT INTO public.inputs VALUES (3, '2026-12-31 17:08:30.719296+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400e400bd0a00d2574d3b506d420050792e58d7753d283ce7abcd7631040dc41a899034819492f42d047d5ffe001ead5e24685069cd1780002bc225ddfc5eda44fe9452ef01f6ffdf368a011eea0ecce650d54336bfba331879c2c48893e2eccfec021b42112e6e351b6401e3ea5f2556816df6f9389da04ac5ed7c925085ad3b04e35f2396811db2b7c85ec0af486c01dbcea3ba064df72617b773089f75757feca34a12a5f9578835607fec0db28f2a4914041be2c32806c3858c5f895802b6d5238550a7c66479978973b3abc5358d48a376b48b46ae42805b3dd27681f071199ac60721e316d9cbe9da8393453726006e90bd8c2a4914c99baf0f3bd966dfb03cf8a0b9d915d32aec667720417d7d75d804b647f67242287a243788bd9cf141a550717bd84b8ed73a344eb0f8ba33fba941a77b93c871bce8fc8b43830a00f3395e4c316694f1a9888f0a17590fdfd26f805aa290a282fc46ec94191cdeab02', NULL, 8101640467692875724);
INSERT INTO public.inputs VALUES (4, '2026-12-31 17:08:30.746129+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400e400e50a0032584f3c506d9200e745c058450000a03c2201547b9b4063219ec5a21b49d24929edd24386fca4d792888dd0d404917092c2f698af39d9b668dbd85bca94bc0ff6ffdfb60a02284432cfc83bf42198cea36ac7e5fcecc69c58914224f38c5cf26396811d250916379b4eba7071f63713bbc076f3093db5a4cae47e6e5d52a56937c8c5df486c031b64ef90fd809f955803b69f4b7d4e9a0f4616f7f318a176767beca55615c5f99b883d607becfdb1975a5594041c24bce82503068c9f8dd802b6d9298d51678635414bf4dccd757a2e8352a91ccea2d4b320e066a7d45962849e06a71246c0b843f6d77c0e466b528d28c0fdb1bfa456154572e70dc45ab69b6b4c304270eee67a7195e66efe60027b7bf3b00a6c67f6d78c120549ee10fb6b4a18b5c2e4feb0bf36a0e3504901c0db8dd9cf0d3a1f8ca8b701e5f3b70e0e02090031c59851c6a7223e2a5c643d7c4bbf016a89428a0af21bb153662cbae732', NULL, 8101640467692875724);
INSERT INTO public.inputs VALUES (5, '2026-12-31 17:08:30.797654+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400e400dd0a0032184f3c506d480020d535e13ccf73011824deef62b1188286501b6d92249352fae58720e949ad538e0fbbcd069522f209708515e1926e92ddbdff9732a5de03f6ffdff609012548324fc93df41998cea3aac7e5fcec76c602132499a7e414ffc726b0a304a1e266d349152ccefe4662336c379fd0534bb250eee7d625599a768b58fc4dc42ab045f61ed907f8d9882560fbb9d4e7a4f96054713f8f116a6737c85e6a55559cbf81d80236c8de217ba9555539a041428c622e58c0f859881d609b9dd218756a5813bc44cfdd5ca7e7342895dae12e4a3d0a006e764add2546e861702ae1038c7b647fcde760b426dd882eee90fd25b5aa2a933b6f1ed6b2dd7c6382d1817337578cb33477f30611d8db1b8745603bb3bf66942868727fd85f53c2a813287787fdc5015d874a09146ff7c77e66d0f960443d0e289fbf6d6010090031c59851c6a7223e2a5c643d7c4bbf016a89428a0af21bb15366d01fa32e', NULL, 8101640467692875724);
INSERT INTO public.latest_checkpoints VALUES (1, '2026-01-01 12:00:00+00', 'c', 'sweep', 't-new');
INSERT INTO public.memories VALUES (5, '\x28b52ffd64f506bd22006a48bc0d42d0da2600b0c3c6eeeeffeeeaba6615594556914b82baa06ef8f1e17451937f56925f367208f1bbd3a2f628b284699db250dcecfeec6d0b9fa4537277db4e29a5de03cb00c400c900433ea41b75f09b2df59455ba61ece56b951de77671fab316ab646d17fb7573c8a50aaa2018819f4b5d224214f8b118dbc0f6997de8452250a7c460bacbec557e9cfc21dd61f621277bb4bbcb5e8362f833c3a832dd57f6a1127d1bb6fbc95e16459023313b10a67bc99ed339e4520555a6fbc83e0c921da82466b470ba8ff69c12811a2a287f4ef7d19e535081807c6eeea37d90ec88228b74fbd8872ad481937573ebd887ae2e7a3ba4dbc65ebd11d1f33a21f973ba65eca50ef9681770b3d81b819f4b3790fe6cc5a6d90ab6c28e07e7c6ce6957a26e4609eaf452006eede1ec62518a746b0f929d94afd5cd8db8a8abd38d9deba24ad33ee5ebdbd966a8af12babac1b971ecb31b8b646d1c7bebd8003f966313d8d6ee7553fe6cd84de3d98c7560d3d81adbc0b6766dc98eb5dda82bf771d06ed441955d9cf2db31dda80f0da5b26bcf5eac04dbda5d5df476b61b7b18aaa7334e968928b2b609c6c9bab951170aa307edc6ce81512f6c9ed76528ddda55761e1795a7746b9f294e251841946eed9cb6e4eb933265bab5732a35cfb0ac8f9d65b96ccecb8b1f5ae0eb0b75553a764f21fd999475604fd9bbca7ecad7e74a410075862faf456517c8cf827657d9eb898ea545d1fe0ccaf2d851f6beb257a26f03ce8f595904d8dde41993d5b19bac93cdb1ad7da630d2762779866479ec24ab64736ced1eb2fd9990a5600fd9bbc85e5bd15311d90433d495e9d60e2a189503e92e7d821f09d6f622fb505bd153916eee20a63f03b29c1d64ef237b023f6664736c187b1fede56b85fab11f7b20bb793cdbb13a368f1df0633d76816dec4660945f3703b69d996c35068a64c64ec77424761d10bb908ca0f663c6d0acf171a402d5e6452a1fcc0d5b36778a11498e54a0dafcf4d3670794dd28b2d03872a402d5e63a127b91caec43aa45e1f6ff2c56c8daa46bf799bdfcba19c1170f0405bb221111420cf86f6619609fe1173568b7f619825d85edd648f718d29f89590df69815f0636456819ddd5ff69cecc9fecccb3ab0bfec1d66cfc91e307bc036eafad25787ed465d7eddec261855a63fd3b213803a0d405ebc50bab587a1b64cf4904a77bd58d9bd656fa4193428863fa56f779655202002009480eef8052b3ca810d586b02faf3cd3c558c409e36834d92967c0858564893b28134e2da79c0df130007eb4398f1d9a5d1f4308bdc1079b92e0b0523924a6c9abe01cc7c8bc737c33e2ec3006c90d9a3835d0ccaf2b83514c1803e88f998891e3925819a81d4e81c366644be912d62e88029e8b6f86b4cac0fa43ebda23c00265b8015d874433569c3336bd477c8d2e120fb50ac19acd9802fe2d81b22298887583e985e0cbb870e160a8c5390af9e182a8751fb18663b13cd1c5f2f6247aa20148296176cbfb952fdc0e5c82530cf59deb2377658ca94b448f27bc78a052fbe53ccc');
INSERT INTO public.messages VALUES ('c', 'sweep', '\x7c035a0e2daa64c3ff8ccb21260f2568db69d6d26ed3a8dc7d0d3710a1485705', '\x7b22617070223a227377656570222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a222c22737472696374223a5b226e6577225d2c2266756e6769626c65223a7b227265736f7572636573223a7b7d2c22636f6e7461696e657273223a5b5d7d2c22616374696f6e73223a5b7b22636f6e7461696e6572223a226e6577222c22616374696f6e223a2272656c65617365222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a227d5d7d');
INSERT INTO public.outcomes OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-31 17:08:30.817659+00', 'c', 'sweep', 'gone', '', 'failed');
INSERT INTO public.policy_changes OVERRIDING SYSTEM VALUE VALUES (1, 'c', '{}', '{"backoff": "5m"}', '2026-12-31 17:08:30.574658+00', 'anonymous', '');
INSERT INTO public.policy_overrides VALUES ('c', '{"backoff": "5m"}', '2026-12-31 17:08:30.574658+00', 'anonymous');
INSERT INTO public.preemptd_migrations VALUES (1, '2026-12-31 17:08:29.867907+00');
INSERT INTO public.preemptd_migrations VALUES (2, '2026-12-31 17:08:30.169007+00');
INSERT INTO public.preemptd_migrations VALUES (3, '2026-12-31 17:08:30.206041+00');
INSERT INTO public.preemptd_migrations VALUES (4, '2026-12-31 17:08:30.2246+00');
INSERT INTO public.preemptd_migrations VALUES (5, '2026-12-31 17:08:30.242587+00');
INSERT INTO public.preemptd_migrations VALUES (6, '2026-12-31 17:08:30.374521+00');
INSERT INTO public.preemptions VALUES (1, 3, 4, '2026-01-01 12:00:00+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:18+00', '2026-12-31 17:08:30.638388+00', '2026-12-31 17:08:30.746129+00', 78, 0, 0.5, 'cancelled', false, 'cancel', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (15s).', 'this container is no longer needed, or may no longer be taken, so the kill is withdrawn after 3s.', 'ads', 'rank', 'r1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.preemptions VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', '2026-01-01 12:00:36+00', NULL, NULL, '2026-12-31 17:08:30.797654+00', NULL, 81, 21, 0.5, 'warned', false, 'warn', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (21s).', NULL, 'ads', 'rank', 'r1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.queue_parents VALUES ('c', 'batch', '');
INSERT INTO public.queue_parents VALUES ('c', 'ads', '');
INSERT INTO public.queue_samples VALUES ('c', 1, '2026-01-01 12:00:00+00', '2026-12-31 17:08:30.638388+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_samples VALUES ('c', 2, '2026-01-01 12:00:03+00', '2026-12-31 17:08:30.692074+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_samples VALUES ('c', 3, '2026-01-01 12:00:15+00', '2026-12-31 17:08:30.719296+00', '\x28b52ffd44002c013d08001212352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a7b3e02b2a55f1f0f626834d3621811f03415bc02b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01120004241b17880380815800e71598213d97e927bce5170c399a1ac6c9dce7e696334954d30008d925230c551e0af7054ea95452');
INSERT INTO public.queue_samples VALUES ('c', 4, '2026-01-01 12:00:18+00', '2026-12-31 17:08:30.746129+00', '\x28b52ffd44001601a5070002d02f223089b801c35425b1981203099cd0b28605564bb3b1e33d1f2452ddece0ae8682825593da6e6e308fa2280ca85581d3333d53926fac03c724bf74158162dbb88463405eed36d3a66f39fe39a2e7176a4f72eb3465208e499e49dcfa68da88e39f67123777d3e6b8af757ea16b70fcf3cdb66973bc53fafc36f4f08842deeddb87709c2279b710b77468cb685d204ad78918376bc2355897c05a5cc09a268e495e19f21163c69e735cb77491872cc6eca3ad5330c7c4009077e8b2a0078f041300ee9b2d61d181cb0021f05d0bb3a4bb4cb7961122b1e51718f2c82c665c35ce5104ce346f4df341262e1961a8f250b82f453e3469');
INSERT INTO public.queue_samples VALUES ('c', 5, '2026-01-01 12:00:21+00', '2026-12-31 17:08:30.797654+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_totals VALUES ('c', 'batch', 0, 0, 1, 0, 0, 0, 0, 0, 0);
INSERT INTO public.queue_totals VALUES ('c', 'ads', 0, 0, 0, 0, 0, 0, 1, 0, 0);
INSERT INTO public.standings VALUES ('c', '\x2808193839ef608d1124a0c9dd99ebb3279570667ee5b931ad658e789680951b', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
SELECT pg_catalog.setval('public.checkpoint_ids', 1, true);
SELECT pg_catalog.setval('public.decision_ids', 5, true);
SELECT pg_catalog.setval('public.outcomes_id_seq', 1, true);
SELECT pg_catalog.setval('public.policy_changes_id_seq', 1, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, false);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (cluster, app, container);
ALTER TABLE ONLY public.answer_chains
    ADD CONSTRAINT answer_chains_pkey PRIMARY KEY (chain, decision_id);
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (decision_id);
ALTER TABLE ONLY public.checkpoint_totals
    ADD CONSTRAINT checkpoint_totals_pkey PRIMARY KEY (cluster, shard);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (opened_decision, app, request, node);
ALTER TABLE ONLY public.clusters
    ADD CONSTRAINT clusters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.event_totals
    ADD CONSTRAINT event_totals_pkey PRIMARY KEY (cluster, type, selector);
ALTER TABLE ONLY public.input_chains
    ADD CONSTRAINT input_chains_pkey PRIMARY KEY (chain, decision_id);
ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (decision_id);
ALTER TABLE ONLY public.latest_checkpoints
    ADD CONSTRAINT latest_checkpoints_pkey PRIMARY KEY (cluster, app, task);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (cluster, app);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT offers_pkey PRIMARY KEY (cluster, app, container);
ALTER TABLE ONLY public.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.policy_changes
    ADD CONSTRAINT policy_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.policy_overrides
    ADD CONSTRAINT policy_overrides_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.preemptd_migrations
    ADD CONSTRAINT preemptd_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.preemptions
    ADD CONSTRAINT preemptions_pkey PRIMARY KEY (opened_decision, container);
ALTER TABLE ONLY public.queue_hours
    ADD CONSTRAINT queue_hours_pkey PRIMARY KEY (cluster, queue, hour, partition, resource);
ALTER TABLE ONLY public.queue_parents
    ADD CONSTRAINT queue_parents_pkey PRIMARY KEY (cluster, name);
ALTER TABLE ONLY public.queue_samples
    ADD CONSTRAINT queue_samples_pkey PRIMARY KEY (cluster, decision_id);
ALTER TABLE ONLY public.queue_totals
    ADD CONSTRAINT queue_totals_pkey PRIMARY KEY (cluster, queue);
ALTER TABLE ONLY public.shadow_preemptions
    ADD CONSTRAINT shadow_preemptions_pkey PRIMARY KEY (opened_decision, container);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.summed
    ADD CONSTRAINT summed_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);
CREATE INDEX answers_by_age ON public.answers USING btree (changed, recorded_at);
CREATE INDEX answers_by_chain ON public.answers USING btree (chain) WHERE (chain IS NOT NULL);
CREATE UNIQUE INDEX answers_by_key ON public.answers USING btree (cluster, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX checkpoints_by_age ON public.checkpoints USING btree (recorded_at);
CREATE INDEX checkpoints_by_task ON public.checkpoints USING btree (cluster, app, task, taken_at);
CREATE INDEX checkpoints_of_app ON public.checkpoints USING btree (app, recorded_at);
CREATE INDEX checkpoints_of_cluster ON public.checkpoints USING btree (cluster, recorded_at);
CREATE INDEX checkpoints_of_task ON public.checkpoints USING btree (task, recorded_at);
CREATE INDEX claim_sums_by_age ON public.claim_sums USING btree (recorded_hour);
CREATE INDEX claim_sums_by_hour ON public.claim_sums USING btree (hour);
CREATE INDEX claims_by_app ON public.claims USING btree (app, cluster, state, recorded_at);
CREATE INDEX claims_by_closing ON public.claims USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX claims_by_queue ON public.claims USING btree (queue, cluster, state, recorded_at);
CREATE INDEX claims_listed ON public.claims USING btree (cluster, state, recorded_at);
CREATE INDEX cost_sums_by_age ON public.cost_sums USING btree (recorded_hour);
CREATE INDEX cost_sums_by_hour ON public.cost_sums USING btree (cluster, kind, resource, hour);
CREATE INDEX decisions_by_age ON public.decisions USING btree (recorded_at);
CREATE INDEX decisions_by_cluster ON public.decisions USING btree (cluster, id);
CREATE INDEX decisions_by_time ON public.decisions USING btree (cluster, "time") INCLUDE (recorded_at);
CREATE INDEX decisions_listed ON public.decisions USING btree (cluster, changed, recorded_at);
CREATE INDEX inputs_by_age ON public.inputs USING btree (changed, recorded_at);
CREATE INDEX inputs_by_chain ON public.inputs USING btree (chain) WHERE (chain IS NOT NULL);
CREATE INDEX inputs_by_memory ON public.inputs USING btree (memory_id);
CREATE INDEX outcomes_by_age ON public.outcomes USING btree (recorded_at);
CREATE INDEX outcomes_by_container ON public.outcomes USING btree (cluster, app, container, id);
CREATE INDEX policy_changes_by_cluster ON public.policy_changes USING btree (cluster, id);
CREATE INDEX preemption_sums_by_age ON public.preemption_sums USING btree (recorded_hour);
CREATE INDEX preemption_sums_by_hour ON public.preemption_sums USING btree (hour);
CREATE INDEX preemptions_by_app ON public.preemptions USING btree (app, cluster, state, recorded_at);
CREATE INDEX preemptions_by_claimant ON public.preemptions USING btree (for_app, cluster, state, recorded_at) WHERE (for_app IS NOT NULL);
CREATE INDEX preemptions_by_closing ON public.preemptions USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX preemptions_by_container ON public.preemptions USING hash (container);
CREATE INDEX preemptions_by_pod ON public.preemptions USING btree (split_part(container, '/'::text, 2)) WHERE (container ~~ '%/%/%'::text);
CREATE INDEX preemptions_by_queue ON public.preemptions USING btree (queue, cluster, state, recorded_at);
CREATE INDEX preemptions_listed ON public.preemptions USING btree (cluster, state, recorded_at);
CREATE INDEX queue_hours_by_age ON public.queue_hours USING btree (recorded_hour);
CREATE INDEX queue_parents_by_parent ON public.queue_parents USING btree (cluster, parent);
CREATE INDEX shadows_by_app ON public.shadow_preemptions USING btree (app, cluster, state, recorded_at);
CREATE INDEX shadows_by_claimant ON public.shadow_preemptions USING btree (for_app, cluster, state, recorded_at) WHERE (for_app IS NOT NULL);
CREATE INDEX shadows_by_closing ON public.shadow_preemptions USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX shadows_by_container ON public.shadow_preemptions USING hash (container);
CREATE INDEX shadows_by_pod ON public.shadow_preemptions USING btree (split_part(container, '/'::text, 2)) WHERE (container ~~ '%/%/%'::text);
CREATE INDEX shadows_by_queue ON public.shadow_preemptions USING btree (queue, cluster, state, recorded_at);
CREATE INDEX shadows_listed ON public.shadow_preemptions USING btree (cluster, state, recorded_at);
CREATE INDEX shadows_open ON public.shadow_preemptions USING btree (cluster) WHERE (closed_at IS NULL);
CREATE INDEX tokens_issued ON public.tokens USING btree (expires_at) WHERE (issued_by IS NOT NULL);
CREATE INDEX tokens_made ON public.tokens USING btree (id) WHERE (issued_by IS NULL);
CREATE TRIGGER attach_early_outcomes AFTER UPDATE ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.attach_early_outcomes();
CREATE TRIGGER attach_outcome AFTER INSERT ON public.outcomes FOR EACH ROW EXECUTE FUNCTION public.attach_outcome();
CREATE TRIGGER drop_unused_chains AFTER DELETE ON public.answers REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION public.drop_unused_chains('answer_chains');
CREATE TRIGGER drop_unused_chains AFTER DELETE ON public.inputs REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION public.drop_unused_chains('input_chains');
