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
    victims text[] NOT NULL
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
    outcome text
);
CREATE TABLE public.queue_totals (
    cluster text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    killed bigint DEFAULT 0 NOT NULL,
    released bigint DEFAULT 0 NOT NULL,
    cancelled bigint DEFAULT 0 NOT NULL,
    lost_seconds double precision DEFAULT 0 NOT NULL,
    saved_seconds double precision DEFAULT 0 NOT NULL,
    claims_met bigint DEFAULT 0 NOT NULL,
    claims_dropped bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.standings (
    cluster text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    body bytea NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE ONLY public.standings ALTER COLUMN body SET STORAGE EXTERNAL;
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
INSERT INTO public.answers VALUES (1, 'c', '2026-12-29 05:08:02.317338+00', true, '0', '\x6e96614d5afa8e770eee643c72ce4aaf238694cea6aaaf8537b86ccd40a4cfcd', '\x28b52ffd64b5052d1900c2f99724306f9b0003644429adb6cd382c364a920a22879fbcc464e3616747685da57c3d2828140c13e3586f1817b9274913096662a66d5d681f63d720d3e7c438d67bca585fe8d11e8e0e64edc1661c91b7cdf1c94ccafaa4d17d4fe692e53bd69ba3635153883d9969faf2be0e7be3c5bee72d58dffa73cef36df0182cdca046b781bad2bea7b2de0d3bb611b01df4fc40402b00cae2398982addbdb0e52aa1b04aa9ca8a4a042a0ea8540c54df536057b250e520b81ca712a61790416ac4f3de7a885d5368e153b55a0bad965d5b0aa02e538a574a36ae3c60b9550a0942ac7a9283d0a41f576541006f5a1d6f7d1ee8dd6b397bde87adff30b7f7d1bc7796957d25f97247d5eb2fcf5b7dc14b263cff353c9d7579a40c81bd927a3204018d4474eafa903e936ed39153cdc1a5ee939291d9f53c17a949e67acfcd7d935d8e053e9f96ef4eb1b375e3cc3b1defb14d24fc6b1decb1a74fc9c9601e590e52d04eac313515388ed7b1eb6635183ac459e871c7c1d36a5c0d0e8a9ac4f18eff3a24a1c0429743be8b90da9b33e81b861236ffbe138ce82e9e3f9a8f17549a386a360c122ece79b5dc8fa343e7760d760648bb1cf4f607bae3de9eb6f9bd7b071e3833ec8edf9563842708b9ecb80b2be91b7bd106f616bf45cd61f6e52a4cd53595fc6fa1672f0b9acc316358686a37b4fe6517aee586f96df46dcf37c2b5f5fc6dba04acf47ca82a1d1f3ad2c44060bcb58217d3cdf06cbd797e97b9ecc5983dd38c2e724c93d0f9b73c77a3f07d942dbcf589fb00639a90135c8134d8334f27c85a22c45598d456251041645e0a0a134bebe5183cfb3afbf851d21f65cd69bf68c492030828454a51dfaa488f8440fb164901483988c9876dc091bc6ae35c07768a91a570b8f5f354a6107374e40230eb2b5b00f4e9901ad2c60d112304703e592c3f5805dd8a06581cd631f7c80270f00021b4d58ba17e05bf20d0ab214c3012bbc80ced193e06768357ec3ed06398eda6764dbc2c267dcf29e9a81b1081e417237d0d101414c8e49f139d7e2918652073814450e56324e22359a8199ef9597e41536407987bbb0b2a866fcefc168712eacc9721c139693311bd408748e3319fbe3853d65ef427c', NULL);
INSERT INTO public.answers VALUES (2, 'c', '2026-12-29 05:08:02.335904+00', false, '3', '\x8f7d52c900eb6766d7e1e4f7b149436a3376c89fdb1b343453c5f47b69584745', '\x28b52ffd64b405651900823a9a2420719b00431c44296db4cd542c364aa40a69a0cd433e45bef97c08b0899abf161010200813f3586f1817b9274993096662a66feb42fb18bb06993e27e6b1ded3c6fa4217ede1e840d61e6ce61179db1c9fcca4ac4f1addf7642e59fe63bd393a163585d89399a62fefebb03766ec7b1e83f5ad3fe73cdf07cfc1b294e50635bacd73e383eb5057daf72c58ef861d5b09d80e7a7e20a00b0014c67312055bb7b71da454370854395149418540d50b818a9bea6d0af64a1ca4160295e394c2f20830589f7ace510bab6d1c2b76ca4075b3cbaa615506ca714ae946d5c68d194ac14029558e53517a5482eaeda8200cea855adf47bb375acf5ef6a2eb7dcf2ffcf56d1ce7a55d497f5d92f479c9f2d7df7253c88e3dcf4f255f5f6902216f649f8c920061502f727a4d1d48b769cfc9e0e1d6f04acf49e9f89c0cd6a3f47c63e5bfceaec1069f4acf77a35fdfb831e31b8ff5dea7907e328ff55ed6a0e3e7b40c28872c6f21501fa6889a426cdff3b01d8b1a642df23c04e1ebb0698586464f657dc2789f1755e22068a1db41cf6d489df509c40e1b79db178ee330985e3c1f39be2e69e47016305884fd7cb30b599fc6e70fec1a8c6c35f6f9096ccfb5277dfd6df31c366e84d007b93ddf0ac7086ed1731950d637f2b637e22d6c8d9ecbfac34d8ab4792aebcb58df420e3e9775d8a2d6d07074efc93c4acf1febcdf2db887b9e6fe5ebcb781b54e9f9485934347abe1586e88061192ba417cff7c1f2f565fa9e2773d660378ef0394972cfc3e6fcb1decf41b6d0f637d627ac414e72400d3245d3208d3c6f51a02c45598e65625104164500c1a138bebe5183cfb3afbf851d21f674ac37ed1b01482030828454a51df9a488f8440bb1648c944134e9383b9983bd4dd725e03b94548d9b85c7af1aa5b0031b27a01107d85ad8079fcc005616a8680990a38170c9e17a802e6cd0b240e6b10b3ea09307f8808d252cdd0b084a120f8d47a980b23a0c94049ba1f5f80db31b8471d436235b16162ee396e7d40c8345f00892bb818e0e0862724c8acfb9168f34943ac0a12872b0927112a9d10ccc7cafbc24afb001ca3bdc85954535e37f0f468b73614d96e398b09c8cd9a046a0739cc9d81f2fec01fec817f6', NULL);
INSERT INTO public.answers VALUES (3, 'c', '2026-12-29 05:08:02.350499+00', true, '15', '\x3a05acd9a3607a5f2dcc7a719d55cdd36e4f2271d0f391b29e10b7692b39817a', '\x28b52ffd64f404c5170032f79124206fab00433c606fa4a56d886ddb6caf90a60cf6820210a23eace8f69a753f022400e00a15c8439d3dd82484608c228a04e42189dc6f5e2195459dc296e315f209bf3fd4fb4db8a0b66e5d2195ca997875d93c2f385e1f791bd5236cae6f87f39a63cb4c2e471caf0e46bdd9838b23644377fd40403b188014897092642f37377429757b6452ca4649ee2353f323d36ba9b925d93c812ef123530353021309226f638ab049cc4bcce04b0f2683d48cf925f63619a406a6a5d9269e3c2f5282414a9b1a9866e42484d4dc333d4bae45526767bb1952d7e615276c8ed733efeacce0d347cc93be7a14edf5137e578ffcdaca07d7f5ceb5c8d539a248f958c257c882f02cb9165a896d1bb7ccdab562e0bcc61e47d7cad2f35a31509f91f30ca5bffa834d361937babed95e9d27cf8b673cd49be33e7d853cd49b5793f05d2bccc0f28789fcc875de04d4d62d8ed7cb860b6a7235c9f5cfc1d5655b0a8c85ae8b3a653d76e2dc09744ea11bba2bb7db469de25e034b22b745d3c0c85a8beba1c6d5a3851a8d42644dd9d73366f936ee74eef060937331065f4f912dc216a3ab4766b18127cf878df2b5eb7b7913e235e8ca0c2cea2c89dc0c1159f6425746dd792d82965d17755e6f233b28af8cba6c5063606fc278857c46ce1fea8c5f640974aeefe5eabc1e37b9d1f5d0c2602c747d2f0b906381d75bb716d7b783b93aaf8dce15f2d564b73765845104af97adf943bd23948b1df733d429ab3918355c936f8235b792eb2b1c8c5a16d5602498458059040e1a4be3ea0c3579fdba7a64d9d3ad6b813a6bcf083e0039e40c8eca47b02033462ee05632d85e8505c12dcb80d75500a34c401d39d02e71b870402fdda0a9053e2ff6c2350094184084d88842266e2e39181d145d8c18b0c216d085d193a0c8d0d2f11bee6e501847adc8c8560a0b37e3966753332c2c028f407237b0a30306629a31a979cecde2d1184a1d884311cdc1868cd3931a230333bb575e465e6107286fc35dd8b2a896f1bf1d8c169b0b6bb2729c4958aa8c59851a8133c75119fbe3a93dd99a20c0', NULL);
INSERT INTO public.answers VALUES (4, 'c', '2026-12-29 05:08:02.377478+00', true, '18', '\xe5fcc97ad323c89d87eb3fc74d78f0d08d0edfb788f030028ecd478891dc3b99', '\x28b52ffd64c703851300226f7c23206fdb00434ed1727444190f4143e9e5634d19ec0505006cf629d4bc4278560042a03c91a391de30db660f73ad4d1e1a95387d0c3d9b4b1d1d51a73675c725fd35cc943af463ebf88027a0386d482a5c91ae89f456286f95b57642d1482bec29c83a91ade863928fe298828d36aaac3875982d85b1f25651de46fae9eae47bfaa46334f05439883d75c733fc746d18e39b6ac57b7a6b797c85f2d39df2663353c72f559ceae9da26ddac123d3aa2c8c0c020a23a1f18b94dc84a6dd6e16d58db315a1e748c06d2a1e6fc22e19fce6c7bdb653bfe35f9748514a2f84523fda9cbc83b3a1ae94fd536e363c4042c8f304e239d0e433c9b4ba93bbe1f53cfb65ac9f19182a7f76684453ec7257da2581d0765055bebe03db68efa5642d2278b1554e2f43d201036a1f271fcc3787acb870139985050bfe31bd5e67409395f60b60d29b5d0e327bd8ead6b4f77da380585146248d7bcc7bf85a106dee7c8042ce92a71fab4c169bf7c8e4cbac3db9e6c8e4bba2a4ea78bf59149ef7d36a16188b9a3e35073de486f949d4a9873fc5b9eae8a753bdbf1cfc258e473fc5b101e0204559c2b1fc73f02e6e9aad23947c7d5f65b86dab1d6d8f1bd9037d29f63ad74e9fb45fa44ed628db1b619a2d99592e3250c98b42c89c13c300b00b300143016c6d3f5d93e5e3ddd693f68a9e3407ab3bf082c000c450647e5534590b1290afc6460bd0c6688c14b887c852a910d3c26af71a96c456e6ea5b8722bee7d3635c3c22640043c77033b3a6020a619939a87be793c1a43a9037128a239d890717a5263646066f7cacbc82bec00e56db80b5b16d532feb783d16273614d568e33094b9531ab502370e6382a637f3cb507e66efd5e', NULL);
INSERT INTO public.answers VALUES (5, 'c', '2026-12-29 05:08:02.412931+00', true, '21', '\x61ef71baf05804897482b50b4e4c2cc3a61e7db10276a9ece3319fac79629342', '\x28b52ffd64b7054d1900e2f9982420719b00431c44296db4cd542c364aa40a69a0cd433e45bef97c08b0899abf161010200813f3586f1817b9274993096662a66d5d681f63d720d3e7c43cd67bda585fe8a23d1c1dc8da83cd3c226f9be3939994f549a3fb9ecc25cb7fac3747c7a2a6107b32d3f4e57d1df6c68c7dcf63b0bef5e79ce7fbe04128e00635ba0dd495f63d17c77a37ecd84ac076d0f30301bd380014c67312055bb7b71da454370854395149418540d50b818a9bea6d0af64a1ca4160295e394c2f20830589f7ace510bab6d1c2b76ca4075b3cbaa615506ca714ae946d5c68d194ac14029558e53517a5482eaeda8200cea855adf47bb375acf5ef6a2eb7dcf2ffcf56d1ce7a55d497f5d92f479c9f2d7df7253c88e3dcf4f255f5f6902216f649f8c920061502f727a4d1d48b769cfc9e0e1d6f04acf49e9f89c0cd6a3f47c63e5bfceaec1069f4acf77a35fdfb831e31b8ff5dea7907e328ff55ed6a0e3e7b40c28872c6f21501fa6889a426cdff3b01d8b1a642df23c04e1ebb0698586464f657dc2789f1755e22068a1db41cf6d489df509c40e1b79db178ee330985e3c1f39be2e69e47016305884fd7cb30b599fc6e70fec1a8c6c35f6f9096ccfb5277dfd6df31c366e84d007b93ddf0ac7086ed1731950d637f2b637e22d6c8d9ecbfac34d8ab4792aebcb58df420e3e9775d8a2d6d07074efc93c4acf1febcdf2db887b9e6fe5ebcb781b54e9f9485934347abe1586e88061192ba417cff7c1f2f565fa9e2773d660378ef0394972cfc3e6fcb1decf41b6d0f637d627ac414e72400d3245d3208d3c6fb13896a22cc732b128028b2280e0501c5fdfa8c1e7d9d7dfc28e107b1eac37ed1b01492030828454a51dfca488f84417b164981483988c1877dc111b46af35c077e8a91a970b8f5f354a6107394e40230eb6b5b00f6e9901af2c80d112504703ed92c3f5805ed8a06581cf632f7c00280f20021b5158ba17e05cf28d0eb214c3012bbc80ced193e06768357ec3ed06398eda6764dbc2c267dcf29e9a81b1081e417237d0d101414c8e49f139d7e2918652073814450e56324e22359a8199ef9597e41536407987bbb0b2a866fcefc168712eacc9721c139693311bd408748e3319fbe3853d15248900', NULL);
INSERT INTO public.checkpoint_totals VALUES ('c', 3, 1, 0, 0);
INSERT INTO public.checkpoints VALUES (1, '2026-12-29 05:08:02.257081+00', '2026-01-01 12:00:00+00', NULL, 0, 0, 'c', 'sweep', 't-new', 'step-7');
INSERT INTO public.claim_hours VALUES ('2026-12-29 05:00:00+00', 0, 2, 0, 1, 0, 'c', 'ads');
INSERT INTO public.claims VALUES (1, NULL, 4, '2026-01-01 12:00:00+00', NULL, '2026-01-01 12:00:18+00', '2026-12-29 05:08:02.317338+00', '2026-12-29 05:08:02.377478+00', 1, 'dropped', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}');
INSERT INTO public.claims VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', NULL, NULL, '2026-12-29 05:08:02.412931+00', NULL, 1, 'waiting', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}');
INSERT INTO public.clusters VALUES ('c', 5, '2026-01-01 12:00:21+00', 0, 5, '2026-12-29 05:08:02.412931+00', '2026-12-29 05:10:02.412931+00', '2026-12-29 05:08:17.412931+00', false, 5, 1, 0, 1, NULL);
INSERT INTO public.decisions VALUES (1, 'c', '2026-01-01 12:00:00+00', '2026-12-29 05:08:02.317338+00', 0, '2', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (2, 'c', '2026-01-01 12:00:03+00', '2026-12-29 05:08:02.335904+00', 0, '2', false, false, 0, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (3, 'c', '2026-01-01 12:00:15+00', '2026-12-29 05:08:02.350499+00', 0, '2', true, false, 0, 1, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (4, 'c', '2026-01-01 12:00:18+00', '2026-12-29 05:08:02.377478+00', 0, '2', true, false, 0, 0, 1, 0, 1, 0, 0, 0, 1, 2);
INSERT INTO public.decisions VALUES (5, 'c', '2026-01-01 12:00:21+00', '2026-12-29 05:08:02.412931+00', 0, '2', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.event_totals VALUES ('c', 'kill', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'cancel', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'warn', 'fit', 2, 0);
INSERT INTO public.inputs VALUES (1, '2026-12-29 05:08:02.317338+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd4400930075090002d5453a504b140080ffdffeffffbf0dfd4f3521a165db2c89805ba61ffcffd977a2932716488a58a20ce0da0eb4156496e86253fba4d6da764bffa7de03b6cdc16283860c548777140ac8267714b64bd50e36fdbfffd9876df70c02356399306eea19cc3271ed16ed25fe766109d8a2bd477b8767c64baf0aa5e297302c00dbd4a7c267c9608c44dcd4a584b44b37683fd5b224d3df2a6c001bb477683fd5b2240ecf8c975e154ae3972cec856d77bdc0b7a0d2a99ca7d10a32a0b8a557fa345242a083a7331e68dca33d96c11765e6a298c8c41dda63532d4bf270f7b709dbc0b63be612a581e976d7eb4ddced5e0081f4f616611fb629ecb16c46a90a18b7843db6898fa33301c4a5fbb3cf1e680663a4829b38a9bf411810060093d9a5c202b97e8310c53624241c444ba7f61f9ca445', '\x28b52ffd440008014d0700528f2c1f6049db00a0862b7b71495aab414e526753d4881b4c8c11728febc1110481220f79c863ddd621961ddf922aac0c796f9607009ac5f7b4a8a29f579ab6d104699b69b7e333b445cca9b66c93e2e3d3a2d872a2cd0a1dbf2c89f27c2f669715b05abb4d5b4b8fc87b020b9d205d8a8e37f8f99424c5474401b526e07b86bc5b8727f269b75999bac3f12de9f3cb283f81906febd6218e3f3827cfc9c330304e619c22e038c7f3cb247d3c7a9e6d37b7a027021300610382dbe22fd848cca0154030c99058d3900a9bf0b1fdeb514e1e042184f1360ce818a29b9ac38a12b690c1a5d6eb52a1a24e1f7f53', NULL, true);
INSERT INTO public.inputs VALUES (2, '2026-12-29 05:08:02.335904+00', false, 1, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44008f00650900c2144539400d4400f7df3daaabaaaacab2aa0a2d08011002a069428897604af1c4d9c837e2b2788092f4844bdf1834e343d3a521328affc9f72925ce03f64661822bba54dd58d1cf6e932030424408a9c4d9df5904b6dd2f07d40b25b2b8a55f2c4ac4b51bb407f0b70fcbc006ed1dda373833565a4d24037e06620dd8963e153eca05e3a3e2962ea5a39ddd9efd548a82447febb0076ccfde9ffd548a82343833565a4d248c9f79d802b6ddb502df8449a76a1e46274841c0cd3ee9c348e980169ecef8807187f6d6055f94978a5a1e01eecfde9a4a519089bbbf6dd80ab6dd2d95281d44b7bb562fe26ef70610d8db5b8655609bc3deba66942a61716bd85b99f8343a23509cdd9dfd75412f181f13ccc429fd0dc3820600e7b36185a570fd5e218a6d5248389e964e4101bf17e976', '\x28b52ffd44000801650700a24f2d1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317caa1b86aacd323080245f1884774fd1826d83dffd4266bdd11cff022086038e395c28abe3e79dbcf1f0eea02c5edb6df331a1e2707d963c78aade795c21c2f647bb1f4bca220c9f5dd166667b05863665e6bfb3c621c5868246ddbf43c5ad72b44b1f53c14526f42c668d0c38678a357ccbdd62d443cffd45ecfcbae3708fac79061e2f903c0d173d44007e814e81402c631aee705e9e7d3f58efb4125bd091300610382dbe22fd848cca0154030c99058d310c3757d6cff7a949307410861bc0d033a86e8a6e6b0a2842d6470a9f5ba54a828907029c1', NULL, true);
INSERT INTO public.inputs VALUES (3, '2026-12-29 05:08:02.350499+00', true, 1, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44008f0085090062d54638500b140060af6a01000000428aa6c90929aba6d15108d924f5c07bcf3e139b3ab1404a354a8ad02b9a163a4066e2cdb01bb46dffe47de23cb63dc2c04814a226ae51b8209b2e5535d8f44b37e7c246a2103571f77356816df7ac01d53281286eea166c0271edfeec05fc2dc43ab03f7b83f68ccd8c975e9248815f12b1086c539f0adf2483d111e0a62e65a35dba3bfba996f598fef66113d89dbd3dfba996f5606c66bcf4924416bf04620fd876570a7c152a9d9a7917ada00502b7f44adf45ca06c4f074c6088b1bb4c732f8a2b450b4e218707bf6d854cb7a48dcfdadc35eb0ed5ea1440961baddf57a1077bb3f9020bdbd6d5806b63decb16c46a9141437873d86892fa37302804b37679f65d00c4647053171527fd3d02005005594c2657b8528b64921e1785a3a0505247ba4b3', '\x28b52ffd44000801750700f20f2e1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317ca06761f43d421080222f1884774fd1826d83dffd4266bdd11cff01230309cf14a61455f9fbcede70fe7e8398a7a4071bbedf78c85c7c941f6d8b162eb79a530c70bd95e2c3daf2848727db785d9112cd69899d7da3e8f1803121a49db363d8fd6f50a516c3d0f84d47b903116f4b021dee81573af750b11cf3fb5d7f3b2eb8d81fe31649878fe60407a8e1aa8009d029d02c038c6f5bc20fd7cbade713fa8a437011200610382dbe22fd848cca0154030c990d8a611e3c7f6af473979108410c6db30a063886e6a0e2b4ad84206975aaf4b858a02f0387f8b', NULL, true);
INSERT INTO public.inputs VALUES (4, '2026-12-29 05:08:02.377478+00', true, 3, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44008f009d090062954739400d1400e7faffc3fccccc8cb2e87c37ac94100021009a2684a43e78efd9681253272792823404ceb8b5c940333e345d1aa200c0dec9fbc479b66dc200098a1155718ec205d974a9cac1a65fba3d234e94a01851155ffc9e5560db3d7b40c554248c9b3a06ab485cbb437b017f0bb10eecd0dea2bda333e3a5176552e097442c02dbd4a7c257c9608404b8a94bf96897eecf7eaa6545a6bf7dd804f6676fd07eaa65451c9d192fbd2893c62f81d803b6ddd5025f854aa76e5e462b6881c02dbdd29791f201313c9d3142e316edb10cbe283116bd4006dca03d36d5b2228bbbbf75d80bb6dd2f9628214cb7bb5e4fe26ef70712a4b7b70dcbc0b6873d96cd289502e3e6b0c734f16d744e0070e9f6ecb30c9ac108a9a0264eea6f1a1a0405005594c2657b8528b64921e1785a3a0505479ff473', '\x28b52ffd4400d900050700320f2c1f6049ab00a58619d951c4982cc4eceec63708f5c14bc034761f43d421080222f1887f6a93b5ee886778051818ce78a5b0a2af4fdef6f38873f41c452da0b8ddf67bc6c2e3e4207bec58b1f5bc5298e3856c2f969e571424b9bedbc2ec06166bcccc6b6d9f478c878446d2b64dcfa375bd42145bcfe320f51a648c053d6c89377ac5dc6bddc2c4f34fedf5bcec7a53a07f0c19223c8f38203d470d44804e814e01601ce37a5e907e3e5defb81f54d29b1000056b88198a0208261912db3462fcd8fef528270f8210c2781b06740cd14dcd6145095bc8e052eb75a95051d9ef912f', NULL, true);
INSERT INTO public.inputs VALUES (5, '2026-12-29 05:08:02.412931+00', true, 4, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "maxWait": "6h", "urgency": 0, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "gatherAfter": "1h", "gatherLimit": 0.1, "observeOnly": false, "victimOrder": "cost", "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "reclaimUngoverned": false, "opportunisticGrace": "0s"}', '\x28b52ffd44008f0095090062554739400d1400e7faff757f77775798aeff938859011002a0694248ea83f79e8d2631757222294843e08c1b6bf660333e345d1aa200d88ec9fbc479b67dc240098a1155718ec205d974a9cac1a65fbadd0082098a115571c6ef5905b6ddb307544c45b2b8a963b08ac4b53bb417f0b711fbc00eed2dda3b3a335e7a5126057e89c422b04d7d2a7c950c4648809bba948f76e9feeca75a5664fa5b884d607ff606eda75a56c4d199f1d28b3269fc92883d60db5d2df05da874eae665b4821808dcd22b7d19291f50c3d31927346ed11ecbe08b1263d10b64c00dda63532d2b02e0ee6f1f36836df78b254a09d3edaed793b8db3d0205e9edadc332b00d628f65334ab5b0b83dec314d7c1b9d1518976ecf3edba0198c900a6ae2a4fec6c14105005594c2657b8528b64921e1785a3a050577e415a4', '\x28b52ffd440008016d0700f2cf2d1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317ca06761f43d421080222f1884774fd1826d83dffd4266bdd11cff01230309cf14a61455f9fbcede70fe7e8398a7a4071bbedf78c85c7c941f6d8b162eb79a530c70bd95e2c3daf2848727db785d9112cd69899d7da3e8f1803121a49db363d8fd6f50a516c3d0f84d47b903116f4b021dee81573af750b11cf3fb5d7f3b2eb8d81fe31649878fe800c3d470d54804e814e01601ce37a5e907e3e5defb81f54d29b1200610382dbe22fd848cca0154030c990d8a611e3c7f6af473979108410c6db30a063886e6a0e2b4ad84206975aaf4b858a02735669f9', NULL, true);
INSERT INTO public.latest_checkpoints VALUES (1, '2026-01-01 12:00:00+00', 'c', 'sweep', 't-new');
INSERT INTO public.memories VALUES (1, '\x28b52ffd64360455170092b195421073030080070a003c0014000000f0ff33339f37cfccddddd31b81071024499f33f95eeefcddbb97ac67b4283fc0a2223307702614492021f6f1455292fcfe7bce03aeec38d19d23dd512294ef7776378f1fa8d4e90a72934605d3720be41a5cf8a0913a5d41eeee3eb392ea760f022da9d315e49ce86ed2587da46a2259ff7f5ad4aeece3966deeee1caf702cc7ceb1d7b121b6df67c75dacbbc62b1aebc0aeb13636c4ae6e18d65fbd5806368cbd65ec3504354f8c353049fad1dcef5225d409973bf329b7139075197b9286a0e6b960ee94e6af5c2c66a7f66ed90bf8dd8c0db13fec8ddac7d2e7fa5d8b2d50dd2caf542cc766d900bf5bb1076cbf9366064d9dcbfd6e12b3184b1fcc5530a89fcded8e65d0f3a28e462ef7fb8ca54dc49a242d65d00f66739fd8572676c3da27f64eb1007e87620dd87ed7b219492c778f78256213d82396c422b0fdaea19881acfbba62db84775f971a3338e326a2b9af8f469deaef95876d60fb5d94414dc44a8120eb7ec7744a384198fb3a0a095278b73b26a142b0eef7d9c154d3b20899fb5d63a661501d64eef7d9c1344a582173bf631a8aa52dc68ee67ec734ea68e4725f97db0ca9a6a0ccfd611f4b9fead7bdb28f5b36472255e9d9fc55876db1f6cade21f671cbe648a42a3d0b54e42652d1050b037e076211d8deb18f2628b1939955d0dc37f698ce9148557a3477cb9e641233a927133ed8dca83da62952492a23c9e646ed31955a523282b9517b9398a540d0e566b127294a26270873a7d8934419d4442e7789bd6a18a0a6652891647387d8471d8dbc6feed35e456e229570f92b0ecbb2013400051330a966ab50ac9e1be032954da165e940cacb607671347039821a8763ef61ab95ed9b94b03505092ccea11519744a06b676346091c8211bd0c32171329649676cfa3d8ad7e88ce5a10e85e069169428e0cf12a0acdd4c146c839329e48f300e8d70009295876ba44ed8a1baf6582c3bd165e5ed19d1930d606a4b9863cbae2b1fe576e0047b8a896db02a1cc2146db09572');
INSERT INTO public.memories VALUES (3, '\x28b52ffd64350455170092b195421073030000342800f00050000000c0ffcfcc3c4d304054551d359b78004192f43993efe5cedfbd7bc97a468bf2032c2a3273006742910412621f5f2425c9efbfe73caeec3ad1bd23dd4f2294ef7776df1ff70e1fa916d4f5f2934605d3721a5af498d182ba5eeeee3e3392ea360f022e2da8ebe59de87ed2589da47a2a59ff8f5a9655d9c72de3dcdd385eddd88e8d639f63416cbf4f8fc358378d5733d6814d636b2c885ddd2facbf72b10cec177bc7d8ab086a1f186b609614b4b9dfa54aa81330b7e6536e2621eb31f6251541ed83c9dc2d9bbf6ab198ddb2b7cb5ec0ef642c88fd61efd43e9a40d7ef58b64075afbc52b11d7b6503fc6ec51eb0fd5e9a193c7930f77b49cc623481324fc1a08238b73b96c1cf8b4a12c1dcef339ab6106b96d494414119ce7d625f99d80d6b9fd83bc502f81d8a3560fb5dcb661cb1dc3de295884d608f58128bc0f6bb8a6216b2eeeb8a6d13de7d5d6acce08c5bc8e6be4e2279aabf571eb681edf75106b5100b0586acfb1dd329e10c65eeeb272548e1ddee98840ac1badfa707534dcb2268ee778d99864175a0b9dfa707d3286105cdfd8ea9289ab6183d9bfb1dd3a82411cc7d5d6e53a49a8634f7877d3481aa5fb7ca3e6ed9248d54e587f3571d96656d95bd43ece3964dd248557e16a4c86da4a30b1606fc0ec422b0ad631f4f50622633abb0b96dec319da491aafc6c6e977da92466524d267cc0b9537b4c51a49654c611ce9dda632a9584442473a7f62531438121cccd625fd2934cce50e64eb12f8d32a88560ee127bd530404dcb4ee208e70eb18f4a1279e7dca87d8adc462a01f3571c7665033400041330a966a9506c5cb62c45caa6d0b27420e56530bb381ab81c418dc3b1f7b0d5caf64d4ad89a820416e7d08a0c3a25035b3b1ab048e4900de8e1903819cba43336fd1ec56b74c6f2508742f0340b4a14f0670950d66e260ab6c1c914f2471887463800c9cac3355227ec505d7b2c969de8b2f2f68ce8c90630b525ccb165d7958f723b70823dc5c43658150e610ac776d560');
INSERT INTO public.memories VALUES (4, '\x28b52ffd641a041d1700023195431073130000342800f000500000a080ff9ff96fb979feffff9bb68b58020a21fb9748e697cd9e1af1b62851f41038f06d2814a4975f00722bc56f4c10d93ba59f52ef01b62574f071326131f70eb97f08793999b09897542a9816a50146101b27131673ead4673ca9fe3f1b08019893098bf988a45e52597da45aeaacff322d876dd9cb2d724edd3b5ee9d8117bc79ec78ad87e9f1deab2ee1baf6cac03fbc6e25811bbba65587f156319d832f6a6b1d710d43c33d6c0ecf4b3b9df39e5a04eb86ecd27b7a580acd3d8771a829ae7cadca7cd5fc1d8cc3eed0db317f0533556c40eb1f7cb5e923ed84fbdd802d5edf28ac58ed82e1be0a75aec01dbefdd8cb0d4b9ee771419a5247d3267c9a07e3837f52c42cf933a2ab9eef729491b89353b2565d04f8673a7d8572876c3da29f65eb1007e4ac51ab0fdaec5294d2cea2ef18ac426b04bac894560fb5d433282ac1bbb66db847763e7544638e546b2b9b18f469deaef15886d60fb5d14a14662ad409075bf673a393841991bbb4a0729bc9b7ac6418560ddefb393a9a6c5089afb5d65d432a80e34f7fbec642a39584173bf671a92a44dcacee67ecf54eaa8e4bab173db0ca9a620cd1d622f499fead8ddb2975b9c23912ae7e1fcd5877db176cbde23f6728b732452e53c0b58b84da4a20b1606fc94884560bbc75e962097a5cc586173e7d8673a472255ceb3b961f61d8a8c9ca64cf88073bfec335de1b4534e9a70ee977da69c9e9c9464ee973d8a8c2b1074dd2ef69daa446e8232f78a7d278a5023b9ee137bd530404d8b2ad284738fd84b1d95bc736ed39e85db442ae1fa2b0febb20132007139b014495521173424b27b20c56430bb381ab81c418dc3b1f7b0d5caf64d4ad89a820416e7d08a0c3a25035b3b1ab048e4900de8e1903819cba43336fd1ec56b74c6f2508742f0340b4a14f0670950d66e260ab6c1c914f2471887463800c9cac3355227ec505d7b2c969de8b2f2f68ce8c90630b525ccb165d7958f723b70823dc5c43658150e610a30f9293e');
INSERT INTO public.memories VALUES (5, '\x28b52ffd6436048d1700027297431073130000342800500028000005c0ff4cf3dff2dbcdcccc3cad81d0005221fb7fbbf3cb664984785b94287a081cf836140ad28b2de079508adf982045f64e3fa5de03b67b1068b15c61af38b13a4756478950bebf72751e3e50a953f67293c604f3aaf6c7bde1828dd4297b3976ec732bb1ee0c3b4ab8a44ed9cb39b1ba49a3f591aa8974fdff6951bbb28fdd86bdba71dcbab11c1bc73ec786d87e9f9d0a73dd2eb7686c03db656b6c886ddd30aedf7ab10b6c187bcbd86b08729e180b3249fad9dcef52255409985bf329bb13d075197b928620e7c164eed4e6b75cac66a7f66ed90bf8ab191b627fd81bb58fa54ff6572db68075b3dc52b11c9b6503fcd58a3560fb9d343768ea60ee7793b8c558fa64aea241fd6077756d839e17753482b9df672c7522d7246909837e32d87d626f99580d6b9fd83bc502f82b140b62fb9ddb6624b9aa7bc42d118bc01eb124f680ed770dc50d74ddd955eb24bc3bbbd4b8c1193b91cd9d7d34ea587fb73c2c03dbefa20d7222570a045df7bba653c209cadcd9514870c2bbab6b12ea83eb7e9f1d4d396e83a0b9df356e9c06b581e67e9f1d4da3841434f7bba6a158ea62ec6cee774da38e46307776d9cd90720ad2dc1ff6b1f4b19edd2bfbd86d732452951eecb73a6c8bb557f60eb18fdd36472255e951a0223b918a2c5418f05720f6806d1dfb6882523b991b85cd6d63afe91c8954a56773b7ec492671937a32a103ec46ed354d914a521949b01bb5d7546a49c948e646ed4de2960241989bc59ea4289b9ca0cc9d624f126d9013c1dc25f6ca5d801cb7a14412ec0eb18f3a1a79c7eed35e4576228d80f92d0ecbb201340005537888425661843d4dc5652a9b42cbd2819497c1ece268e07204350ec7dec3562bdb3729616b0a12589c432b32e8940c6ced68c022914336a08743e2642c93ced8f47b14afd119cb431d0ac1d32c2851c09f254059bb9928d8062753c81f611c1ae100242b0fd7489db04375edb15876a2cbcadb33a2271bc0d49630c7965d573ecaedc009f61413db6055388429e03a375b');
INSERT INTO public.messages VALUES ('c', 'sweep', '\x7c035a0e2daa64c3ff8ccb21260f2568db69d6d26ed3a8dc7d0d3710a1485705', '\x7b22617070223a227377656570222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a222c22737472696374223a5b226e6577225d2c2266756e6769626c65223a7b227265736f7572636573223a7b7d2c22636f6e7461696e657273223a5b5d7d2c22616374696f6e73223a5b7b22636f6e7461696e6572223a226e6577222c22616374696f6e223a2272656c65617365222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a227d5d7d');
INSERT INTO public.outcomes OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 05:08:02.42977+00', 'c', 'sweep', 'gone', '', 'failed');
INSERT INTO public.policy_changes OVERRIDING SYSTEM VALUE VALUES (1, 'c', '{}', '{"backoff": "5m"}', '2026-12-29 05:08:02.246695+00', 'anonymous', '');
INSERT INTO public.policy_overrides VALUES ('c', '{"backoff": "5m"}', '2026-12-29 05:08:02.246695+00', 'anonymous');
INSERT INTO public.preemptd_migrations VALUES (1, '2026-12-29 05:08:02.028764+00');
INSERT INTO public.preemptd_migrations VALUES (2, '2026-12-29 05:08:02.121217+00');
INSERT INTO public.preemptd_migrations VALUES (3, '2026-12-29 05:08:02.151788+00');
INSERT INTO public.preemptd_migrations VALUES (4, '2026-12-29 05:08:02.169745+00');
INSERT INTO public.preemption_hours VALUES ('2026-12-29 05:00:00+00', 0, 0, 0, 0, 1, 0, 0, 1, false, 'c', 'batch', 'ads');
INSERT INTO public.preemptions VALUES (1, 3, 4, '2026-01-01 12:00:00+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:18+00', '2026-12-29 05:08:02.317338+00', '2026-12-29 05:08:02.377478+00', 78, 0, 0.5, 'cancelled', false, 'cancel', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (15s).', 'this container is no longer needed, or may no longer be taken, so the kill is withdrawn after 3s.', 'ads', 'rank', 'r1', NULL);
INSERT INTO public.preemptions VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', '2026-01-01 12:00:36+00', NULL, NULL, '2026-12-29 05:08:02.412931+00', NULL, 81, 21, 0.5, 'warned', false, 'warn', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of the lowest priorities in the queues that pay, this container loses the least work (21s).', NULL, 'ads', 'rank', 'r1', NULL);
INSERT INTO public.queue_totals VALUES ('c', 'batch', 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.queue_totals VALUES ('c', 'ads', 0, 0, 0, 0, 0, 0, 1);
INSERT INTO public.standings VALUES ('c', '\x5609508bc16e88515cf9f4945dea95f0907f4ac57f27ee5dfcee7665b971f7cf', '\x28b52ffd44000201a507000211322240a9a6013c0bb8d38156be262866018d1606a052abe13c9125afc535379aa328021793d2ee95388d0560893c3a1d3735a6c6d4e0d7a6c0afc143a96ae0d7e01f5ec58a6008bf06af549b736533fcde26cff1fa582d629a581951fc183c47db4959d90a8981671c6d6faf44fcb4adc643520b7e3fbe5957227e672a8f57491e2e31f04c9bb683df24e1993eb6a3c36fc157546a82c13fbcbdb960924d28008296e0c7e095f2cac56fc1ab02fee1656e899f322821f80ac48e52963287f35b0a0c7e92868434b8140f00da9b8d0bc401c0402c80f30acc909ecbf4d3d0f20b861c4d0dab64eea3260173e68ba10a49e1bea018bd5d');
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
ALTER TABLE ONLY public.queue_totals
    ADD CONSTRAINT queue_totals_pkey PRIMARY KEY (cluster, queue);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (cluster);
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
CREATE INDEX claims_by_app ON public.claims USING btree (app, cluster, state, recorded_at);
CREATE INDEX claims_by_closing ON public.claims USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX claims_by_queue ON public.claims USING btree (queue, cluster, state, recorded_at);
CREATE INDEX claims_listed ON public.claims USING btree (cluster, state, recorded_at);
CREATE INDEX decisions_by_age ON public.decisions USING btree (recorded_at);
CREATE INDEX decisions_by_cluster ON public.decisions USING btree (cluster, id);
CREATE INDEX decisions_listed ON public.decisions USING btree (cluster, changed, recorded_at);
CREATE INDEX inputs_by_age ON public.inputs USING btree (changed, recorded_at);
CREATE INDEX inputs_by_chain ON public.inputs USING btree (chain) WHERE (chain IS NOT NULL);
CREATE INDEX inputs_by_memory ON public.inputs USING btree (memory_id);
CREATE INDEX inputs_of_first_release ON public.inputs USING btree (recorded_at) WHERE first_release;
CREATE INDEX outcomes_by_age ON public.outcomes USING btree (recorded_at);
CREATE INDEX outcomes_by_container ON public.outcomes USING btree (cluster, app, container, id);
CREATE INDEX policy_changes_by_cluster ON public.policy_changes USING btree (cluster, id);
CREATE INDEX preemptions_by_app ON public.preemptions USING btree (app, cluster, state, recorded_at);
CREATE INDEX preemptions_by_claimant ON public.preemptions USING btree (for_app, cluster, state, recorded_at) WHERE (for_app IS NOT NULL);
CREATE INDEX preemptions_by_closing ON public.preemptions USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX preemptions_by_container ON public.preemptions USING hash (container);
CREATE INDEX preemptions_by_queue ON public.preemptions USING btree (queue, cluster, state, recorded_at);
CREATE INDEX preemptions_listed ON public.preemptions USING btree (cluster, state, recorded_at);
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
