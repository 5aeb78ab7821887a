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
CREATE FUNCTION public.claim_figures(state public.claim_state, opened_at timestamp with time zone, ready_at timestamp with time zone) RETURNS TABLE(claims integer, met integer, dropped integer, ready integer, ready_seconds double precision)
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
    SELECT 1, (state = 'met')::integer, (state = 'dropped')::integer, (ready_at IS NOT NULL)::integer,
           greatest(date_part('epoch', ready_at - opened_at), 0)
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
CREATE FUNCTION public.preemption_figures(state public.preemption_state, outcome text, age bigint, lost bigint, size double precision) RETURNS TABLE(warned integer, killed integer, released integer, cancelled integer, lost_seconds bigint, saved_seconds bigint, work_lost double precision, work_saved double precision)
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
    SELECT (state = 'warned')::integer, (state = 'killed')::integer,
           (state = 'released')::integer, (state = 'cancelled')::integer,
           gone, kept, gone * size, kept * size
    FROM (SELECT CASE WHEN state = 'killed' OR state = 'released' AND outcome IS DISTINCT FROM 'completed'
                      THEN lost ELSE 0 END AS gone) loss,
         LATERAL (SELECT CASE WHEN state IN ('killed', 'released') THEN greatest(age - gone, 0) ELSE 0 END AS kept) saving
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
CREATE FUNCTION public.sum_claims() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO claim_hours AS h (hour, cluster, queue, claims, met, dropped, ready, ready_seconds)
    SELECT date_bin('1 hour', c.recorded_at, 'epoch'), c.cluster, c.queue,
           sign * sum(f.claims), sign * sum(f.met), sign * sum(f.dropped), sign * sum(f.ready), sign * sum(f.ready_seconds)
    FROM written c, claim_figures(c.state, c.opened_at, c.ready_at) f
    GROUP BY 1, 2, 3
    ON CONFLICT (hour, cluster, queue) DO UPDATE SET
        claims = h.claims + excluded.claims, met = h.met + excluded.met, dropped = h.dropped + excluded.dropped,
        ready = h.ready + excluded.ready, ready_seconds = h.ready_seconds + excluded.ready_seconds;
    RETURN NULL;
END $$;
CREATE FUNCTION public.sum_preemptions() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    sign integer := TG_ARGV[0];
    from_outcome boolean := current_setting('preemptd.correction', true) IS NOT DISTINCT FROM 'on';
BEGIN
    INSERT INTO preemption_hours AS h (hour, cluster, queue, for_queue, correction,
        warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved)
    SELECT date_bin('1 hour', p.recorded_at, 'epoch'), p.cluster, p.queue, coalesce(p.for_queue, ''), from_outcome,
           sign * sum(f.warned), sign * sum(f.killed), sign * sum(f.released), sign * sum(f.cancelled),
           sign * sum(f.lost_seconds), sign * sum(f.saved_seconds), sign * sum(f.work_lost), sign * sum(f.work_saved)
    FROM written p, preemption_figures(p.state, p.outcome, p.age_seconds, p.lost_seconds, p.size) f
    GROUP BY 1, 2, 3, 4
    ON CONFLICT (hour, cluster, queue, for_queue, correction) DO UPDATE SET
        warned = h.warned + excluded.warned, killed = h.killed + excluded.killed,
        released = h.released + excluded.released, cancelled = h.cancelled + excluded.cancelled,
        lost_seconds = h.lost_seconds + excluded.lost_seconds, saved_seconds = h.saved_seconds + excluded.saved_seconds,
        work_lost = h.work_lost + excluded.work_lost, work_saved = h.work_saved + excluded.work_saved;
    RETURN NULL;
END $$;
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
CREATE TABLE public.claim_hours (
    hour timestamp with time zone NOT NULL,
    ready_seconds double precision NOT NULL,
    claims integer NOT NULL,
    met integer NOT NULL,
    dropped integer NOT NULL,
    ready integer NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C"
);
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
    chain bigint,
    first_release boolean DEFAULT true NOT NULL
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
CREATE TABLE public.preemption_hours (
    hour timestamp with time zone NOT NULL,
    lost_seconds bigint NOT NULL,
    saved_seconds bigint NOT NULL,
    work_lost double precision NOT NULL,
    work_saved double precision NOT NULL,
    warned integer NOT NULL,
    killed integer NOT NULL,
    released integer NOT NULL,
    cancelled integer NOT NULL,
    correction boolean NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    for_queue text NOT NULL COLLATE pg_catalog."C"
);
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
CREATE TABLE public.standings (
    cluster text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    body bytea NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE ONLY public.standings ALTER COLUMN body SET STORAGE EXTERNAL;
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
INSERT INTO public.answer_chains VALUES (530782148369601226, 1, '\x28b52ffd64ca05951900a27a9a241071ab00063c606f04a54d0961ebb4671a0cdbefb9a59212eb1511b336e5410000000008d1f2586716f8c008419389255a22ee65c7913dd824db6bb43cd63bda586777d19c371bc95a94bd3c2291fbcdeb12a9f509b31cafcb25fcfe58ef37217bda3a765da2e84afcba6c9e191cafc7781bd7236cae6f03c74079cd31cb8c5c86385ed57a330f3296900dddf50301ad0012468492247bb9b9a14ba91b44269d2c94e442646a86c8f45a6a6e49364ba04b0c91a98129418904186f638ab049ca4bccc0971e4c05a919e69798b7a9203530a96636f1e49991120a52dad4c034212721a4e69e09c2e45ea47576b69b9f756d6671c2e678bdf2bece0c7c7a8859d25f87a0bd5ec2efeb915f5bf920bbfec5957c9da189948f237c5d140284c9bdd028b66ddc32d3ae5181f31af318ba46aae7352a589f90f38da5fffa834d361917babe99fd3a4f9e19df78ac37c785f47579ac37b326e1bb464d6b68dc32b0b33dafca803a44890c91eb3c8aa7ad631caf970dd9d3246b91eb21075f976d2b34f6b9aaf5097becc4b912e89c423774576eb7cdfac43d078e44ee8ba681186c2fae7f1c5f87f671340a186ccabe9e61966fe34ee70f0f3639196bf0f513d9226c11fa7a64263af0e409b151be767dab37235e7baeca805ae748e4e688c8b2f7b92aebce6bd0b3cc55ad337b1bd9417955d6657b5a03f3268cd7e51372fe5867f8458e40e7fa565f67f6b8c985ae7f94a2b1cff5ad161e8305666fdd5e5cdf06cad7996d74aecb5993ddde94114210bc5eb6e68ff58e503276dcdf589fb0e620e4704d3e0aa6b98d5c6fa1d4526a3994094509284ae0c0a11c5fe7a7c9ebd9d723cb9e8e5d9575a67d234a2030828450a91d0fa58818891e2264e43483989498f6ba13068cdd6980ffd0521857cb1fbf6a94c20e6e9880061c6447611f3c35035a5f602521009106ca3d87eb01bbdca06d81cd601fc4004f18000437ee20742fc0cce41b686429c6035660011d46cf8ccdd07afc86b01be4387f9f31700b0b9f71cb7b6a86c3227804c9dd40470704313926c5e75c8b471aea46e0b01f798b9881918c53931acdc0ccf6ca0b79050f50bee12ea42c6a19ff6b305a940b6b12394e094b65cc0e6a0436c751c6fe78730fc5801087');
INSERT INTO public.answer_chains VALUES (530782148369601226, 2, '\x28b52ffd0400690100f5df0c19921b0c00020202021c0c5246c21126e20700000000000232333333332c22726570656174223a747275dfb3f7fd');
INSERT INTO public.answer_chains VALUES (530782148369601226, 3, '\x28b52ffd0400890300675f498592181000020404080420680c5044e60cd40426f40300000000000001030033313531356b696c6c313531352c22726570656174223a66616c735d2c22657865637574696f6e5479706573223a5b5d2c2270726f6d6f74696f6e73223a5b5d2c226f62736572766564223a5b5d7d79213ada');
INSERT INTO public.answer_chains VALUES (530782148369601226, 4, '\x28b52ffd440017009d0600c20d2f2c8039096c8926b05510418cd3a1b58d649a96fc5f364e21db678ac53c94475312a5971dc697ea6b6d1535220395072fbbc8114349a2302cbb38b13bfc91d5fd48d5e370b4bd01be7752f5381cedc8adc7543d95f75b1047e3ba74a88a71b4db32fb426c7eaab4d106091f212b77b26083a29b64bb7ccf49f2504cee547bc98af90765450939557bfb37e123cb2f79b35dc2af5b7199653b289eed624dc3304cd31c2c8c6541d1c8c5446a400582c200434200602920887880981202070043d878663e3749c63fb3499e66c71540e6e472432fc4');
INSERT INTO public.answer_chains VALUES (530782148369601226, 5, '\x28b52ffd44000a02dd0f00d2a8753560699300ffb7d57efbedab4cbd45b1b0d828a54f5b666aa49210f953ee640ee7975a101f8198b432a2f65aecde7075d0c198c5b61dd304bc7220058c52b35411f1a093f361087ce54ccec4cd38e2f8fd29fcbe7fd0c9875d4dce63df575365dffcc4099be32b7b8e261ce44d483e2ecabeba84c36197659915b196c65a1a0e6661bee7e7a2c6b85d5d62a6f4f792c45e79ec9b21ac9b29ae9cc7bef183c8fde695332dfb8ac6385e39a7f0fb63df144e3eeec1d5a583be8f503e1c715fadbd7c133e575fef7b6ef0a9aff8bd6c9e138e57973c16bf9724f6ca63df148e45cf95334d5ff17bd93c271caf2e792c7e2f49eceaddd8f73c794e5ed947085dbd1fd6f7fcb008b9ba84c36197659915b196c65a1a0e6661bee7e7a2c6b85d71470cda4bc612c7abc5ecbb3df8b003d930ba7a43825e0c0295444851d98c23e588d4e68691467e8ec9071f6d1791aa2a98a49245a4364f9e13e588d4e7b4d94917a18b92ca660a8c94235221a8102b2a903c16354248d7536ef0e983da6837e6a7ed316d1482ba68734fedc69427cf894234da98e563914d883285a04e09a20bb4b9a7461ec9269427cfc98b8cd2344dd32c66310f0b86c5628142832e4cd007a8c0a0c10001120030180c06838181b12860200281c871200b0006bb751c4443dbc04c0c41413d03aa013e861a74cbb0ac61a07c57e85311ee096d99ddeb');
INSERT INTO public.answers VALUES (1, 'c', '2026-12-29 06:49:24.306764+00', true, '0', '\x6e96614d5afa8e770eee643c72ce4aaf238694cea6aaaf8537b86ccd40a4cfcd', NULL, 530782148369601226);
INSERT INTO public.answers VALUES (2, 'c', '2026-12-29 06:49:24.513918+00', false, '3', '\x8f7d52c900eb6766d7e1e4f7b149436a3376c89fdb1b343453c5f47b69584745', NULL, 530782148369601226);
INSERT INTO public.answers VALUES (3, 'c', '2026-12-29 06:49:24.570097+00', true, '15', '\x3a05acd9a3607a5f2dcc7a719d55cdd36e4f2271d0f391b29e10b7692b39817a', NULL, 530782148369601226);
INSERT INTO public.answers VALUES (4, 'c', '2026-12-29 06:49:24.659385+00', true, '18', '\xe5fcc97ad323c89d87eb3fc74d78f0d08d0edfb788f030028ecd478891dc3b99', NULL, 530782148369601226);
INSERT INTO public.answers VALUES (5, 'c', '2026-12-29 06:49:24.767699+00', true, '21', '\x61ef71baf05804897482b50b4e4c2cc3a61e7db10276a9ece3319fac79629342', NULL, 530782148369601226);
INSERT INTO public.checkpoint_totals VALUES ('c', 13, 1, 0, 0);
INSERT INTO public.checkpoints VALUES (1, '2026-12-29 06:49:24.213114+00', '2026-01-01 12:00:00+00', NULL, 0, 0, 'c', 'sweep', 't-new', 'step-7');
INSERT INTO public.claim_hours VALUES ('2026-12-29 06:00:00+00', 0, 2, 0, 1, 0, 'c', 'ads');
INSERT INTO public.claims VALUES (1, NULL, 4, '2026-01-01 12:00:00+00', NULL, '2026-01-01 12:00:18+00', '2026-12-29 06:49:24.306764+00', '2026-12-29 06:49:24.659385+00', 1, 'dropped', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}', 0, false);
INSERT INTO public.claims VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', NULL, NULL, '2026-12-29 06:49:24.767699+00', NULL, 1, 'waiting', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}', 0, false);
INSERT INTO public.clusters VALUES ('c', 5, '2026-01-01 12:00:21+00', 0, 5, '2026-12-29 06:49:24.767699+00', '2026-12-29 06:51:24.767699+00', '2026-12-29 06:49:39.767699+00', false, 5, 1, 0, 1, '2026-12-29 04:55:47.953205+00');
INSERT INTO public.decisions VALUES (1, 'c', '2026-01-01 12:00:00+00', '2026-12-29 06:49:24.306764+00', 0, '2', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (2, 'c', '2026-01-01 12:00:03+00', '2026-12-29 06:49:24.513918+00', 0, '2', false, false, 0, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (3, 'c', '2026-01-01 12:00:15+00', '2026-12-29 06:49:24.570097+00', 0, '2', true, false, 0, 1, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (4, 'c', '2026-01-01 12:00:18+00', '2026-12-29 06:49:24.659385+00', 0, '2', true, false, 0, 0, 1, 0, 1, 0, 0, 0, 1, 2);
INSERT INTO public.decisions VALUES (5, 'c', '2026-01-01 12:00:21+00', '2026-12-29 06:49:24.767699+00', 0, '2', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.event_totals VALUES ('c', 'kill', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'cancel', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'warn', 'fit', 2, 0);
INSERT INTO public.input_chains VALUES (530782148369601226, 1, '\x28b52ffd440008014d0700528f2c1f6049db00a0862b7b71495aab414e526753d4881b4c8c11728febc1110481220f79c863ddd621961ddf922aac0c796f9607009ac5f7b4a8a29f579ab6d104699b69b7e333b445cca9b66c93e2e3d3a2d872a2cd0a1dbf2c89f27c2f669715b05abb4d5b4b8fc87b020b9d205d8a8e37f8f99424c5474401b526e07b86bc5b8727f269b75999bac3f12de9f3cb283f81906febd6218e3f3827cfc9c330304e619c22e038c7f3cb247d3c7a9e6d37b7a027021300610382dbe22fd848cca0154030c99058d3900a9bf0b1fdeb514e1e042184f1360ce818a29b9ac38a12b690c1a5d6eb52a1a24e1f7f53', '\x');
INSERT INTO public.input_chains VALUES (530782148369601226, 2, '\x28b52ffd0400790000573695b5900804000252bc070000339a469a84', '\x28b52ffd64e405e51d00527fbf44c0186d00289c82298ac2298ab2288a02d7755d5bd636afebbabe7a14c5313648f24b6ef915935a73f74743b278b746517dcd2b2e9ac66d1b4d2086902361bbbb2252f61ebe6cbd48eb2f9ff51c193fecb76cdd52aaf4f8f06857aea392c1ccacb5721036a8f4f0e1d1aedcbaf5c9d95cb7a718e0e1c3a35df98bb4aea3f2ba4a5507ccfe9f677bd6b6760d35b490dddaa5c74d6e7eb134fa2f27fbc086ab60d3c509a21b3b082aca430490e8a9f074dd4ff63b4a416f2258237a7637f9c56469ec267b28eb12761143766b57d4177aa09a44b7ee23a0ff32b20bec237b27d94f197a2952834f27187628249b407a12b03bc95e3f7027ac08f65f4436c62eb2f792bdae3c9900bfa5640f90d84b8f63b97507f905645fec202b645d6c639f240b94dd3fa3ffeab131f6cffa58171bbb7164ff756321d838f6d6b15754ec4a3916c104d534bab17ffa459d01dda2cfcfc33965d7b1071515bb122874fb8cfecbc66eb6cfde3cf6047e6bc7bad826f6eed9cbd0a4fd568d6db96e19bf62ec8b2d6307fcd68c4d60dbfaa62b4f26bbb1eb8a9b517e3a3b12801b3b38b9a84302ddd86f242765680a7d678b6a62b9ad6f5c2c61d8a70c3d986c821a76505348bb5d64ffd5625faced626f182be0b75e2c02dbd83b6eca9accba55fc4ab10b6c15bb6215d8c6ae28c99db25bbb6ede0c766bff5472714a0f66746b57a948d7b15f25d6816dec292e7630ab78cae617e729746bcf01e305ecb6be7d5127645dc75110ddd85572dd16354674639fa44de51733886eec9ba264e849491addd83795aaa201ddda3f6fa2b4d393e836b197a1e9ba769360f9af115b636d127ba3d84b8f9baa94ea576ab0f379294d6dd050e0b74eac02db51f67a13c19a09c6d2e85eb20775e5c964f790bdd489df8633b90ca3fbc77ed3a94aa97ea5d1cd630fde48ee539c1925b0dc3dfb4d579f82fac91a96bb67bfe9a7363634a1bb677f23b9553c816e1a7b5073b86f9e42378c3d98e2620703ba59ecb5e310bb8ecb91352c378abd54150d76ede6d9ef7c5e4a6540ff256293ac6db7fc186bf9f930c32044462000020018303b0f05113051b3958ad560039c29cd8566e78185a3b76eb029310e172447b3a323147cc6e7a3991067c763008c41ef52032dfc3a37d80b23fc293b66a503398e00c940f570013b6c76b6842b618d4238c3594f0e6b1c3a768f001698c206741c12cdd8acced8843dbe377a863cd4158267961a0af8a0849785d8c4271b0451c82c18c7090ed497027141d4b38fe8e2b1589ee862c9b2bca70c405209735b46463e5775e0049f7292776d73eed2185343c4b973530a79096566');
INSERT INTO public.input_chains VALUES (530782148369601226, 3, '\x28b52ffd0400810000113ebbff900804000450bc0700003135c0615ac4', '\x28b52ffd04005900008c2d4e7aac1b0200ac1b00b0cf9dd0');
INSERT INTO public.input_chains VALUES (530782148369601226, 4, '\x28b52ffd0400a90000e5ed5830b2070600020652d80600000000387d5d7dcf32fa62', '\x28b52ffd0400d90000acb3ca34aa1b06000210e61876bc01000002a1f90c8ea4abe1a3803f6143ee');
INSERT INTO public.input_chains VALUES (530782148369601226, 5, '\x28b52ffd040029020006c529e090080600046450d8060000000032312c227265717565737473223a5b7b226964223a227231222c227265736f7572636573223a7b22677075223a347d7d5d7d5d7ddeb18f3f', '\x28b52ffd0400f1010038631343f41a06004018e618b6010000390086ff8e06010105737765657001036e657701026e3101f90c8ea4aa17e00000040001f90c8ea4ba8b4d0000002c059e75');
INSERT INTO public.inputs VALUES (1, '2026-12-29 06:49:24.306764+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400a4008d0900f254453a604b1300bfe2bff8ebafab4d35e1a5dbedea468f47afdcfff3ffbfa7bdb4c9270ac142b379cc6892fa41aba50864d699244e84109124a59f7a0fb6cdc16283860c53876bf401989235fadaa3aa2693fedfdfecc376f409798a51268d7b3a96512651bb3d127fbbb0036ccfde9f7dc50f61580cdbd3a53e47990f5211f7f41821edd0cd91fe5661336ccede9dbdd4eb8a047820e1452f0c16387ec8c25ed8866e698c3a2558052dd47447d7ea3989a55233cea2d653407143b7d4596284bc064e2534e0b83ffb6c3e07235669859ab83bfb4cea75451e2efd6dc262b6a3572a180b487774bdb84974472770007a7b8bb00fdb14f6d994306a82c62d619f61a0cba8440071e8deeca7039d0f52d6c34039fd0d8280080093d9a5c245d6c3b7f41b6c09e57f9ccc08c107d1d2a93dd096baa4', NULL, 530782148369601226, false);
INSERT INTO public.inputs VALUES (2, '2026-12-29 06:49:24.513918+00', false, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400a0007d0900b2d44439500d930050792e58d7753d283c27b8d92e86a021d4469b24c9a44c222f1b494f6688ece546545009d8e51580635c8384caffffef2f654abd073646df81093daa622ee867b749081821224454e2eccfac01dbcfa7e3a9258930eee8d625893cede658fcedc32eb0397b77f6017e066209d88e2ef539c97c50aab8a3c7e86867b706fa5b872d606bf6deeca556d503c105092b5aa130a1f1330f3bc0363ba531ea845813a448d1fd5ca7e720944abd388a524f02809b9d524789d1f12a3895d041e3eeecaff91c8cd6a413e9e2deec2fa955f59838f4b70d6bd97e3e99606c00ddcfb5e222cffd9cc103f6f6966113d8e6b0bfa6845123306e0dfbcb02dd4525048ab33bb39f16743e2851cf0265f4370c0a020800e7b361850ba2876fe937d812caff389911820fa2a5537b4685e91e', NULL, 530782148369601226, false);
INSERT INTO public.inputs VALUES (3, '2026-12-29 06:49:24.570097+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400a000b509005215473a604d9200dfe97faafdf60335d7be494424a44088188f10213b4925a524cb958de4271fc28736ebc0aba56a3618463ca1c0de128ad02632a5e47db65dc200c78686d3f10a7d0b66f3a85a5135ffba3354c5b1a1e174bcfd995560bb7d469e4e15cae3763e55154a633786809f8dd80736c6de19fb02ff22b1086c3b97fa5c653ef804b89dc718615fb745f3b3109bc0b6d8fb622f5592240c3648482985e102e45f22f680edf54863d439992078799cbb5da1e726914aa570178d9e0502f77aa4ee1263e465702aa104c89db1afe673304e905a9e01f7c5be922a499289373ffbb093ed760b046384e66e57ca51dadd0e61c23a3bebb00d6c83d85753c2a8151eb7877d85818e422505005f77663f35e87cf0891e064ae7671c1c0407005528881ebea5df604b28ffe36446083e88964eed01a5f994c2', NULL, 530782148369601226, false);
INSERT INTO public.inputs VALUES (4, '2026-12-29 06:49:24.659385+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400a000bd09005255473a500d930060afeb01ffffff17845d18f7fffe2e86a021d4469b24c9a44c222f1b494f6688ece546545009d8e51580635c83846a11099132a5de03b68dc280098c8b28e31a7d0b26f4a8aab9a09fdd9b12294e605c44196ffc9b5560fbf9843cb52813c71dddba2893a7dd1502fe36621fd8157b5bec0bfc8cc422b01d5dea7394f9a014e08e1e23a49ddd1ce86f213681cdd9bbb3975a5511061b24bce805c385c7cf44ec01dbec94c6a853624dd02245f7739d9e93502a35e32c4a3d0b046e764a9d2546c8cbe05442098fdb627fcde760b426ad4803eecefe925a5591c6a1bf7d58cbf6f3ca046304e87eae173779eee71026b0b7b70edbc03688fd35258c5ac1717bd85f18e8322a290038bb37fba941e78312f53050467fe3e02007005528881ebea5df604b28ffe36446083e88964eed0195506300', NULL, 530782148369601226, false);
INSERT INTO public.inputs VALUES (5, '2026-12-29 06:49:24.767699+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "usageHalfLife": "0s", "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400a000bd09005255473a500d930060af6bc2799ee702f092f8ffd7673b040da136da244926651279d9487a3243642f37a2824a842a658a80466c83646a23444b9952ef01b69dc2c0098c8b28e31a7d0b26f4a8aab9a09fdd76100105c6459471c7bf5905b69f4fc8538b3269dcd1ad8b3279da5d21e06f2516825db1b7c5bec0cf4c2c02dbd1a53e47990f4a01eee83142dad9cd81fe366213d89cbd3b7ba9551561d041c28b5e346478fc8cc41eb0cd4e698c3a25d6042d52743fd7e93909a55233cea2d4c340e066a7d4596284bc0d4e25a4f0b82df6d77c0e466bd28a34e0eeec2fa955150170e86f21d6b2fdbc32c13801ba9febc54d9efbb9840aecededc336b02d627f4d09a35e68dc20f61706ba8c4a0b8eb37bb39f1c743e28510f0365f4370f0f0207005528881ebea5df604b28ffe36446083e88964eed019c3490ae', NULL, 530782148369601226, false);
INSERT INTO public.latest_checkpoints VALUES (1, '2026-01-01 12:00:00+00', 'c', 'sweep', 't-new');
INSERT INTO public.memories VALUES (5, '\x28b52ffd64d605551e002a402c0c42f0d824007000031c4a4267a4784c2c36138b2351586c2658402798f636497fca327db9a792edcb1643dd4c791aec9c24a8c42e10fe1c1fd4724a478adc32fd947a0fb300ab00ae0026d0ad622fbf9275ec46b1979c365328d58e24faad139b636d147bb3d84b4e9b29946a4782d1e93894a23c7428f0572b76816d2b7bb5891ecdf422297443d97b8ac35db86e247b9913bb0cc4d438846e22fb4c670aa5da91423790bd6723b54e41cc384174f3ec33c5e9d4d34ed2886e9e7da69dd6d4ccb8dc3c7b1ba9e144d3e7c6b1f7f446eba6c9e5a6b1f7505adc643e378cbd6e1fe2b66937924674b3d84b4dcdc063f7ce5ea7e3507ae1f35b26d6c90677f54c8b24083fe5c7c95cd3d32f84965cb05bc6de8ab133d696b1378d85d1e93894a23c7410f0573336816df84d9b92e6aa6e17b75a2c03dbc5bed805b6e1f52435d37563d78cc3006fec9d4a2d4ec9c9846eeca9d4c83abc95621dd88647697193b970a2e9bae1339d5d9c26971bfb8d1735c0bb7ad645a570ddf07394e9b669154037bc4a6dcba24600ddf07394a9ec2207d00d9fe9497e9c94a3d00d9fa9d4d4cce7c6de71f3a49b069a092a81bf956423d84af686b2571cee4280bf7ab20844af6e23b78a6c8c6d648fec8b6df839aa3ed72de456908d600bd921fb62c39bc7f55b3b1682cd636f1f7b3dc58dd463134c4f4ba11bbed32e2a86cf0dfaec3810a6eb3ef69e9ee246fab8dc3da1dfd2b199ddb337903d81bffab12fb68abd79f6f22b617f95630f58b78d5b3536c6b6b103feeac62ab05d3d83571c6d46d9e9dc46006e786f6a3167f4b9e16da426e55772b94e16b5240ab6b1180062b912bd8a91d563baea373276f0af5cfd4a169e9e1d6ccb7354369857b55aee121f88f4ec605b2ebae853abb16e12546008e9d9c1b63c4656cf51693da59ae35dffbfb33c6b1bbb7efa65b86eec92d3a636bb480afdd6947d50a359a8d92205d00def797a1221e1033aea33593795bd8e56509be8d1807edd526e45d9195bcabecabe7c5bdc70ddd8f5d47d9ca725d0ab9bc9e7b7962c039bc9de4ef6537e1c6a04d3e9f4beedd46415486e02bc9dec75444520000220400283ae0705151e56c8aa236c672a9e298d42b3f3c002d15b3bd89404870b92a3d9d1110a3ee333a39910678731006ed0bbaa81267e9d1becc58437a03d022894950ee438022403b5c30574d82cd91252c2fa8214ef1c6b65484a06d61f3ad61e011798820de839249ab1d99cb1c93dbe317a263cd42a046f96da16f041092f0bb189cf1b042f6496c6711a077c966f0fe4873b51cf7244d7c7627da2ebf2f620ea53c798dd3272e573bd0327e014136ef06d1aca149594faf5');
INSERT INTO public.messages VALUES ('c', 'sweep', '\x7c035a0e2daa64c3ff8ccb21260f2568db69d6d26ed3a8dc7d0d3710a1485705', '\x7b22617070223a227377656570222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a222c22737472696374223a5b226e6577225d2c2266756e6769626c65223a7b227265736f7572636573223a7b7d2c22636f6e7461696e657273223a5b5d7d2c22616374696f6e73223a5b7b22636f6e7461696e6572223a226e6577222c22616374696f6e223a2272656c65617365222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a227d5d7d');
INSERT INTO public.outcomes OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 06:49:24.854888+00', 'c', 'sweep', 'gone', '', 'failed');
INSERT INTO public.policy_changes OVERRIDING SYSTEM VALUE VALUES (1, 'c', '{}', '{"backoff": "5m"}', '2026-12-29 06:49:24.179882+00', 'anonymous', '');
INSERT INTO public.policy_overrides VALUES ('c', '{"backoff": "5m"}', '2026-12-29 06:49:24.179882+00', 'anonymous');
INSERT INTO public.preemptd_migrations VALUES (1, '2026-12-29 06:49:22.902423+00');
INSERT INTO public.preemptd_migrations VALUES (2, '2026-12-29 06:49:23.312735+00');
INSERT INTO public.preemptd_migrations VALUES (3, '2026-12-29 06:49:23.47887+00');
INSERT INTO public.preemptd_migrations VALUES (4, '2026-12-29 06:49:23.551966+00');
INSERT INTO public.preemptd_migrations VALUES (5, '2026-12-29 06:49:23.672157+00');
INSERT INTO public.preemption_hours VALUES ('2026-12-29 06:00:00+00', 0, 0, 0, 0, 1, 0, 0, 1, false, 'c', 'batch', 'ads');
INSERT INTO public.preemptions VALUES (1, 3, 4, '2026-01-01 12:00:00+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:18+00', '2026-12-29 06:49:24.306764+00', '2026-12-29 06:49:24.659385+00', 78, 0, 0.5, 'cancelled', false, 'cancel', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (15s).', 'this container is no longer needed, or may no longer be taken, so the kill is withdrawn after 3s.', 'ads', 'rank', 'r1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.preemptions VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', '2026-01-01 12:00:36+00', NULL, NULL, '2026-12-29 06:49:24.767699+00', NULL, 81, 21, 0.5, 'warned', false, 'warn', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (21s).', NULL, 'ads', 'rank', 'r1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.queue_parents VALUES ('c', 'batch', '');
INSERT INTO public.queue_parents VALUES ('c', 'ads', '');
INSERT INTO public.queue_samples VALUES ('c', 1, '2026-01-01 12:00:00+00', '2026-12-29 06:49:24.306764+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_samples VALUES ('c', 2, '2026-01-01 12:00:03+00', '2026-12-29 06:49:24.513918+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
INSERT INTO public.queue_samples VALUES ('c', 3, '2026-01-01 12:00:15+00', '2026-12-29 06:49:24.570097+00', '\x28b52ffd44002c013d08001212352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a7b3e02b2a55f1f0f626834d3621811f03415bc02b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01120004241b17880380815800e71598213d97e927bce5170c399a1ac6c9dce7e696334954d30008d925230c551e0af7054ea95452');
INSERT INTO public.queue_samples VALUES ('c', 4, '2026-01-01 12:00:18+00', '2026-12-29 06:49:24.659385+00', '\x28b52ffd44001601a5070002d02f223089b801c35425b1981203099cd0b28605564bb3b1e33d1f2452ddece0ae8682825593da6e6e308fa2280ca85581d3333d53926fac03c724bf74158162dbb88463405eed36d3a66f39fe39a2e7176a4f72eb3465208e499e49dcfa68da88e39f67123777d3e6b8af757ea16b70fcf3cdb66973bc53fafc36f4f08842deeddb87709c2279b710b77468cb685d204ad78918376bc2355897c05a5cc09a268e495e19f21163c69e735cb77491872cc6eca3ad5330c7c4009077e8b2a0078f041300ee9b2d61d181cb0021f05d0bb3a4bb4cb7961122b1e51718f2c82c665c35ce5104ce346f4df341262e1961a8f250b82f453e3469');
INSERT INTO public.queue_samples VALUES ('c', 5, '2026-01-01 12:00:21+00', '2026-12-29 06:49:24.767699+00', '\x28b52ffd44002c013d08005292352240a9a6013c0bbcd38156be262866018d1606a0311bd52c239d370d77fc698ea2085c93d2ee9d201c0bc02281743e6e724c8ea9c1afcd815f83875215c1afc13fbc8a35c1127e0d5ea936e7cae6fcde28cff10a592d62aa582959fc183c47dba9b0b2175203cf38dade5e99f8695b8d8fa41afc7e7cb3ae4cfcce541eaf933c5c6ae099366d08bf49c233856c4787dfc4e07b2397f09500a50fef5249a75351a90a06fff0f626834d36210108da821f8357ca2b19bf05af0cf88797b9297ecaa08ce02b10235461297b207e8b81c153d259c8834b01110004241b17880380815800e71598213d97e9a7b6e5170c399a1ac6c9dce7e6964599a7260173e68ba10a49e1be25631926');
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
ALTER TABLE ONLY public.claim_hours
    ADD CONSTRAINT claim_hours_pkey PRIMARY KEY (hour, cluster, queue);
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
ALTER TABLE ONLY public.preemption_hours
    ADD CONSTRAINT preemption_hours_pkey PRIMARY KEY (hour, cluster, queue, for_queue, correction);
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
CREATE INDEX inputs_of_first_release ON public.inputs USING btree (recorded_at) WHERE first_release;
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
CREATE TRIGGER sum_inserted AFTER INSERT ON public.claims REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('1');
CREATE TRIGGER sum_inserted AFTER INSERT ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('1');
CREATE TRIGGER sum_replaced AFTER UPDATE ON public.claims REFERENCING OLD TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('-1');
CREATE TRIGGER sum_replaced AFTER UPDATE ON public.preemptions REFERENCING OLD TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('-1');
CREATE TRIGGER sum_updated AFTER UPDATE ON public.claims REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('1');
CREATE TRIGGER sum_updated AFTER UPDATE ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('1');
