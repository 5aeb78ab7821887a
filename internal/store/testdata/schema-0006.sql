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
CREATE FUNCTION public.caller_of(digest bytea) RETURNS TABLE(open boolean, id bigint, name text, role text, clusters text[], app text, revoked_at timestamp with time zone, expired_at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
    SELECT (SELECT min(id) FROM tokens WHERE issued_by IS NULL) IS NULL,
           coalesce(t.id, 0), coalesce(t.name, ''), coalesce(t.role, ''), t.clusters, coalesce(t.app, ''),
           t.revoked_at, CASE WHEN t.expires_at <= now() THEN t.expires_at END
    FROM (SELECT) always LEFT JOIN tokens t ON t.sha256 = digest
$$;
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
CREATE FUNCTION public.queues_below(of_cluster text, top text) RETURNS TABLE(name text, during tstzrange)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    WITH RECURSIVE below (name, during) AS (
        SELECT top COLLATE "C", tstzrange('-infinity', 'infinity')
        UNION ALL
        SELECT p.name, below.during * tstzrange(p.since, p.until) FROM below, queue_parents p
        WHERE top <> '' AND p.cluster = of_cluster AND p.parent = below.name AND p.name <> top AND below.during && tstzrange(p.since, p.until)
    )
    SELECT name, during FROM below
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
CREATE FUNCTION public.trim_answer_chains() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM answer_chains c WHERE chain = ANY(ARRAY(SELECT DISTINCT chain FROM gone))
    AND NOT EXISTS (SELECT FROM answers kept WHERE kept.chain = c.chain AND kept.decision_id + 0 >= c.decision_id);
    RETURN NULL;
END $$;
CREATE FUNCTION public.trim_input_chains() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM input_chains c WHERE chain = ANY(ARRAY(SELECT DISTINCT chain FROM gone))
    AND NOT EXISTS (SELECT FROM inputs kept WHERE kept.chain = c.chain AND kept.decision_id + 0 >= c.decision_id);
    RETURN NULL;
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
    checkpoint_id text NOT NULL,
    frozen boolean DEFAULT false NOT NULL,
    failed_restores integer DEFAULT 0 NOT NULL,
    failure text DEFAULT ''::text NOT NULL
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
    clock_origin timestamp with time zone,
    units jsonb DEFAULT '{}'::jsonb NOT NULL,
    waits bytea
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
    first_for jsonb,
    task text COLLATE pg_catalog."C",
    asked text,
    started_at timestamp with time zone,
    stateless boolean DEFAULT false NOT NULL,
    frozen boolean DEFAULT false NOT NULL,
    given_up_decision bigint,
    given_up_at timestamp with time zone,
    given_up_recorded_at timestamp with time zone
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
    p.task,
    p.asked,
    p.started_at,
    p.stateless,
    p.frozen,
    p.given_up_decision,
    p.given_up_at,
    p.given_up_recorded_at,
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
                    WHEN ((p.state = ANY (ARRAY['killed'::public.preemption_state, 'released'::public.preemption_state])) AND (NOT p.stateless)) THEN GREATEST((p.age_seconds - loss.gone), (0)::bigint)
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
    for_request text COLLATE pg_catalog."C",
    partition text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    stateless boolean DEFAULT false NOT NULL
);
CREATE VIEW public.cost_parts AS
 SELECT victim.shadow,
    victim.opened_decision,
    victim.opened_at,
    victim.recorded_at,
    victim.cluster,
    victim.partition,
    victim.app,
    victim.for_app,
    (side.kind COLLATE "C") AS kind,
    (part.resource COLLATE "C") AS resource,
    side.queue,
    COALESCE(side.name, ''::text) AS name,
    (part.lost * (side.loses)::double precision) AS lost,
    (part.saved * (side.loses)::double precision) AS saved,
    ((part.saved * (side.loses)::double precision) * ((victim.frozen)::integer)::double precision) AS frozen,
    (part.lost * ((1 - side.loses))::double precision) AS caused
   FROM ( SELECT false AS shadow,
            preemption_figures.opened_decision,
            preemption_figures.opened_at,
            preemption_figures.recorded_at,
            preemption_figures.cluster,
            preemption_figures.partition,
            preemption_figures.queue,
            preemption_figures.app_user,
            preemption_figures.app,
            preemption_figures.for_queue,
            preemption_figures.for_user,
            preemption_figures.for_app,
            preemption_figures.resources,
            preemption_figures.frozen,
            1 AS victims,
            preemption_figures.seconds_lost AS lost,
            preemption_figures.seconds_saved AS saved
           FROM public.preemption_figures
          WHERE (preemption_figures.state = ANY (ARRAY['killed'::public.preemption_state, 'released'::public.preemption_state]))
        UNION ALL
         SELECT false,
            preemption_figures.given_up_decision,
            preemption_figures.given_up_at,
            preemption_figures.given_up_recorded_at,
            preemption_figures.cluster,
            preemption_figures.partition,
            preemption_figures.queue,
            preemption_figures.app_user,
            preemption_figures.app,
            preemption_figures.for_queue,
            preemption_figures.for_user,
            preemption_figures.for_app,
            preemption_figures.resources,
            preemption_figures.frozen,
            0,
            preemption_figures.seconds_saved,
            (- preemption_figures.seconds_saved)
           FROM public.preemption_figures
          WHERE (preemption_figures.given_up_at IS NOT NULL)
        UNION ALL
         SELECT true,
            shadow_preemptions.opened_decision,
            shadow_preemptions.opened_at,
            shadow_preemptions.recorded_at,
            shadow_preemptions.cluster,
            shadow_preemptions.partition,
            shadow_preemptions.queue,
            shadow_preemptions.app_user,
            shadow_preemptions.app,
            shadow_preemptions.for_queue,
            shadow_preemptions.for_user,
            shadow_preemptions.for_app,
            shadow_preemptions.resources,
            false,
            1,
            shadow_preemptions.lost_seconds,
                CASE
                    WHEN shadow_preemptions.stateless THEN (0)::bigint
                    ELSE GREATEST((shadow_preemptions.age_seconds - shadow_preemptions.lost_seconds), (0)::bigint)
                END AS "greatest"
           FROM public.shadow_preemptions
          WHERE (shadow_preemptions.state = 'taken'::public.shadow_state)) victim,
    LATERAL ( VALUES ('queue'::text,victim.queue,NULL::text,1), ('user'::text,victim.queue,victim.app_user,1), ('app'::text,victim.queue,victim.app,1), ('pair'::text,victim.queue,victim.for_queue,1), ('queue'::text,victim.for_queue,NULL::text,0), ('user'::text,victim.for_queue,victim.for_user,0), ('app'::text,victim.for_queue,victim.for_app,0)) side(kind, queue, name, loses),
    LATERAL ( SELECT ''::text AS "?column?",
            (victim.victims)::double precision AS victims,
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
    caused double precision NOT NULL,
    partition text NOT NULL COLLATE pg_catalog."C",
    frozen double precision NOT NULL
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
  WHERE (preemption_figures.state = ANY (ARRAY['warned'::public.preemption_state, 'killed'::public.preemption_state, 'cancelled'::public.preemption_state, 'released'::public.preemption_state]))
UNION ALL
 SELECT preemption_figures.given_up_decision AS opened_decision,
    preemption_figures.given_up_at AS opened_at,
    preemption_figures.given_up_recorded_at AS recorded_at,
    preemption_figures.cluster,
    preemption_figures.container,
    preemption_figures.queue,
    COALESCE(preemption_figures.for_queue, ''::text) AS for_queue,
    0 AS warned,
    0 AS killed,
    0 AS released,
    0 AS cancelled,
    (preemption_figures.seconds_saved)::double precision AS lost_seconds,
    (- (preemption_figures.seconds_saved)::double precision) AS saved_seconds,
    ((preemption_figures.seconds_saved)::double precision * preemption_figures.size) AS work_lost,
    (((- preemption_figures.seconds_saved))::double precision * preemption_figures.size) AS work_saved
   FROM public.preemption_figures
  WHERE (preemption_figures.given_up_at IS NOT NULL);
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
    parent text NOT NULL COLLATE pg_catalog."C",
    since timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    until timestamp with time zone DEFAULT 'infinity'::timestamp with time zone NOT NULL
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
CREATE TABLE public.savings (
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    grace_ns bigint NOT NULL,
    able boolean NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    container text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL
);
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
    s.partition,
    s.stateless,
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
INSERT INTO public.answer_chains VALUES (4991705194440589806, 1, '\x28b52ffd640d06151a00423b9c241071ab00063c606f04a54d0961ebb4671a0cdbefb9a59212eb1511b336e5410000000008d1f2586716f8c008419389255a22ee65c7913dd824db6bb43cd63bda586777d19c371bc95a94bd3c2291fbcdeb12a9f509b31cafcb25fcfe58ef37217bda3a765da2e84afcba6c9e191cafc7781bd7236cae6f03c74079cd31cb8c5c86385ed57a330f3296900dddf50301ad0012468492247bb9b9a14ba91b44269d2c94e442646a86c8f45a6a6e49364ba04b0c91a98129418904186f638ab049ca4bccc0971e4c05a919e69798b74935b38927cf8c945090d2a606a6a678584808a9b9678230b917699d9dede6675d9b599cb0395eafbcaf33039f1e6296f4d72168af97f0fb7ae4d7563ec8ae7f71255f676822e5e3085f17850061722f348a6d1bb7ccb46b54e0bcc63c86ae91ea798d0ad627e47c63e9bffe60934dc685ae6f66bfce9367c6371eebcd71217d5d1eebcdac49f8aecb639d234d42cbec356a5a43e396819ded795506d4214a64885ce7513c6d1de378bd6cc89e26598b5c0f39f8ba6c5ba1b1cf55ad4fd86327ce9540e714baa1bb72bb6dd627ee397024725f340dc4607b71fde3f83ab48fa351c06053f6f50cb37c1b773a7f78b0c9c95883af9fc816618bd0d72333d181274f888df2b5eb5bbd19f1da735506d43a472237474496bdcf5559775e839e65ae6a9dd9dbc80ecaabb22edbd31a983761bc2e9f90f3c73ac32f72043ad7b7fa3ab3c74d2e74fda3148d7dae6fb5f0182c307bebf6e2fa3650bece6ca3735dce9aecf6a68c1082e0f5b2357fac778492b1e3fec6fa84350721876bf25130cd6de47a0ba59652cba14c284a405102070ee5f83a3f4d5ecfbe1e59f674ecaaac33ed1b014e2030826490a91d52a5881889b62264f03583988c587bdc551bc66e6a806f282e1bb70d8e5f314aa10e948080060ed8bdb00fce9e01c02fe09610b04c03319fc3f50067dea06981e063b77c402c0f30031bfd58ba17e087f20dbab214e30177b08017a30fd7ce002acbc49fc3ef017dc8d7e416fb4584cf60e59985c1b1e81e797237f0e840434c8d49f99ce3e25186baa93984b8636d01a8eaaa5f798b2a038b8c53931a6760467be53579850728df70175216f58cff3d182de6c29a788e5384a566cc0a350239c7998cfdf1e61e3e0c1d9e');
INSERT INTO public.answer_chains VALUES (4991705194440589806, 2, '\x28b52ffd04006901009af196dd981c0c00020202021c0c5246c81226e20700000000000232333333332c22726570656174223a747275f4a68374');
INSERT INTO public.answer_chains VALUES (4991705194440589806, 3, '\x28b52ffd0400890300c693177d98191000020404080420680c5044c60dfa0426f40300000000000001030033313531356b696c6c313531352c22726570656174223a66616c735d2c22657865637574696f6e5479706573223a5b5d2c2270726f6d6f74696f6e73223a5b5d2c226f62736572766564223a5b5d7d164d24e8');
INSERT INTO public.answer_chains VALUES (4991705194440589806, 4, '\x28b52ffd440017009d0600c20d2f2c8039098cac2615a5182047d833192192a625ff978d53c8f69962310f1ee0a94c2c2b770c7d5b60b5c289101917082fbbc812c369b22c2cbb48616ff825abfb922ae8f1683b037c2f4515f478b425b71e53055dde6f451e8debd3a1aae6d16ecbec0ab1f9a9524717247c8cacdcca822d8aae92edf23d37c94731b953ed272be621962525e454ededdf84972cbfe4cd7609bf6ec56596eda278b68b394ed3348e63c030188584231511a90d08840400c64363c10804384c0c101c04070043d878663e3749c63fb3499e66c71540e6e4380b79d5');
INSERT INTO public.answer_chains VALUES (4991705194440589806, 5, '\x28b52ffd44001d02751000a2ab7c3560694300ff2aaf83fdde3b7bbf7db9ef902d254ffb6792db53e4f6f9f1ff2a8bb2d2a1d8a3096df2f3d68eb9747d1f3c58d520640719e8d937a688dc10f8a093b002e3d43c55483ce8e48cb8015f411928736ec612c7ef1f74326257bff0fbfe9867df0f3a19b1ab0cf4ec3bf2734c3e185d6530fbe6284ed81c8fd9b3047192372357d02ffcfeec65e4a2ecab4f3c1cb669d65912ab69aca6f1701ae77b7e4e6a8cdbd527e64b7f3f4dec9867df2c61dd5cb9829e7d638ac8fde6159469f6158d71bc827ee1f767df152723477175e922df47282396b8afd65ebe09a3abaff73d37f8aede8d7dcf93a7e5ea2b7e2f9ba785e3d5298fc5efa7891df3ecbbe298145d4199cc57fc5e364f0bc7ab531e8bdf4f13bb7a37f63d4f9e9663f61146aede0feb7b8e58945c7de2e1b04db3ce92584d63358d87d338dff3735263dcaeb82516d94bc613c7abe5ecbb3d18f102d950ba7a83815e4e01a5447851d98c25e589d4e68692467e8ec907236d3791aa2ad8a4924da4364f9e16e589d4e7b4d94917a18b93cae60b94942752235021563c40792c6a84115d4fb9c1a70faa43bb313f6d8f69d38d2984431bb37c2cb22951a611a8cd20428122d0e69e3a892483284f9e9617d9c5e170381ccb59cec36261b15090d0a00a11f4012024881820e001000683c1602c2c301604181c304c805802080033f940ffc0d45c3756e85d4502553085c73a35a022dc13d7d8724a');
INSERT INTO public.answers VALUES (1, 'c', '2026-12-31 18:01:06.938316+00', true, '0', '\x6e96614d5afa8e770eee643c72ce4aaf238694cea6aaaf8537b86ccd40a4cfcd', NULL, 4991705194440589806);
INSERT INTO public.answers VALUES (2, 'c', '2026-12-31 18:01:07.076673+00', false, '3', '\x8f7d52c900eb6766d7e1e4f7b149436a3376c89fdb1b343453c5f47b69584745', NULL, 4991705194440589806);
INSERT INTO public.answers VALUES (3, 'c', '2026-12-31 18:01:07.102778+00', true, '15', '\x3a05acd9a3607a5f2dcc7a719d55cdd36e4f2271d0f391b29e10b7692b39817a', NULL, 4991705194440589806);
INSERT INTO public.answers VALUES (4, 'c', '2026-12-31 18:01:07.137222+00', true, '18', '\xe5fcc97ad323c89d87eb3fc74d78f0d08d0edfb788f030028ecd478891dc3b99', NULL, 4991705194440589806);
INSERT INTO public.answers VALUES (5, 'c', '2026-12-31 18:01:07.217537+00', true, '21', '\x61ef71baf05804897482b50b4e4c2cc3a61e7db10276a9ece3319fac79629342', NULL, 4991705194440589806);
INSERT INTO public.checkpoint_totals VALUES ('c', 14, 1, 0, 0);
INSERT INTO public.checkpoints VALUES (1, '2026-12-31 18:01:06.859458+00', '2026-01-01 12:00:00+00', NULL, 0, 0, 'c', 'sweep', 't-new', 'step-7', false, 0, '');
INSERT INTO public.claims VALUES (1, NULL, 4, '2026-01-01 12:00:00+00', NULL, '2026-01-01 12:00:18+00', '2026-12-31 18:01:06.938316+00', '2026-12-31 18:01:07.137222+00', 1, 'dropped', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}', 0, false);
INSERT INTO public.claims VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', NULL, NULL, '2026-12-31 18:01:07.217537+00', NULL, 1, 'waiting', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}', 0, false);
INSERT INTO public.clusters VALUES ('c', 5, '2026-01-01 12:00:21+00', 0, 5, '2026-12-31 18:01:07.217537+00', '2026-12-31 18:03:07.217537+00', '2026-12-31 18:01:22.217537+00', false, 5, 1, 0, 1, '2026-12-31 16:42:21.912227+00', '{}', NULL);
INSERT INTO public.decisions VALUES (1, 'c', '2026-01-01 12:00:00+00', '2026-12-31 18:01:06.938316+00', 0, '3', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (2, 'c', '2026-01-01 12:00:03+00', '2026-12-31 18:01:07.076673+00', 0, '3', false, false, 0, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (3, 'c', '2026-01-01 12:00:15+00', '2026-12-31 18:01:07.102778+00', 0, '3', true, false, 0, 1, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (4, 'c', '2026-01-01 12:00:18+00', '2026-12-31 18:01:07.137222+00', 0, '3', true, false, 0, 0, 1, 0, 1, 0, 0, 0, 1, 2);
INSERT INTO public.decisions VALUES (5, 'c', '2026-01-01 12:00:21+00', '2026-12-31 18:01:07.217537+00', 0, '3', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.event_totals VALUES ('c', 'kill', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'cancel', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'warn', 'fit', 2, 0);
INSERT INTO public.input_chains VALUES (4991705194440589806, 1, '\x28b52ffd440008014d0700528f2c1f6049db00a0862b7b71495aab414e526753d4881b4c8c11728febc1110481220f79c863ddd621961ddf922aac0c796f9607009ac5f7b4a8a29f579ab6d104699b69b7e333b445cca9b66c93e2e3d3a2d872a2cd0a1dbf2c89f27c2f669715b05abb4d5b4b8fc87b020b9d205d8a8e37f8f99424c5474401b526e07b86bc5b8727f269b75999bac3f12de9f3cb283f81906febd6218e3f3827cfc9c330304e619c22e038c7f3cb247d3c7a9e6d37b7a027021300610382dbe22fd848cca0154030c99058d3900a9bf0b1fdeb514e1e042184f1360ce818a29b9ac38a12b690c1a5d6eb52a1a24e1f7f53', '\x');
INSERT INTO public.input_chains VALUES (4991705194440589806, 2, '\x28b52ffd0400790000573695b5900804000252bc070000339a469a84', '\x28b52ffd6422072524004a4eb40e43d01a2500b0c3c6eeaeffeeaa661559455691450148a55288e5e787c3daa44c5377fa1614eee6cb4e8b4a6693b554511b6187edf8e2675bf8843d25129144a69f52ef01dc00d100d600214b3b5d996e17fbe902ca8e73b3d84f8f0b8b5aaa9feae6cf562c98b559ec0d633f3d2e2c6aa97e2a08479fd7d2560810057eecc536b04d660f76f2f56938319c6e317b9dde36834ab7973db8cd9e786bd9eb9004834250aa4e37953da82fcf47bb99eca791fc36a290fb70ba91ec370d8b5aaa9fea7413d9834393fb942894166eeea4fda6af4f41fd66d0cd9db4dff45321a11f9b3b693f34b9975c95ee1d7b5047705fb8b2b971ecc11627bb9dd24d63af9d08d975dc88197473c3d84f2dfa891f70abd81f7d5e4b7d4a7f9662cdac6d334872649074a045234c43939bd30564f3a34d2ad0cd8d7de3a42ac687d3e5ed6821a82e120a6413e0b6b1cf6a6c90b56dec8d63dfe264b723e0c76e6c02dbf11d17ce200dbb653c8bb10e6c193b631bd88e57d6e456da8dba6ede8678a3fee9e46438bd9dd38d7a51512a7b7cd66225d88e6f71b2dbd16eecda79441fb41bfbd6791de28d1dd4975c69377610d44e4319ae4e77fca62fb9d2eef84dc34f862b9b1bf511a0ec106fecdb27f58276c787a94dbb8ecb60bae37572dd2695c774c787a94de7273f98eef84d59d3e5cd993addf19b4e2dfa29dda87f5e0e6c287b4bd987d3e5b552103e0d4157c70a0102e7c7a2ec82e95988b794bd9ae056d149fcb326cb633bd99bca5e5f9e4f801f9bb2086e8edd4a9e25591d5bc92ed91cdbf1610a2b69b791d39f15591edbc81ed91c3bde40b43ffbb1146c207b0bd92b4b76aa209b200415e874c77ffa49dd50ba4d0f3f8f68a55dc81e5496ec54259bdbc7e9cf7aec66fbd89bc89ec08f0dd91cdbc5de49fbe90242fd188f3d90dd48cf72ac8e8db4383fa66317d8c67ef4c9e971a17e2c90e3097063dff4e5f96877bcbeb850ce4fc32e05e08e07434e1aa54a777cb69d9d32633a13bbce877dc4945ffc3163d8339749830309056acd8d743e08356cd5fc440e343f9050a0d61c3bf69013ca6e9f31e00309056acd752676239dd98b548d40edff556c8fb54b8f3719f9b97820e8c71985880002e7ff9865803d043da921def121f87115b43b966e30a53ffbb21a6c303be0c7c2ac023bbbb9ecb7d993fdd996756073d9dbcb7e9b3d5df6806dd4d5a52e0eda8dfaf4b8900b3fa93afdd9959d20c46910eae405d31d0f82ca2ad15332bde55a653796fd9166d021090699aedd569e55d91fdbca66d91c57273db03e97072a90e9d80da5f4674f364e202002001420bb3b071370b566af94abcb063c533196ddc90d76023a0f4d600ad972712179e22bca8453cb296f437c06c08f6dce230ecdcec71084dea0834d49387c960e714af22a10c73132ef1dff2979246bd0c4a881667e5d198c62c234704108d897953f749c192203b5c32974d82cd98ca284b50be11aee007258e3d0ba7b04a040996d40d721d18c15e78c4def111fa38bce43ad42b0666daa80cf4ba0ac084dc4dc608a422a629c3f7360a02b2657a24ae208448fc5e289ae95a76772492a76de96312c9f3f1df84b4e39eedbde14736e20ce');
INSERT INTO public.input_chains VALUES (4991705194440589806, 3, '\x28b52ffd0400810000113ebbff900804000450bc0700003135c0615ac4', '\x28b52ffd0400590000cd9e6d1ba8200200a82000edd19f12');
INSERT INTO public.input_chains VALUES (4991705194440589806, 4, '\x28b52ffd0400a90000e5ed5830b2070600020652d80600000000387d5d7dcf32fa62', '\x28b52ffd0400d9000067c98096a62006000210d41d76ca01000002a8f90c8ea4abe1a3804e41ff3e');
INSERT INTO public.input_chains VALUES (4991705194440589806, 5, '\x28b52ffd040029020006c529e090080600046450d8060000000032312c227265717565737473223a5b7b226964223a227231222c227265736f7572636573223a7b22677075223a347d7d5d7d5d7ddeb18f3f', '\x28b52ffd0400c50300c4068f2bf0a2f01f060008de01d41d36000002008dff9406040101010105737765657001036e657701026e3101f90c8ea4aa17e0000001036669740102010201f90c8ea4abe1a3800205742d6e657701f90c8ea4a2f0d20001f8ff03010001f90c8ea4ba8b4d000005030000000003007139b014d956cc3d3da8b33c');
INSERT INTO public.inputs VALUES (1, '2026-12-31 18:01:06.938316+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44005c016d0c00521b573d406f420058e074a1456c113be43c318c698a44e03c99c62872a769a69424a94988f4ffee376c88a95dbd51d973703223c2d8cf7affb1455bfe9452ef01f6ffdfb68b022d589c402fded1a7603eeee8638faa9deaf97f5f641fd851e2c8b8d77412068daf9fa9d806b6db759224c773437fb092d48372afab6643d4fedc27672796827db202fe85620fd86e9fd1d38c74c1b8a1672ae9d2d85da2f1b312ebc02ed9db644fe05f2616816de8529f93e683958c1b7a8c11fbba479e9f8dd804f6c8de247ba9184cc7820e126e74a321c3c6bf48ac01dbeb94c6a8d39299a0a602dded3a3d67a1542ac769947a1706dceb943a4d8cd1fb702ae1848d3bc5fee3398e64a1dc26fb6a3e07636652904a809b645f49c5603a283f0bb11ddbed20138c129ebb5d37eed2eef60815d6d9d98765607bc5be9a51a222ca2d625f4d09a37a60dc20f65508741c9516009cdd22fbc941e78315ea854009fdcc0384100065ee16b3989a8c1799b837fd015414f2b0fbf266405c14578582e8e11bfb0db684f21238991485bb3762a7cc0297fed0', NULL, 4991705194440589806);
INSERT INTO public.inputs VALUES (2, '2026-12-31 18:01:07.076673+00', false, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44005801650c00129b563d406f420058e074a1456c113be43c318c698a44e03c99c62872a769a69424a94988f4ffee376c88a95dbd51d933fe9a936152ef9dfcb1455bfe9452ef01f6ffdf1d7d0ae6f3a8daa99e7fdd7651a0058b13e8c5d72fb20eec287164dc6b3a0983c6d7cf546c03dbed3a4992e3b9a13f5849ea41b9d755b3216a7fee93b3134bc13e5901ff42b1076cb7cfe86946ba60dcd033957469ec2ed1f859897d6097ec6db227f02f138bc03674a9cf49f3c14ac60d3dc6887ddd23cfcf466c027b646f92bd540ca66341070937bad19061e35f24d680ed754a63d469c94c505381ee769d9eb3502a95e3344abd0b03ee754a9d26c6e87d389570c2c69d62fff11c47b2506e937d359f833133294825c04db2afa462301d949f85d88eed7690094609cfddae1b7769777b840aebececc332b0bd625fcd285111e516b1afa684513d306e10fb2a043a8e4a0b00ce6e91fde4a0f3c10af542a0847ee601421000f3b95fcc626a325e64e2def4075051c8c3eecb9b0171515c150aa2876fec37d812ca4be0645214eede889d3203d0da6480', NULL, 4991705194440589806);
INSERT INTO public.inputs VALUES (3, '2026-12-31 18:01:07.102778+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd440058017d0c00525b573d306f43003f283d1afc03ffc0dfa3d500d47b4322701ef818af6c69aa2953ec4d22d2bfede1c08896df84c3f61c6daca43294d9aae647ad64ff9452ef01f6ffdfb68b021d7d0a26f4a8daa9a07fdd9e4dd582c5277af1f67bd6811d278e8c7b4d3761d0f8fa998a6d60bb5d2f93e480eee80f56937a4cee75d56c90daa1fb73766229d89f15f02f147bc076fb949e66260bc61d3d534d96c66e128d9f95d80736c9de257b02ff32b1086c4797fadc341fa464dcd16394d8d72d02fd6cc426b045f61ed94bc5603a16749070a31b0d1936fe45620dd85ea734469d95cc056a28d1ddae97e72a944ae5388d52efc2807b9d52a789517a1f4e259cb071a7d87f3cc7992a93bb645fcde760cc5c148412e01ed9575231988ec9cf426cc7763bc8054609d0ddae1b6769777b840aebececc332b0bd625fcd3851d2e416b1afa684513d306e10fb2a043a8e4a0b00ce6ecf7e72d0f920857a2150463ff300211000f3395ecc626a325e64e2def4075051c8c3eecb9b0171515c150aa2876fec37d812ca4be0645214eede889d32037aad2f83', NULL, 4991705194440589806);
INSERT INTO public.inputs VALUES (4, '2026-12-31 18:01:07.137222+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44005801a50c00b25b593e306f930080a02192a1a0a0a020e711c3005477c364b8cfd0a8596293b452262190ddc86bbb5ab2b6c7366426910fd021bd4090950c5609dbb052ca94bc0ff6ffdff68b022d4e3e538c77f42998d1a36ae78a7e767b58c07071f299625cfa3debc08e5587c6cda6ab306c9cfd4dc536b00d5d2f95ec88eee90f5e957e4837bb6a3650d0a3fbf3766229d89f15f033147bc036f4493dcd54968c7b7ae6aa2c50bb4b36fe56621fd8257b9bec09fcccc422b03d5dea73d57c90a2714f8f916a67f748f4b7119bc01ed99b642f1583f158d041c28d6e3464e0f8198935609bddd21875563217a8a14c3774bd3c57b1542ac769d47a1706dcec963a4d8cd403712ae1048e3bc51ee4394e55916e93fd359f833173d1104a809b647f49c5603ca4bf85d88e6de821171825443774dd380b74438f5081bdbd7d5806b657ecaf192b8b926e11fb6b4a18f523e306b1bf44a0e3a8b400e0edf6ec27079d0f52ac2702e5f4370f10020f00318ba9c97891897bd31f4045210fbb2f6f06c445715528881ebeb1df604b282f81934951b87b2376ca0c71587c30', NULL, 4991705194440589806);
INSERT INTO public.inputs VALUES (5, '2026-12-31 18:01:07.217537+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd440058019d0c00b21b593e406f92006ba759584b2fbdf4de671900ada54d13288cbddaee6e495229a57d4336b2bfa4b664d91d684150b44305284ccb1659a44db24437215bca94bc0ff6ffdf760b022b503e52ca3dfa12cce851d573453fbbcde18005ca474a39c63fb20cec487564dc6c3aea82c6d9df522c876de85a51b223baa53f7851fa51b9d975a361821edd9f37133bc1fe6c809f9d5803b6a1cfe9a986c25cdcd235178581da6da2f13712dbc036d9fb643fe06725f6806de9529fa3e683968c5b7a8c533bbb49a2bf89580436c9de257ba9998c87020e1272949301c3c6cf466c01dbec96c6a8f3a2a9e0c622ddd0b57aee62a9d48edba8f52c08b8d92d759b18a707e25442091b378a3dc8731dea52b94ff6d77c0e464da521160077c9fe929ac97854fe06623db6a187543046886ee8ca7118e8860e81027b7bf3b00b6cabd85f3352d654b943ecaf2961d48f8bfbc3fe1281aea3b202c6db3db29f1b743e68b19e0894d2df3a3c080f00318ba9c97891897bd31f4045210fbb2f6f06c445715528881ebeb1df604b282f81934951b87b2376ca0c794aa0e4', NULL, 4991705194440589806);
INSERT INTO public.latest_checkpoints VALUES (1, '2026-01-01 12:00:00+00', 'c', 'sweep', 't-new');
INSERT INTO public.memories VALUES (5, '\x28b52ffd641407652300da49000e42d0da2600b0c3c6eeeeffeeaa661559455691550c52a91462f9f1e174d1967f56925f36ca26c4ef4e8bda2389006674ca4271b3fbb3b72d7c92536277db4e29a5de03cf00c900ce00da39954ad443ba5107bfc9524f57a51bc65eba7cb213b85d9cfeacc58e59dbc57edd246aa982aa0846e0d7d2d60811067e2cc63ab07d661f7af105ea94194c7799bdca8f933fa43bcc3ee4248f7677d96b500c7f661855a6fbca3ed4d7c761bb9fec65510439a1d98530dd4bf69c4ea2962aa832dd47f66190ec40159af1c2e9feb1e7f4056aa8a0fc39dd3ff69c820a04d47373ffd807c9ee1557a4bbc73ed4a10e9cab9b5bc73e6c75d1d321dd36f6ea91889ed70dc99fd32d632f95a847fb809bc5de08fc5aca81f4672b36cd06c6ce69d75737a304757a2900b7f67076b12845bab507c94e4a97cfcd8db8a83ea71b3bd74595a67d4ad7a7b3cd505d25d4e726c08d63fbb31b4b646d1c7beb58013f966315d8d6ee7553fe6cd84de3d98c7d60d3d81aebc0b67665c96eb5dda82bf775d06ed441955d9cf2d331dda81311a5b26bcf5eec04dbda5b5df474d4fb84426c3776cefb3e68fa8aabedc61e86eae98c73657ac5d536c138573737ea4361fca0ddd839302a86cdf33a0da55bbbcacee3a2ee946eed33c5a9046388d2ad9d5396747d52a64c7758b6c7ceb25c16c7e545102cd0f585ea533a764f21fd99947d604fd9bbca7e4ad7d74a450075862e8f456519c8ef827657d9eb896ea545d1fe0ccaeed851f6beb2d7d7c721c08f59d904d8dde41993cdb19bac93c5b1ad7da630d2762779866477ec24ab64716ced1eb2fd9990ad600fd9bbc85e59d15311590533541fd3ad1d54306a07d25dfa043fa1d5f622fb5059d153916eee20a63f03b29c1d64ef23fb023f6664716c187bffd84b970feac77c2c82ec3e7ab66373eca325f0633c96816dec4660945f37156485dd4e8007b69d996c35078264c64ec77224f61c10fb908ca0f663c6b06768d6e83852816af3229510e6862d9b3b058922472a506d7efae9b303ca6e1455600c3952816af31c89bd48657622d5a270fb7f160b646dd2b5fbcc5e7edd8ca06b2782825dd108092208fc37b30db0cff08b1bb45bfb0cc1cec2766ba47b0ce9cfc4ec067bcc0ef83132bbc0ceee2f7b4ef2647fe6651fd85ff60eb3e7240f9845601b7575a9cbc376a32ebf6e76138c2ad39f69590a40dd06202f6228dddac35059267848a5b75cabecdeb237520d1a14c39fd2b73bcbb357203002004a40677c07295ca8901706d3dc549ee9622ce28471349aec9433e0c242b2c4579409a794539e0df11c003fb6398f1f9add8e2100bd41079b1270f8ac3dc4a9c8abe08e6364de39be1971761883e4064d9c1a68e2d7d56014132e035c9099fcb1c7991119a8389cc287cdca665425ac5d9013e49c0365305c06d63db40e3d0228502636a0e79058c68a73c626f7888fd145c0439d4270666da280ef255056a426626e30bd908a19e72f1c0cb538bb213fdc1355f22310732c9627ba5eb234efa90720a584d92d63a87cfe77e02f39a5cfb686560361eb2377658ca94b448f27bc78785232bd4a22');
INSERT INTO public.messages VALUES ('c', 'sweep', '\x7c035a0e2daa64c3ff8ccb21260f2568db69d6d26ed3a8dc7d0d3710a1485705', '\x7b22617070223a227377656570222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a222c22737472696374223a5b226e6577225d2c2266756e6769626c65223a7b227265736f7572636573223a7b7d2c22636f6e7461696e657273223a5b5d7d2c22616374696f6e73223a5b7b22636f6e7461696e6572223a226e6577222c22616374696f6e223a2272656c65617365222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a227d5d7d');
INSERT INTO public.outcomes OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-31 18:01:07.2549+00', 'c', 'sweep', 'gone', '', 'failed');
INSERT INTO public.policy_changes OVERRIDING SYSTEM VALUE VALUES (1, 'c', '{}', '{"backoff": "5m"}', '2026-12-31 18:01:06.8298+00', 'anonymous', '');
INSERT INTO public.policy_overrides VALUES ('c', '{"backoff": "5m"}', '2026-12-31 18:01:06.8298+00', 'anonymous');
INSERT INTO public.preemptd_migrations VALUES (1, '2026-12-31 18:01:06.088866+00');
INSERT INTO public.preemptd_migrations VALUES (2, '2026-12-31 18:01:06.27775+00');
INSERT INTO public.preemptd_migrations VALUES (3, '2026-12-31 18:01:06.352635+00');
INSERT INTO public.preemptd_migrations VALUES (4, '2026-12-31 18:01:06.377813+00');
INSERT INTO public.preemptd_migrations VALUES (5, '2026-12-31 18:01:06.408044+00');
INSERT INTO public.preemptd_migrations VALUES (6, '2026-12-31 18:01:06.513354+00');
INSERT INTO public.preemptions VALUES (1, 3, 4, '2026-01-01 12:00:00+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:18+00', '2026-12-31 18:01:06.938316+00', '2026-12-31 18:01:07.137222+00', 78, 0, 0.5, 'cancelled', false, 'cancel', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 GPUs of a guaranteed 4; queue ads uses 0 GPUs of a guaranteed 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (15s).', 'this container is no longer needed, or may no longer be taken, so the kill is withdrawn after 3s.', 'ads', 'rank', 'r1', NULL, NULL, NULL, NULL, NULL, 't-new', 'release', '2026-01-01 11:59:00+00', false, false, NULL, NULL, NULL);
INSERT INTO public.preemptions VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', '2026-01-01 12:00:36+00', NULL, NULL, '2026-12-31 18:01:07.217537+00', NULL, 81, 21, 0.5, 'warned', false, 'warn', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 GPUs of a guaranteed 4; queue ads uses 0 GPUs of a guaranteed 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (21s).', NULL, 'ads', 'rank', 'r1', NULL, NULL, NULL, NULL, NULL, 't-new', 'release', '2026-01-01 11:59:00+00', false, false, NULL, NULL, NULL);
INSERT INTO public.queue_parents VALUES ('c', 'batch', '', '-infinity', 'infinity');
INSERT INTO public.queue_parents VALUES ('c', 'ads', '', '-infinity', 'infinity');
INSERT INTO public.queue_samples VALUES ('c', 1, '2026-01-01 12:00:00+00', '2026-12-31 18:01:06.938316+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_samples VALUES ('c', 2, '2026-01-01 12:00:03+00', '2026-12-31 18:01:07.076673+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_samples VALUES ('c', 3, '2026-01-01 12:00:15+00', '2026-12-31 18:01:07.102778+00', '\x28b52ffd44002c013d08001212352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a7b3e02b2a55f1f0f626834d3621811f03415bc02b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01120004241b17880380815800e71598213d97e927bce5170c399a1ac6c9dce7e696334954d30008d925230c551e0af7054ea95452');
INSERT INTO public.queue_samples VALUES ('c', 4, '2026-01-01 12:00:18+00', '2026-12-31 18:01:07.137222+00', '\x28b52ffd44001601a5070002d02f223089b801c35425b1981203099cd0b28605564bb3b1e33d1f2452ddece0ae8682825593da6e6e308fa2280ca85581d3333d53926fac03c724bf74158162dbb88463405eed36d3a66f39fe39a2e7176a4f72eb3465208e499e49dcfa68da88e39f67123777d3e6b8af757ea16b70fcf3cdb66973bc53fafc36f4f08842deeddb87709c2279b710b77468cb685d204ad78918376bc2355897c05a5cc09a268e495e19f21163c69e735cb77491872cc6eca3ad5330c7c4009077e8b2a0078f041300ee9b2d61d181cb0021f05d0bb3a4bb4cb7961122b1e51718f2c82c665c35ce5104ce346f4df341262e1961a8f250b82f453e3469');
INSERT INTO public.queue_samples VALUES ('c', 5, '2026-01-01 12:00:21+00', '2026-12-31 18:01:07.217537+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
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
    ADD CONSTRAINT queue_parents_pkey PRIMARY KEY (cluster, name, since);
ALTER TABLE ONLY public.queue_samples
    ADD CONSTRAINT queue_samples_pkey PRIMARY KEY (cluster, decision_id);
ALTER TABLE ONLY public.queue_totals
    ADD CONSTRAINT queue_totals_pkey PRIMARY KEY (cluster, queue);
ALTER TABLE ONLY public.savings
    ADD CONSTRAINT savings_pkey PRIMARY KEY (cluster, app, container);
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
CREATE INDEX claims_by_app ON public.claims USING btree (app, cluster, state, recorded_at) WHERE (state = ANY (ARRAY['met'::public.claim_state, 'dropped'::public.claim_state]));
CREATE INDEX claims_by_closing ON public.claims USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX claims_by_queue ON public.claims USING btree (queue, cluster, state, recorded_at) WHERE (state = ANY (ARRAY['met'::public.claim_state, 'dropped'::public.claim_state]));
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
CREATE INDEX preemptions_by_app ON public.preemptions USING btree (app, cluster, state, recorded_at) WHERE (state <> 'warned'::public.preemption_state);
CREATE INDEX preemptions_by_claimant ON public.preemptions USING btree (for_app, cluster, state, recorded_at) WHERE ((state <> 'warned'::public.preemption_state) AND (for_app IS NOT NULL));
CREATE INDEX preemptions_by_closing ON public.preemptions USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX preemptions_by_container ON public.preemptions USING hash (container);
CREATE INDEX preemptions_by_pod ON public.preemptions USING btree (split_part(container, '/'::text, 2)) WHERE (container ~~ '%/%/%'::text);
CREATE INDEX preemptions_by_queue ON public.preemptions USING btree (queue, cluster, state, recorded_at) WHERE (state <> 'warned'::public.preemption_state);
CREATE INDEX preemptions_given_up ON public.preemptions USING btree (cluster, given_up_recorded_at) WHERE (given_up_at IS NOT NULL);
CREATE INDEX preemptions_listed ON public.preemptions USING btree (cluster, state, recorded_at);
CREATE INDEX queue_hours_by_age ON public.queue_hours USING btree (recorded_hour);
CREATE INDEX queue_parents_by_parent ON public.queue_parents USING btree (cluster, parent);
CREATE INDEX savings_by_age ON public.savings USING btree (recorded_at);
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
CREATE TRIGGER trim_chains AFTER DELETE ON public.answers REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION public.trim_answer_chains();
CREATE TRIGGER trim_chains AFTER DELETE ON public.inputs REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION public.trim_input_chains();
