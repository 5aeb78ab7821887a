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
CREATE TABLE public.answers (
    decision_id bigint NOT NULL,
    cluster text NOT NULL COLLATE pg_catalog."C",
    recorded_at timestamp with time zone NOT NULL,
    changed boolean NOT NULL,
    idempotency_key text COLLATE pg_catalog."C",
    snapshot_sha256 bytea,
    body bytea NOT NULL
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
    open_claims integer DEFAULT 0 NOT NULL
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
CREATE TABLE public.inputs (
    decision_id bigint NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    changed boolean NOT NULL,
    memory_id bigint,
    policy jsonb NOT NULL,
    context bytea NOT NULL,
    snapshot bytea NOT NULL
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
CREATE TABLE public.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);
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
INSERT INTO public.answers VALUES (1, 'c', '2026-12-25 15:32:33.940031+00', true, '0', '\x6e96614d5afa8e770eee643c72ce4aaf238694cea6aaaf8537b86ccd40a4cfcd', '\x28b52ffd640f05f5160032f58b24306f9b000358714bab6d330e8b9652a42525463dd9dfe22a9fe308adab94af070585820111e350678c7bdc83a089041331d1b7759d7d8b5d834b9f11e350ef28437d9d4783706ce06a0f365bc9dbe6f86422457dc274df93f9c5f2e16a128e6e3d4d9df564a2e8cbbb3aec8d16fb9eaf607dcd54fdb9c660e1e6305df684bad0bea7a2de8cddda08d8ce797e20a0158054f1dc4582adeba48dc0d4dbce49a95b04a6dcb71198969b93b825d8af3569db45606a5c4a581e4105eb4bcf3569e1b4cc7162970a52b35d4e8c3515a4c625a599a68d1b2d5242414a9a1a9722044908a9b7638a2ca88fa4be10edde473d7bd78baef73dbff0d59739ce43bb177d7508d2e72f96affe969b4276eb797e7a71f5852610f24af6c928089105f591d16bda38baac3da3020837c60b3d23a5e3332a508f10e4192a7f75760d36f8147abe995e7de3468b6738d47b9f46fac938d47b57838e9fd1b6a38dfac4e18695bced47d3b88aa58fe79fc6d5217d1a8d42c58ab09f67bb90f56984dc815d83712dc63e3f81edb9f6a0abbf65af61e3c6077d90dbf3ad7084e0f63c9701457d256f7b21dec2d6e7b9a843b8418fb2a7a2be8bf5ade3e0735187ed690c8ca37b4fe61182dca1ce96df4a1ce4f956aebe8bb741859e7f9405439fe75b59780c1676b13afa78be0d96abefd20779325f0d76e3089f8320f73c6ccd1deafd1c5ceb6c3f437db29ae3a086d3204fb0e6a8e4790a45518aa21a8bc4a2082c8ac04143695c7d9f069f5f577f0b3b3aebb9a8b3f68c3d0054641131265a844c861f691046ea38b7c81c4ab6b56e09f8309490306e0e397e0da3f8c6810521a0611c705706f494e1c018c4b80ac09109682e03612e872b0668ae0d9a52605c0c64dde1c4b68cffb51a58f883fc0fb5910ccedd9473e9f80d7737288c534e643c2785859b71cbb3a9191616814720b91bd8d1010331cd98d43ce766f1680c4512cfcd852d806ab9fddb7169b159b3262bc79984a5ca9855a81138731c95b13f9eda0323651dcd');
INSERT INTO public.answers VALUES (2, 'c', '2026-12-25 15:32:33.975364+00', false, '3', '\x8f7d52c900eb6766d7e1e4f7b149436a3376c89fdb1b343453c5f47b69584745', '\x28b52ffd640e0505170092358d2420719b00f36194b20cb2998a454b29e2db5b1f2a061abdacd70d026ca2e6af050404080211f3506fcc7b1e4390c6041331d1b5973aca6c9f836c3d23e6a1ded186ba3a1017d9d840e61876d3096b6f7c3291a2aed196f2933986ee2173938d8f3d6e39ecc944d117be3a6c8d17cacf5bece26e4b9d5f73b0ac73dad2f6d4c8501d2e85949f05eaddf6319580fd9ce70702ba002059f0c348b0973a492530b5f673526a27812995550293ae73d2ba049b5d93b49f04a6e6258585092c7671e2d7a46593b6b7695f3248dd5437b55dc920352f29dd56d2a8f1222918a4b452f35284222921b5764c12061724a96b6475eba39ead8ce36be5e797bdbab6b7794815a3af0e41eb790cddabb3ae5b701f7b7e79615c5d210d085727fa64940409830b9211bbd5384b9b7b460691756d157a464ac76764a01ea1c83754feeafb1c749017f47cb775758d1a2fbef1506fe525e927f3506f650ebe7d46dace6ad4359c75d0096b439ae659b00579fe715c1d5a8fa359b06011f6f34d15eee215237fd8e760649aa1cf6b40c7cf317475d6c60e1a35422c86eb9e6f6563c4bae7b90c28ea3a616d8d6085bd9ee7a21e59073dab3d157565bb589d079f8b3a748f6b681b1f3f994728f2877ad3659dbcc8f3ad5c5dd9aa830b7afe51968cf53cdf0ac373c0a06c97b320cff7c17275658b234fe6ccc1761b213f087acf43d7fca1defc205347fb1bea1acc390f72380e2e4573ce9a3c5f51a02845518e65625104164500c1a138aeae8f83cfb3abb3c28e0e7b3ad49bfb463c0053641131263a844c461f691046ea18b7c80c4ab6b16e09f8307490302e0e397e0da3f8c6410521a0611c6e5706f094e1c018b4b80abc9109602e035d2e872b0664ae0d9a52585c0c5cdde1c2b60cffb51a58387890ff38f757a2a5e337dcdda0304e3991f19c14166ec62dcfa6665858041e81e46e6047070cc4346352f39c9bc5a33114493c3717b600aae5f66fc7a5c566cd9aac1c6712962a6356a146e0cc7154c6fe786a0f5f0fd00d');
INSERT INTO public.answers VALUES (3, 'c', '2026-12-25 15:32:34.002514+00', true, '15', '\x3a05acd9a3607a5f2dcc7a719d55cdd36e4f2271d0f391b29e10b7692b39817a', '\x28b52ffd644e043d150092b28524208f9b00633e21b7d5b659960dd429d28d5a80fdc238219c51c118d54fc2f9aa0480644017c8439db16bd041ee459125826de56d737c422e8cba85e9be27e415cb87ab5538ba05357dd61372b9bc795787bd9162dff314d6d74cd59f73b83d4c973da16eb4efe968d49bb15b0b01db3dcf0f04b4a3014894e72a126cdd27ed04a6de764f4add2630e5be9dc0b4dc9ec42dc17ecd49db6e0293e31242f30828ac2f3de7a486d332c7895d6aa466bb9c186b6a24c725a699a68d1b29124223254d8e4b3192a483d4db314d16d448525f89762fa49ebdeb45d7fb9e6ff8eacb1ce7a3dd8abe7a14e9f315cb577fcb4d21bbf5fcf334cad537b240c85bd9278439982ca891bcbca6cea3cbdaf3d2907063bcd1f3c2747c5e1aea3192fc42e5afceaec1069f46cf37d3ab6fdc48f18b877aefd3493f210ff5ded5a0e3e765fb5147ddf230c356de76c4711c6569e4798871f548218693405911f6f36c17b23e8d9237b06b30aeb5d8e72db03dd75e74f5b7ec316cdce8a00f727bbe198e0fdca06733c0a86fe56defc35bd80a3d1b7509b70852f664d477b1be7d1c7c36eab0416d817174ef09798c247fa8b3e5b7152779be99abefe26d50a3e721a6b150e8f966142087c22ed64723cfb7a3b9fa2e7d9227e4abc16e1ce17351e49e87cdf943bd9f836b9fed5fa85b567b5cc4781a6409d61ead3c3fe16814c3284613d130020d2360c06018575fa8c1e7d7d5dfc28ecf7a16a8b3f68b320093450647e5135690e92d0a34950cba2b037eca70600c725c05e4c8043c97813497c3150338d7064d29382e06baee7064ab8c0062d321e470ec8d3870ee469f4bc76fb8bb41619c7222e339292cdc8c5b9e4dcdb0b0083c02c9ddc08e0e188869c6a4e639378b47632892786e2e6c0154cbeddf8e4b8bcd9a355939ce242c55c6ac428dc099e3a88cfdf1d41e62998f3d');
INSERT INTO public.answers VALUES (4, 'c', '2026-12-25 15:32:34.026785+00', true, '18', '\xe5fcc97ad323c89d87eb3fc74d78f0d08d0edfb788f030028ecd478891dc3b99', '\x28b52ffd6442035d110082aa7023308daa004314b00b5d92b40d41b3704f03729d3a3ffc51d251ab711d2ef7cb6060a04a9506439f9a29c81ee65aa3382496387e1d1fb50b3d1b70b9b17b32fa979a216e808fade7039ec0e2183e76e9c9ba04816ab23cb5aca5220b43e0c2de92cd91850b3b28fb2c8e2d993831f7e2d869b616d6cb53cbf214045ecfcebec78f3e2b038f918becb17bbee9eb39b1ce37e6c9bbbeb57d7ec27dbde3560b9ba1e717a35e743d370a84cd127e362a95c5620141701d59716a1f6b3929a7556a6ecf0af3e2b332a08fcdf984e6af6fa6a0826edbf32fedf51c39467c82a17fec16f29e0d86fe315290f5b3c26fed434f599dc012c7cff178b0085ac7f38fe2fab68fe261104111bee71333ec751b9d2b3453302296e0e7295039a65cbbde7172091c392eac83ad9e7f4c478656cfb30960f42c71fc98c1317cfb3c1bbdd3aa3d9b9e8c9e51afe3c5e0b3d143f52884d491b967e3b13967e813b76309739e7fccf58c9a15dcf6fcc33412fb3cff988387e08051ef5ac7f38fa0b99ed13ae7d93852f0a98ed0b1d6d8f3503dced03fc720e2c5ef137a0a528b35c552b01f925a2b791e62d128c3a8a27168188086012850308aebf951f07974bd63f8e242cf017d529f08240087440647e553459089250a04910c2c93c10c3138c85c9410e4c063f21a977a4ee4964e8a2bb7e2de6753332c6c0244c07337b0a30306629a31a979e89bc7a33114493c3717b600aae5f66fc7a5c566cd9aac1c6712962a6356a146e0cc7154c6fe786a0fedaa9d30');
INSERT INTO public.answers VALUES (5, 'c', '2026-12-25 15:32:34.058254+00', true, '21', '\x61ef71baf05804897482b50b4e4c2cc3a61e7db10276a9ece3319fac79629342', '\x28b52ffd64110515170052f58c2420719b00f36194d246db4cc5a2a514e94a5b1f2a061abdacd70d026ca2e6af050404080211f350678c7bdc83208d092662a26feb3afb16bb06973e23e6a1ded186fa3a9016e1d8c0d51e6cb693b7cdf1c9448aba06d37d4fe618cb87ab4d38baf53475d69389a22fefeab0375eec7bde82f53553f5e71a84026e0ed3654fa80bed7b2e0ef566ecd64ac076cef30301bd380092c5731809b6ae935602536f3b27a56e129872df4a605a6e4ee29660bfd6a46d2781a9714961790416ac2f3dd7a485d332c7895d3248cd763931d664901a9794669a366ebc480a0629696a5c8a502425a4de8e49b2a04292fa46b47b1ff5ec5d2fbadef7fcc2575fe6380fed62f4d521489fc758befa5b6e0ad9ade7f929c6d517d2809077b24f4649902ca8908c5ed3c6d165ed191944b8315ee819291d9f91817a8422df50f9abb36bb0c1a7d0f3cdf4ea1b375e7ce3a1defb54d24fe6a1debb1a74fc8cb61d6dd4351c76d8c9db86348db3580a79fe715c1dd2c7d12c58ac08fb79b60b599fc6c81fd83518d766ecf31ab03dd71e74f5b7ec396cdc08a10f727bbe158e11dc9ee732a0a8efe46d6fc45bd8fa3c17f50837e851f654d477b1be751c7c2eeab03dad817174efc93c42913fd4d9f2db898b3cdfcad577f136a8d0f38fb264e8f37c2b0ccf01c32e564721cff7c172f55dfa224fe6abc16e1ce17310e49e87adf943bd9f836b9ded6fa86bace638c8e134c814ac393a79be62712845518e65625104164500c1a138aebe4f83cfafabbf851d9df53c5067ed1b013d0056641131269a844c0620691046ea78b7c83c4ab6bd6e09f830d49030ee0e397e0da3f8c6010621a0611c745706fc94e1c018e4b80ac89109782e03692e872b0670ae0d9a52705c0c74dde1c8561901c46a60e110f23ff64632387753cea5e337dcdda0304e3991f19c14166ec62dcfa6665858041e81e46e6047070cc4346352f39c9bc5a33114493c3717b600aae5f66fc7a5c566cd9aac1c6712962a6356a146e0cc7154c6fe786a0febe9ae66');
INSERT INTO public.checkpoint_totals VALUES ('c', 11, 1, 0, 0);
INSERT INTO public.checkpoints VALUES (1, '2026-12-25 15:32:33.890393+00', '2026-01-01 12:00:00+00', NULL, 0, 0, 'c', 'sweep', 't-new', 'step-7');
INSERT INTO public.claim_hours VALUES ('2026-12-25 15:00:00+00', 0, 2, 0, 1, 0, 'c', 'ads');
INSERT INTO public.claims VALUES (1, NULL, 4, '2026-01-01 12:00:00+00', NULL, '2026-01-01 12:00:18+00', '2026-12-25 15:32:33.940031+00', '2026-12-25 15:32:34.026785+00', 1, 'dropped', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}');
INSERT INTO public.claims VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', NULL, NULL, '2026-12-25 15:32:34.058254+00', NULL, 1, 'waiting', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}');
INSERT INTO public.clusters VALUES ('c', 5, '2026-01-01 12:00:21+00', 0, 5, '2026-12-25 15:32:34.058254+00', '2026-12-25 15:34:34.058254+00', '2026-12-25 15:32:49.058254+00', false, 5, 1, 0, 1);
INSERT INTO public.decisions VALUES (1, 'c', '2026-01-01 12:00:00+00', '2026-12-25 15:32:33.940031+00', 0, '1', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (2, 'c', '2026-01-01 12:00:03+00', '2026-12-25 15:32:33.975364+00', 0, '1', false, false, 0, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (3, 'c', '2026-01-01 12:00:15+00', '2026-12-25 15:32:34.002514+00', 0, '1', true, false, 0, 1, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (4, 'c', '2026-01-01 12:00:18+00', '2026-12-25 15:32:34.026785+00', 0, '1', true, false, 0, 0, 1, 0, 1, 0, 0, 0, 1, 2);
INSERT INTO public.decisions VALUES (5, 'c', '2026-01-01 12:00:21+00', '2026-12-25 15:32:34.058254+00', 0, '1', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.event_totals VALUES ('c', 'kill', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'cancel', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'warn', 'fit', 2, 0);
INSERT INTO public.inputs VALUES (1, '2026-12-25 15:32:33.940031+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd4400930075090002d5453a504b140080ffdffeffffbf0dfd4f3521a165db2c89805ba61ffcffd977a2932716488a58a20ce0da0eb4156496e86253fba4d6da764bffa7de03b6cdc16283860c548777140ac8267714b64bd50e36fdbfffd9876df70c02356399306eea19cc3271ed16ed25fe766109d8a2bd477b8767c64baf0aa5e297302c00dbd4a7c267c9608c44dcd4a584b44b37683fd5b224d3df2a6c001bb477683fd5b2240ecf8c975e154ae3972cec856d77bdc0b7a0d2a99ca7d10a32a0b8a557fa345242a083a7331e68dca33d96c11765e6a298c8c41dda63532d4bf270f7b709dbc0b63be612a581e976d7eb4ddced5e0081f4f616611fb629ecb16c46a90a18b7843db6898fa33301c4a5fbb3cf1e680663a4829b38a9bf411810060093d9a5c202b97e8310c53624241c444ba7f61f9ca445', '\x28b52ffd440008014d0700528f2c1f6049db00a0862b7b71495aab414e526753d4881b4c8c11728febc1110481220f79c863ddd621961ddf922aac0c796f9607009ac5f7b4a8a29f579ab6d104699b69b7e333b445cca9b66c93e2e3d3a2d872a2cd0a1dbf2c89f27c2f669715b05abb4d5b4b8fc87b020b9d205d8a8e37f8f99424c5474401b526e07b86bc5b8727f269b75999bac3f12de9f3cb283f81906febd6218e3f3827cfc9c330304e619c22e038c7f3cb247d3c7a9e6d37b7a027021300610382dbe22fd848cca0154030c99058d3900a9bf0b1fdeb514e1e042184f1360ce818a29b9ac38a12b690c1a5d6eb52a1a24e1f7f53');
INSERT INTO public.inputs VALUES (2, '2026-12-25 15:32:33.975364+00', false, 1, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd44008f00650900c2144539400d4400f7df3daaabaaaacab2aa0a2d08011002a069428897604af1c4d9c837e2b2788092f4844bdf1834e343d3a521328affc9f72925ce03f64661822bba54dd58d1cf6e932030424408a9c4d9df5904b6dd2f07d40b25b2b8a55f2c4ac4b51bb407f0b70fcbc006ed1dda373833565a4d24037e06620dd8963e153eca05e3a3e2962ea5a39ddd9efd548a82447febb0076ccfde9ffd548a82343833565a4d248c9f79d802b6ddb502df8449a76a1e46274841c0cd3ee9c348e980169ecef8807187f6d6055f94978a5a1e01eecfde9a4a519089bbbf6dd80ab6dd2d95281d44b7bb562fe26ef70610d8db5b8655609bc3deba66942a61716bd85b99f8343a23509cdd9dfd75412f181f13ccc429fd0dc3820600e7b36185a570fd5e218a6d5248389e964e4101bf17e976', '\x28b52ffd44000801650700a24f2d1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317caa1b86aacd323080245f1884774fd1826d83dffd4266bdd11cff022086038e395c28abe3e79dbcf1f0eea02c5edb6df331a1e2707d963c78aade795c21c2f647bb1f4bca220c9f5dd166667b05863665e6bfb3c621c5868246ddbf43c5ad72b44b1f53c14526f42c668d0c38678a357ccbdd62d443cffd45ecfcbae3708fac79061e2f903c0d173d44007e814e81402c631aee705e9e7d3f58efb4125bd091300610382dbe22fd848cca0154030c99058d310c3757d6cff7a949307410861bc0d033a86e8a6e6b0a2842d6470a9f5ba54a828907029c1');
INSERT INTO public.inputs VALUES (3, '2026-12-25 15:32:34.002514+00', true, 1, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd44008f0085090062d54638500b140060af6a01000000428aa6c90929aba6d15108d924f5c07bcf3e139b3ab1404a354a8ad02b9a163a4066e2cdb01bb46dffe47de23cb63dc2c04814a226ae51b8209b2e5535d8f44b37e7c246a2103571f77356816df7ac01d53281286eea166c0271edfeec05fc2dc43ab03f7b83f68ccd8c975e9248815f12b1086c539f0adf2483d111e0a62e65a35dba3bfba996f598fef66113d89dbd3dfba996f5606c66bcf4924416bf04620fd876570a7c152a9d9a7917ada00502b7f44adf45ca06c4f074c6088b1bb4c732f8a2b450b4e218707bf6d854cb7a48dcfdadc35eb0ed5ea1440961baddf57a1077bb3f9020bdbd6d5806b63decb16c46a9141437873d86892fa37302804b37679f65d00c4647053171527fd3d02005005594c2657b8528b64921e1785a3a0505247ba4b3', '\x28b52ffd44000801750700f20f2e1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317ca06761f43d421080222f1884774fd1826d83dffd4266bdd11cff01230309cf14a61455f9fbcede70fe7e8398a7a4071bbedf78c85c7c941f6d8b162eb79a530c70bd95e2c3daf2848727db785d9112cd69899d7da3e8f1803121a49db363d8fd6f50a516c3d0f84d47b903116f4b021dee81573af750b11cf3fb5d7f3b2eb8d81fe31649878fe60407a8e1aa8009d029d02c038c6f5bc20fd7cbade713fa8a437011200610382dbe22fd848cca0154030c990d8a611e3c7f6af473979108410c6db30a063886e6a0e2b4ad84206975aaf4b858a02f0387f8b');
INSERT INTO public.inputs VALUES (4, '2026-12-25 15:32:34.026785+00', true, 3, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd44008f009d090062954739400d1400e7faffc3fccccc8cb2e87c37ac94100021009a2684a43e78efd9681253272792823404ceb8b5c940333e345d1aa200c0dec9fbc479b66dc200098a1155718ec205d974a9cac1a65fba3d234e94a01851155ffc9e5560db3d7b40c554248c9b3a06ab485cbb437b017f0bb10eecd0dea2bda333e3a5176552e097442c02dbd4a7c257c9608404b8a94bf96897eecf7eaa6545a6bf7dd804f6676fd07eaa65451c9d192fbd2893c62f81d803b6ddd5025f854aa76e5e462b6881c02dbdd29791f201313c9d3142e316edb10cbe283116bd4006dca03d36d5b2228bbbbf75d80bb6dd2f9628214cb7bb5e4fe26ef70712a4b7b70dcbc0b6873d96cd289502e3e6b0c734f16d744e0070e9f6ecb30c9ac108a9a0264eea6f1a1a0405005594c2657b8528b64921e1785a3a0505479ff473', '\x28b52ffd4400d900050700320f2c1f6049ab00a58619d951c4982cc4eceec63708f5c14bc034761f43d421080222f1887f6a93b5ee886778051818ce78a5b0a2af4fdef6f38873f41c452da0b8ddf67bc6c2e3e4207bec58b1f5bc5298e3856c2f969e571424b9bedbc2ec06166bcccc6b6d9f478c878446d2b64dcfa375bd42145bcfe320f51a648c053d6c89377ac5dc6bddc2c4f34fedf5bcec7a53a07f0c19223c8f38203d470d44804e814e01601ce37a5e907e3e5defb81f54d29b1000056b88198a0208261912db3462fcd8fef528270f8210c2781b06740cd14dcd6145095bc8e052eb75a95051d9ef912f');
INSERT INTO public.inputs VALUES (5, '2026-12-25 15:32:34.058254+00', true, 4, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd44008f0095090062554739400d1400e7faff757f77775798aeff938859011002a0694248ea83f79e8d2631757222294843e08c1b6bf660333e345d1aa200d88ec9fbc479b67dc240098a1155718ec205d974a9cac1a65fbadd0082098a115571c6ef5905b6ddb307544c45b2b8a963b08ac4b53bb417f0b711fbc00eed2dda3b3a335e7a5126057e89c422b04d7d2a7c950c4648809bba948f76e9feeca75a5664fa5b884d607ff606eda75a56c4d199f1d28b3269fc92883d60db5d2df05da874eae665b4821808dcd22b7d19291f50c3d31927346ed11ecbe08b1263d10b64c00dda63532d2b02e0ee6f1f36836df78b254a09d3edaed793b8db3d0205e9edadc332b00d628f65334ab5b0b83dec314d7c1b9d1518976ecf3edba0198c900a6ae2a4fec6c14105005594c2657b8528b64921e1785a3a050577e415a4', '\x28b52ffd440008016d0700f2cf2d1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317ca06761f43d421080222f1884774fd1826d83dffd4266bdd11cff01230309cf14a61455f9fbcede70fe7e8398a7a4071bbedf78c85c7c941f6d8b162eb79a530c70bd95e2c3daf2848727db785d9112cd69899d7da3e8f1803121a49db363d8fd6f50a516c3d0f84d47b903116f4b021dee81573af750b11cf3fb5d7f3b2eb8d81fe31649878fe800c3d470d54804e814e01601ce37a5e907e3e5defb81f54d29b1200610382dbe22fd848cca0154030c990d8a611e3c7f6af473979108410c6db30a063886e6a0e2b4ad84206975aaf4b858a02735669f9');
INSERT INTO public.latest_checkpoints VALUES (1, '2026-01-01 12:00:00+00', 'c', 'sweep', 't-new');
INSERT INTO public.memories VALUES (1, '\x28b52ffd440068023d100072a26b3f308d1300efd4811d0c73abd56a5d20d3546c21fa52ecc6b0faa07a2637edb3945eee4f423ca482248ccb0035448b68c006cb556222fa3821bd72a79f7eef0196dc32da9e89ed1d7dd1fdcded3ea1628422a252fe918a209bdaaeb80512294ca088a894b7b767b043ba8d624009141195f28cb67fa44ac7323f3ed3ff8b76b4b6c8dea3bd8236d4df4e9680749b5c0ab119db6403fc4dc41ab0edeea15015b4b11ca47ab9c1dced157c1ace3d53d0a599b24f822ae4c66271934cbff4614336c9de250be06f20b6806d770b66ba31b57be412873d608f6c87bdb0ed9e1c0a39d34d3dabeb81bba9c754f832bd341637750cc390ee2e655805b6dd3df0599ad0e34c597c19c77253ef7c1e0477b757f12583c9b26083cbed9e0aadeae582cbed9e6154a9f145b8dcee557228e852c5b0b8ddabd4c4322a37f578651c6925e7728bec15b4914edd21985fc2b0276b87ec0533cc9319351280c4cb939e091204fc4dc35ed81eedab0cc5fc64d40dcc3dda5719b3a323c3728ff61e0a438f53b947ec3fd98131e358ee92fdc7039fa5a9dc1ef669517896053bba81b937ec35b10c77cb2dda83c4cb930e2abf7461b11f00051330a966ab50ac9e1be032359b654359b599d063038e29a48830ce8570106385d91a51cdf608ae3dd6ca4e6c9992e1e43afd58a6b6d839b60cb8f2996d074eb0a79c985d5b39778531a69e44f4e149510f580a9141e75d');
INSERT INTO public.memories VALUES (3, '\x28b52ffd4400670245100072e26b3f308d1300efd4811d0c73abd56a5d20d3546c21fa52ecc6b0faa07a2637edb3945eee4f423ca482248ccb0035448b68c006cb556222fa3821bd72a79f7eef0196dc32da9e89ed1d7dd1fdcdedbbe23ea1628422a252fe918a209b9a0512294ca088a894b7b767b043ba8d624009141195f28cb67fa44ac7323f3ed3ff8bf6646d91bd477b056da8bf9d2c01e936b9146233b6c906f89b883560dbdd43a12a68633948f57283b9db2bf8349c7ba6a04b33659f0455c88dc5e226997ee9c3866c92bd4b16c0df406c01dbee16cc74636af7c8250e7bc01ed90e7b61db3d391472a69b7a56d70377538fa9f0657a692c6eea188621dd5dcab00a6cbb7be0b334a1c799b2f8328ee5a6def93c08ee6eafe24b069365c10697db3d155ad5cb0597db3dc3a852e38b70b9ddabe450d0a58a6171bb57a98965546eeaf1ca38d24acee516d92b68239dba4330bf84614fd60ed90b669827336a24008997273d132408f89b86bdb03dda57198af9c9a81b987bb4af3266474786e51eed3d14861ea7728fd87fb20363c6b1dc25fb8f073e4b53b93decd3a2f02c0b767403736fd86b6219ee965bb4078997271d547ee9c262011f00041330a966a9506c5cb62c459acdb2a1acda4ce8b101c714524418e7423888b1c26c8da8667b04d71e6b6527b64cc970729d7e2c535bec1c5b065cf9ccb60327d8534eccaead9cbbc218534f22faf0a4a8072c05a5cab265');
INSERT INTO public.memories VALUES (4, '\x28b52ffd4400e401550e00a21e603c306d1b00dfe01fa05aad56ab1dc307bac5e031c5dc6950038bae37657e647e22bf6c7b7605c9204e520411af7f7746f7f5fb044350022d499297b2f7b6490c182182439578857c9ea112baa69ab145bfc4d9097b63efce5e7616ea7f422c01e8fe38e4612bec8f0df03f1f76c2f63b868c527696e91b0baa45723fb722b478ef9cec324ac46dda4d50cb14b93ba21fe2b01abb636f8f05f03f1db680edf72b72f2123d37c7a10c6bc0e6580d4b61fb5d313256d14d5dadacc1bba94f95117232a3446eea9a3681fe0e595804b6dfb1082f8a0656113721574d37f5cc061dbcfbb935a12a88ae2b2e80dcef2ae365414d00b9dfb989a572c20790fbdd528cec32292791fbdd52a95a45baa9cf8cc3e8a515e4ded8cbce029dba35243f546143acadb159e4344c755a1cd8cc0c532c020401ff7361296c77f6966aa66e3ae5457277f6964ebdb8a84c77678f21a30656d20d62bf69264eae9a6e8ffd86457851a47bc35e2f09f0ba62465e243786bd54adf23edd9cfd66669832907e88c26a011900504c6d06f4d880630a29228c73211cc45861b64654b33d826b8fb5b2135ba66438b94e3f96a92d768e2d03ae7c66db8113ec292766d756ce5d618ca927117d7852d403960280985523');
INSERT INTO public.memories VALUES (5, '\x28b52ffd44006802751000e2626d3f308d1300efd4814583d9abd0a1c7af1a02b610dd0274a6a1fcc5f66c6fda6729bfdc9f8478881b88b22903d4102da2011b2c578989e8e30429b277fafff71eb6530c20e1dca6b78c6ccfccf68e84f3fdcded28548c504454ca3f5422c8a4b62b6e0b1b26504454caa74fcf6287bb2b9c20298122a2529e91ed1f2add31d58f8ff4ffa21dad2db2f7682f411bea6f239680bb4fee406cc63ed9007f0bb1066cbf7bc8282568633948057533dded558419ef3d93a04b23651f0551d08d05739748bff3b021bb646f9305f0b70f5bc0f6bb1533a921b57be48ec31eb047b6c35ad87e570e1939d24d5dabebc1bba94f951166f2d2606eea1876e1feee32ac02dbef9e082d4d0872a46cc28c63b9a9773e10c2bbdbab0995816459b1c1e57e5719ad0aea82cbfd9e5d542a278c70b9df2be590a04bca0bccfd5ea9540ca372539f57c6a196722eb7c85e8236eed41d32fd0ec38e583b64af98611ed5999100645e1ef54c9020e06f1ad6c2f6685f6968ea47a7d498eed1bed2a91d1d18967bb4f790310439955bc4fea39d38338ee536d97f3c115a9aca4db2576b035a56ec488de9deb0978a61bc5b6ed11e645e1e7550f9dd85c5021f0005537888425661843d4dc5656a36cb86b26a33a1c7061c534811619c0be120c60ab335a29aed115c7bac959dd83225c3c975fab14c6db1736c1970e533db0e9c604f3931bbb672ee0a634c3d89e8c393a21eb01420192ca4');
INSERT INTO public.messages VALUES ('c', 'sweep', '\x7c035a0e2daa64c3ff8ccb21260f2568db69d6d26ed3a8dc7d0d3710a1485705', '\x7b22617070223a227377656570222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a222c22737472696374223a5b226e6577225d2c2266756e6769626c65223a7b227265736f7572636573223a7b7d2c22636f6e7461696e657273223a5b5d7d2c22616374696f6e73223a5b7b22636f6e7461696e6572223a226e6577222c22616374696f6e223a2272656c65617365222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a227d5d7d');
INSERT INTO public.outcomes OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 15:32:34.07417+00', 'c', 'sweep', 'gone', '', 'failed');
INSERT INTO public.policy_changes OVERRIDING SYSTEM VALUE VALUES (1, 'c', '{}', '{"backoff": "5m"}', '2026-12-25 15:32:33.884644+00', 'anonymous', '');
INSERT INTO public.policy_overrides VALUES ('c', '{"backoff": "5m"}', '2026-12-25 15:32:33.884644+00', 'anonymous');
INSERT INTO public.preemption_hours VALUES ('2026-12-25 15:00:00+00', 0, 0, 0, 0, 1, 0, 0, 1, false, 'c', 'batch', 'ads');
INSERT INTO public.preemptions VALUES (1, 3, 4, '2026-01-01 12:00:00+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:18+00', '2026-12-25 15:32:33.940031+00', '2026-12-25 15:32:34.026785+00', 78, 0, 0.5, 'cancelled', false, 'cancel', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of those first in line there, this container loses the least work (15s).', 'this container is no longer needed, or may no longer be taken, so the kill is withdrawn after 3s.', 'ads', 'rank', 'r1', NULL);
INSERT INTO public.preemptions VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', '2026-01-01 12:00:36+00', NULL, NULL, '2026-12-25 15:32:34.058254+00', NULL, 81, 21, 0.5, 'warned', false, 'warn', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'queue batch uses 8 gpu of a guaranteed 4; queue ads uses 0 of 4 and needs 4 on node n1 for rank/r1; of those first in line there, this container loses the least work (21s).', NULL, 'ads', 'rank', 'r1', NULL);
INSERT INTO public.queue_totals VALUES ('c', 'batch', 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.queue_totals VALUES ('c', 'ads', 0, 0, 0, 0, 0, 0, 1);
INSERT INTO public.schema_migrations VALUES (3, false);
INSERT INTO public.standings VALUES ('c', '\x5609508bc16e88515cf9f4945dea95f0907f4ac57f27ee5dfcee7665b971f7cf', '\x28b52ffd44000201a507000211322240a9a6013c0bb8d38156be262866018d1606a052abe13c9125afc535379aa328021793d2ee95388d0560893c3a1d3735a6c6d4e0d7a6c0afc143a96ae0d7e01f5ec58a6008bf06af549b736533fcde26cff1fa582d629a581951fc183c47db4959d90a8981671c6d6faf44fcb4adc643520b7e3fbe5957227e672a8f57491e2e31f04c9bb683df24e1993eb6a3c36fc157546a82c13fbcbdb960924d28008296e0c7e095f2cac56fc1ab02fee1656e899f322821f80ac48e52963287f35b0a0c7e92868434b8140f00da9b8d0bc401c0402c80f30acc909ecbf4d3d0f20b861c4d0dab64eea3260173e68ba10a49e1bea018bd5d');
SELECT pg_catalog.setval('public.checkpoint_ids', 1, true);
SELECT pg_catalog.setval('public.decision_ids', 5, true);
SELECT pg_catalog.setval('public.outcomes_id_seq', 1, true);
SELECT pg_catalog.setval('public.policy_changes_id_seq', 1, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, false);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (cluster, app, container);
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
ALTER TABLE ONLY public.preemption_hours
    ADD CONSTRAINT preemption_hours_pkey PRIMARY KEY (hour, cluster, queue, for_queue, correction);
ALTER TABLE ONLY public.preemptions
    ADD CONSTRAINT preemptions_pkey PRIMARY KEY (opened_decision, container);
ALTER TABLE ONLY public.queue_totals
    ADD CONSTRAINT queue_totals_pkey PRIMARY KEY (cluster, queue);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);
CREATE INDEX answers_by_age ON public.answers USING btree (changed, recorded_at);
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
CREATE INDEX inputs_by_memory ON public.inputs USING btree (memory_id);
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
CREATE TRIGGER sum_inserted AFTER INSERT ON public.claims REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('1');
CREATE TRIGGER sum_inserted AFTER INSERT ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('1');
CREATE TRIGGER sum_replaced AFTER UPDATE ON public.claims REFERENCING OLD TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('-1');
CREATE TRIGGER sum_replaced AFTER UPDATE ON public.preemptions REFERENCING OLD TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('-1');
CREATE TRIGGER sum_updated AFTER UPDATE ON public.claims REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('1');
CREATE TRIGGER sum_updated AFTER UPDATE ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('1');
