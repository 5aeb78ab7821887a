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
CREATE FUNCTION public.attach_outcome() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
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
CREATE FUNCTION public.find_early_outcome() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    SELECT outcome INTO NEW.outcome FROM outcomes
    WHERE (cluster, app, container) = (NEW.cluster, NEW.app, NEW.container)
      AND outcome = 'completed' AND recorded_at + interval '1 minute' > NEW.recorded_at
    LIMIT 1;
    RETURN NEW;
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
    from_outcome boolean := pg_trigger_depth() > 1;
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
INSERT INTO public.answers VALUES (1, 'c', '2026-12-25 14:47:38.549697+00', true, '0', '\x6e96614d5afa8e770eee643c72ce4aaf238694cea6aaaf8537b86ccd40a4cfcd', '\x28b52ffd64e6041d160002b38624306f9b000358714bab6d330e8b9652a42525463dd9dfe22a9fe308adab94af070585820111e350678c7bdc83a089041331d1b7759d7d8b5d834b9f11e350ef28437d9d4783706ce06a0f365bc9dbe6f86422457dc274df93f9c5f2e16a128e6e3d4d9df564a2e8cbbb3aec8d16fb9eaf607dcd54fdb9c660e1e6305df684bad0bea7a2de8cddda08d8ce797e20a01580b46f2330553c779160eb3a692330f5b67352ea16812961790415ac2f3dd7a48513bb54909aed7262aca920352e29cd342514a4a4a97129429084907a3ba6c882fab8fa42b47b1ff5ec5d2fbadef7fcc2575fe6380fed5ef4d521489fbf58befa5b6e0ad9ade7f9e9c5d5179a40c82bd927a3204416d44746af69e3e8b2f68c0a20dc182ff48c948ecfa8403d429067a8fcd5d935d8e053e8f9667af58d1b2d9ee150ef7d1ae927e350ef5d0d3a7e46db8e36ea13871b56f2b61f4de32a963e9e7f1a5787f469340a152bc27e9eed42d6a7117207760dc6b518fbfc04b6e7da83aefe96bd868d1b1ff4416ecfb7c21182dbf35c0614f595bced85780b5b9fe7a20ee1063dca9e8afa2ed6b78e83cf451db6a731308eee3d99470872873a5b7e2b7190e75bb9fa2ede06157afe51160c7d9e6f65e13158d8c5eae8e3f93658aebe4b1fe4c97c35d88d237c0e82dcf3b03577a8f77370adb3fd0cf5c96a8e831a4e833cc19aa392e7291445298a6a2c128b22b02802070da571f57d1a7c7e5dfd2dece8ace7a2ceda33023b002b641131263abf20a38a340823750c59648c4792c587a15b847121c8f16b18c53707ed4b40c3383cae0ca028c38131686c15382213405a067a5b0e570c885b1b34a530b61838b8c3e56c19d66b35b0b07df18f12910c8734a5141d1b806bbf7222e339292cdc8c5b9e4dcdb0b0083c02c9ddc08e0e188869c6a4e639378b47632892786e2e6c0154cbeddf8e4b8bcd9a355939ce242c55c6ac428dc099e3a88cfdf1d41e4750943d');
INSERT INTO public.answers VALUES (2, 'c', '2026-12-25 14:47:38.615775+00', false, '3', '\x8f7d52c900eb6766d7e1e4f7b149436a3376c89fdb1b343453c5f47b69584745', '\x28b52ffd64e5042d160062f3872420719b00f36194b20c5a69e9a2a514e94a5b1f2a061abdacd70d026ca2e6af050404080211f35067cc7b1e4390c6041331d1b7759de5e55e834b9f11f350ef68437d1d488bb8d8c0d51836db096fbbf86422455d83e9f29339c6bac3d5262ebef53475d69389a22f7c75d81b2f969fb770cacd549d5f73b0b8e6305df6dcc8501dea42cbcf02f566eead9580fd9ce70702ba00202daf04260b7e1809b6ae935602536f3f27a56e1298141626b070ca895f931697dc4b06a9d9ae4bcc693248cd4b4a334d0a0629696a5e8a502425a4de8e49b2a042aebe11edde473d7b17c7d7cbcf2feeeacb9ecb43bb187d7508d2e731d65d9dd73585eeade71d2bc6d517d280d0ed649f8c92205950211971d3c6d165ed1919445c636ea167a4747c4606ea118a7c43e5afee5e830db242cf37d3ab6fdc78f18d877a2faba49fcc43bd7735f8dc33da76b451d7709cc34e781bd234cf6229e4f9c77175481f47b360b122ece7d92e74ca1a237f70afc1b836639fd7808d5f63e8eabc8c1d366e845086ae3ddf8a8b11ae3dcf654051df096f6f042f6c7d9e8b7ac435e851f654d47739e5751e7c2eeab03dad81b9f8f8c93c42913fd4d93adec98b3cdfcad577b96d50a1e71f65c9d0e7f956189e03865d4e1d853cdf07cbd57729479ecc5783dd5c84fc20e83d0f5bf3877af3836b9ded6fa86bace63cc8e134e828587374f27c4581a2144539968945115814010487e2b8fa3e0d3ebfaece0b3b3aebe95067ed1b013a002a641131261abf20838a34082375fc58647c4792c587a15a84711fc8f16b18c53707ec4b40c33838ae0c9828c38131486c15302213305a06725b0e570c805b1b34a520b61828b8c3e16c19d56b35b030a92fff0c698a2e3a3600d77ee544c6735258b819b73c9b9a616111780492bb811d1d3010d38c49cd736e168fc65024f1dc5cd802a896dbbf1d97169b356bb2729c4958aa8c59851a8133c75119fbe3a93d931679b7');
INSERT INTO public.answers VALUES (3, 'c', '2026-12-25 14:47:38.638376+00', true, '15', '\x3a05acd9a3607a5f2dcc7a719d55cdd36e4f2271d0f391b29e10b7692b39817a', '\x28b52ffd6425047d140062708024208f9b00633e21b7d5b659960dd429d28d5a80fdc238219c51c118d54fc2f9aa0480644017c8439db16bd041ee459125826de56d737c422e8cba85e9be27e415cb87ab5538ba05357dd61372b9bc795787bd9162dff314d6d74cd59f73b83d4c973da16eb4efe968d49bb15b0b01db3dcf0f04b4a30148fb760213e5b98a045bf7493b81a9b7dd9352b7094c08cd23a0b0bef49c931a4eec522335dbe5c4585323392e31cd34213452d2e4b81423493a48bd1dd364418d5c7d25dabd907af6ae175def7bbee1ab2f739c8f762bfaea51a4cf572c5ffd2d3785ecd6f3cfd32857dfc802216f659f10e660b2a046f2f29a3a8f2e6bcf4b43c28df146cf0bd3f17969a8c748f20b95bf3abb061b7c1a3ddf4cafbe7123c52f1eeabd4f27fd843cd47b57838e9f97ed471d75cbc30c5b79db11c77194a591e721c6d52385184e026545d8cfb35dc8fa344adec0aec1b8d6629fb7c0f65c7bd1d5dfb2c7b071a3833ec8edf966383e70839ecd00a3be95b7bd0f6f612bf46cd425dc2248d99351dfc5faf671f0d9a8c306b505c6d1bd27e43192fca1ce96df569ce4f966aebe8bb7418d9e8798c642a1e79b51801c0abb581f8d3cdf8ee6eabbf4499e90af06bb7184cf45917b1e36e70ff57e0eae7db67fa16e59ed7111e3699025587bb4f2fc84a3510ca3184d44c308348c800183615c7da1069f5f577f0b3b3eeb59a0ceda2f0231006a450647e5835390a12c0a90940c912b032cca70600c2a5b0592c804989681e296c31503e6d6064d29942d0616ee703b5b06f6da347e110e1b11078734ba141d1b806bbf7222e339292cdc8c5b9e4dcdb0b0083c02c9ddc08e0e188869c6a4e639378b47632892786e2e6c0154cbeddf8e4b8bcd9a355939ce242c55c6ac428dc099e3a88cfdf1d41ed8feeedf');
INSERT INTO public.answers VALUES (4, 'c', '2026-12-25 14:47:38.672788+00', true, '18', '\xe5fcc97ad323c89d87eb3fc74d78f0d08d0edfb788f030028ecd478891dc3b99', '\x28b52ffd642803ed100092e96d23308daa004314b00b5d92f4988466e10603729d3a3ffc51d2d1665c87cbfd321818a8124f83a157cd183287b9d6260d6a236e5f4787d14acf0644dbd63d17fd53cdd232c0c7d6f3016fc1286ee103292d414e41204b94c7ca5a0ca12c042aec29a956edb6e2b669b614d6ca6345790c81d76f83de5b479f8fc0dbe4227beb9e67fafa55acf36d57f2ae6f0d3d2fd9bede6d3382cdd2f36b53a374fdb60984bd917d369e67b1584012448e7c1ca3c742abb86956bdedf92c2f3e1f017d6ccd27347f7d33860c1d6acf3f85aedfb831e2130cfd5b8720efd960e8df2686ac9fcfbe851efac96a848db87d8ec7834124e478de515cdf90a3781440a408dff36a17367228364f68c630a695d8e727901d63d7ae77ab1cc2c68d0ac8c1e6e7dfd271a1d97932018b7e236edf2eb8850f394f46df343707a9e7a2dfd4c8ed62f0c9e8213b7ca03a32f76c3cb6e60cbdda761b61cdf36fb97e532f43d49e7716460239cfbfc5c01930d8d46821c7f36f80b97e1372cdb3f1c4f07147e8586bec79c88f33f4cf319876edfb847e9278b1a6580cdb41f14291e71f168c2e8b2a9806660160160002c5a2b87e1d86cfa7ebddc217577a0ae8157f2223006d440647e5b34390b9240a9c900c129341063138c82c2d1072d6a1d47322b774525cb915f73e9b9a61611320029ebb811d1d3010d38c49cd43df3c1e8da148e2b9b9b005502db77f3b2e2d366bd664e53893b05419b30a3502678ea332f6c7537bfc6ddd2a');
INSERT INTO public.answers VALUES (5, 'c', '2026-12-25 14:47:38.712675+00', true, '21', '\x61ef71baf05804897482b50b4e4c2cc3a61e7db10276a9ece3319fac79629342', '\x28b52ffd64e80435160022738724208f9b00631c836cab6db32c1ba853a48b9d11bb0b0840385bc619d54fc2f9aa0480644053e3586fcd831e8ca28a443335d3b7759f858c9f8b4c9f53e358efe9627d9f8783b0e444e660ecb613b8cdd2b39996f54ad385cfe694e547e6262c3d06397dd8b399a633f0ebb157aa58f8bc841576d375f89c8302764fd36dcfa81b2d7c328cf56efcd846c47ecff30301cd3000d4c28d4425818fa262eb3e6a2351f5f67b946a17892a8181041256a8e07314c38a9f6aa86ebbac1aab6a28e7a9a59baa848652aa9ca7a408a210546f4b2ac2a23ebebe10ed5e683d7b19945e2f7c9ee1af6f7b9c8f7629fdf528d2e729cb5f87cb4e233ff63c43a57c7da34a8cbc937d360b4284457de4049d3a8f6e73cfa90161d778a3e7b4b4f49c1aeb5204f9c5ca7f9d9f8b2e428d9eefa65f5f69a58a5f38d67ba146fad938d67b998b8f9fd3f6a3ce7ae5e1869dc0ed87e33c09d3c7f310e3eb91420c4741c2a4d8cfb7ddc80a5582dc819f8b125b8b7dbe121d7c0e465f87db60c34a2b3d288cec9eef85250876d0931958d67702b717026e6c859ecc3a845d04697b2eebcb58e13e2f3e99f5e820c7d0587af0d95c8a2077acb765b8930779be97af2fe37551a3e7a185b150e8f95e1620838565ac8f3e9e6f03e6ebcb14429ecd998bed588af045d17b3e3ae78ef5862fb27db67fb15e61ee7911e37191279a7b74f23c05c358cbb2188c04b308308bc00163617c7d21179f675f871b5b7ad8d360bdb95f043b002d641131267abf20e38a340823752c5964ac4792c587a15d847125c8f16b18c53707ef4b40c33844ae0cb028c38131a86c15482213605a068a5b0e570c985b1b34a550b61858b8c3ed6c19d86b35b0307ef10f1b910c8734a5141d1b806bbf7222e339292cdc8c5b9e4dcdb0b0083c02c9ddc08e0e188869c6a4e639378b47632892786e2e6c0154cbeddf8e4b8bcd9a355939ce242c55c6ac428dc099e3a88cfdf1d41e38737bd8');
INSERT INTO public.checkpoint_totals VALUES ('c', 13, 1, 0, 0);
INSERT INTO public.checkpoints VALUES (1, '2026-12-25 14:47:38.483655+00', '2026-01-01 12:00:00+00', NULL, 0, 0, 'c', 'sweep', 't-new', 'step-7');
INSERT INTO public.claim_hours VALUES ('2026-12-25 14:00:00+00', 0, 2, 0, 1, 0, 'c', 'ads');
INSERT INTO public.claims VALUES (1, NULL, 4, '2026-01-01 12:00:00+00', NULL, '2026-01-01 12:00:18+00', '2026-12-25 14:47:38.549697+00', '2026-12-25 14:47:38.672788+00', 1, 'dropped', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}');
INSERT INTO public.claims VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', NULL, NULL, '2026-12-25 14:47:38.712675+00', NULL, 1, 'waiting', 'c', 'rank', 'r1', 'n1', 'ads', 'fit', '{new}');
INSERT INTO public.clusters VALUES ('c', 5, '2026-01-01 12:00:21+00', 0, 5, '2026-12-25 14:47:38.712675+00', '2026-12-25 14:49:38.712675+00', '2026-12-25 14:47:53.712675+00', false, 5, 1, 0, 1);
INSERT INTO public.decisions VALUES (1, 'c', '2026-01-01 12:00:00+00', '2026-12-25 14:47:38.549697+00', 0, '1', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (2, 'c', '2026-01-01 12:00:03+00', '2026-12-25 14:47:38.615775+00', 0, '1', false, false, 0, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (3, 'c', '2026-01-01 12:00:15+00', '2026-12-25 14:47:38.638376+00', 0, '1', true, false, 0, 1, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.decisions VALUES (4, 'c', '2026-01-01 12:00:18+00', '2026-12-25 14:47:38.672788+00', 0, '1', true, false, 0, 0, 1, 0, 1, 0, 0, 0, 1, 2);
INSERT INTO public.decisions VALUES (5, 'c', '2026-01-01 12:00:21+00', '2026-12-25 14:47:38.712675+00', 0, '1', true, false, 1, 0, 0, 0, 1, 0, 1, 0, 1, 2);
INSERT INTO public.event_totals VALUES ('c', 'kill', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'cancel', 'fit', 1, 0);
INSERT INTO public.event_totals VALUES ('c', 'warn', 'fit', 2, 0);
INSERT INTO public.inputs VALUES (1, '2026-12-25 14:47:38.549697+00', true, NULL, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd440094006d090012954539500b140050ffefaaaaaaaac4182b65d5343a01d24fca2d530fbcf7ec33b1a9130ba454a3a408bda2d19caa35f3f2faa4a6ffff939fbc4f9c07b6cd01c0060d10a80eef2824904dee286c97aa1d6cfa7fffb30edbee19046ac63259dcd4339865e2da2dda4bfc0dc33e6cd1dea37dc333e3a5578552f14b1956806dea53e1b3643046226eea5242daa51bb49f6a5992e96f1676800dda3bb49f6a59928667c64baf0a85f14b1736806d77bdc0b7a0d2a99ca7d10a32a0b8a557fa345242a083a7331e60dca33d96c11765e6a298c8c41dda63532d4bf270f7370adbc0b63be612a581e976d7eb4ddced5e0081f4f626611db62becb16c46a90a16f7843db6898fa33301c4a5fbb3cf1e680663a4829b38a9bf45d847060093d9a5c202b97e8310c53624241c644ba7f695f7d678', '\x28b52ffd440008014d0700528f2c1f6049db00a0862b7b71495aab414e526753d4881b4c8c11728febc1110481220f79c863ddd621961ddf922aac0c796f9607009ac5f7b4a8a29f579ab6d104699b69b7e333b445cca9b66c93e2e3d3a2d872a2cd0a1dbf2c89f27c2f669715b05abb4d5b4b8fc87b020b9d205d8a8e37f8f99424c5474401b526e07b86bc5b8727f269b75999bac3f12de9f3cb283f81906febd6218e3f3827cfc9c330304e619c22e038c7f3cb247d3c7a9e6d37b7a027021300610382dbe22fd848cca0154030c99058d3900a9bf0b1fdeb514e1e042184f1360ce818a29b9ac38a12b690c1a5d6eb52a1a24e1f7f53');
INSERT INTO public.inputs VALUES (2, '2026-12-25 14:47:38.615775+00', false, 1, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd44009000650900d2144538400d4400f7df3daaabaaaaca32692921144044ddd5a224d24b30a578e26ce41b71593c40497ac2a56f6bb6786cba344446d0f6f72925ce03f646e1822bba54dd58d1cf6e933030420406a9c4d9df5905b6dd2f07d40b25a2b8a55f2c4ac4b51bb417f03710dbb0417b87f60cce8c95561349819f855804b6a54f858f72c1f808704b97d2d1ce6ecf7e2a4541a2bf79d804b667efcf7e2a4541189c192bad2692c5cf3eec01dbee5a816fc2a453350fa313a440e0669ff461a474400b4f677cb0b8437beb822fca4b452d8f01f7676f4da528c8c4dddf386c05dbee964a940ea2db5dab1771b77b0308eced4dc332b0dd616f5d334a95a0b837ecad4c7c1a9d11009cdd9dfd75412f181f13ccc429fd2dc336020600e7b36185a570fd5e218a6d524838de964e410171d37ff9', '\x28b52ffd44000801650700a24f2d1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317caa1b86aacd323080245f1884774fd1826d83dffd4266bdd11cff022086038e395c28abe3e79dbcf1f0eea02c5edb6df331a1e2707d963c78aade795c21c2f647bb1f4bca220c9f5dd166667b05863665e6bfb3c621c5868246ddbf43c5ad72b44b1f53c14526f42c668d0c38678a357ccbdd62d443cffd45ecfcbae3708fac79061e2f903c0d173d44007e814e81402c631aee705e9e7d3f58efb4125bd091300610382dbe22fd848cca0154030c99058d310c3757d6cff7a949307410861bc0d033a86e8a6e6b0a2842d6470a9f5ba54a828907029c1');
INSERT INTO public.inputs VALUES (3, '2026-12-25 14:47:38.638376+00', true, 1, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd440090008d090072154738500b140060af6a01000000a22664248c924426fdae75c12d530fbcf7ec33b1a9130ba454a3a408bda2511b1380cdd70269d076b7e47de23cb63de280c4a8434d7ca39041365daa6eb0e997ee0c172631ea501377bf6717d876cf1c502f9488e2a67ec12811d7eed07ec0df426cc30eed2dda3338335e7a4d24067e49c426b04d7d2a7c940cc687809bba948e76e9feeca75a1664fadb8755607ff606eda75a1684c199f1d26b2259fc12884560db5d2bf051a874aae661b482150adcd22b7d18291df0c2d319212c6ed11ecbe08bf25251cb83c00dda63532d0b02e0ee6f1dd6826d774b25ca07d3edaed78bb8dbdd4104e9ed6dc336b0ed618f65334a9da0b839ecb14c7c1a9d12025cba3dfb0c8366303e2a988993fa9b866d0405005594c2657b8528b64921e1785b3a050530239890', '\x28b52ffd44000801750700f20f2e1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317ca06761f43d421080222f1884774fd1826d83dffd4266bdd11cff01230309cf14a61455f9fbcede70fe7e8398a7a4071bbedf78c85c7c941f6d8b162eb79a530c70bd95e2c3daf2848727db785d9112cd69899d7da3e8f1803121a49db363d8fd6f50a516c3d0f84d47b903116f4b021dee81573af750b11cf3fb5d7f3b2eb8d81fe31649878fe60407a8e1aa8009d029d02c038c6f5bc20fd7cbade713fa8a437011200610382dbe22fd848cca0154030c990d8a611e3c7f6af473979108410c6db30a063886e6a0e2b4ad84206975aaf4b858a02f0387f8b');
INSERT INTO public.inputs VALUES (4, '2026-12-25 14:47:38.672788+00', true, 3, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd44009000a5090072d5473a400d1400e7faffc3fccccc8cb2e8efc783100a20929ca64ab965ea83f79e8d2631757222294843e08c5bdb846cf1d87469880284df24799f380fb64da280080b1075718f4205d974a9eac1a65fba2f842831c202445d9cf18736816df72c025573a1346eea1aec4271eda6d807f8db8785d8147b57ec1f9f192fbd2c1502bf04620fd8a63e15be4b06a304c04d5dca48bb748bf6532d6b32fdadc322b0457b8ff6532d6bf2f8cc78e965a9387ec9c31ab0edae18f824543ab5f3365ac109036ee995be8d941158e1e98c0e1c77c51ecbe08b5283d18c44c03dda63532d6bc2b8fbdb86a560db3d8389b2c174bbebf528ee7667f0407a7bcbb00b6c73d863d98c5223346e0d7b8c135f472784894b77689f59d00c4649053971527fc3b09005005594c2657b8528b64921e1785b3a050584f7b8ed', '\x28b52ffd4400d900050700320f2c1f6049ab00a58619d951c4982cc4eceec63708f5c14bc034761f43d421080222f1887f6a93b5ee886778051818ce78a5b0a2af4fdef6f38873f41c452da0b8ddf67bc6c2e3e4207bec58b1f5bc5298e3856c2f969e571424b9bedbc2ec06166bcccc6b6d9f478c878446d2b64dcfa375bd42145bcfe320f51a648c053d6c89377ac5dc6bddc2c4f34fedf5bcec7a53a07f0c19223c8f38203d470d44804e814e01601ce37a5e907e3e5defb81f54d29b1000056b88198a0208261912db3462fcd8fef528270f8210c2781b06740cd14dcd6145095bc8e052eb75a95051d9ef912f');
INSERT INTO public.inputs VALUES (5, '2026-12-25 14:47:38.712675+00', true, 4, '{"grace": "15s", "maxGap": "2m", "backoff": "5m", "damping": 1, "governed": null, "maxGrace": "10m", "patience": "0s", "selectors": ["fit", "opportunistic"], "tolerance": 0, "minRuntime": "0s", "roundLimit": 1, "stuckAfter": "2m", "observeOnly": false, "balanceGrace": "5m", "masterReserve": 0.1, "executionPolicy": "guaranteed", "intraQueueOrder": "priority", "opportunisticGrace": "0s"}', '\x28b52ffd440090009d090072954739400d1400e7faff757f77775798fe7d090110023076578b92c8d407ef3d1b4d62eae444529086c01937d684c2691add3f1b690a6cc7e47de23cb65dc2c0088a0f55f18ec205d974a9dac1a65fbaddc001098a0f5571c60f5a05b6dd3308d48c65b2b8a96730cbc4b57bb417f0b710fbb0477b4fec1d9e192fbd2a9402bf246211d8a63e153e4b066324c04d5d4a48bb7487f6532d4b32fdedc326b0437b8bf6532d4be2f0cc78e955a1347e09c41eb0edae17f82a543a95f3345a410b046ee9953e8d941088e1e98c111af7c41ecbe08b3273514c64c02dda63532d4b02e0ee6f1df6826d77cc254a08d3edaed79bb8dbfd8104e9ed6dc332b0ed618f65334aa5b0b839ecb14d7c1c9d1318976ed03ecba0198c910a6ee2a4fea6611f0105005594c2657b8528b64921e1785b3a0505d9e4299d', '\x28b52ffd440008016d0700f2cf2d1f6049ab00a58619b9e08a315988d9dd8d6f10ea8317ca06761f43d421080222f1884774fd1826d83dffd4266bdd11cff01230309cf14a61455f9fbcede70fe7e8398a7a4071bbedf78c85c7c941f6d8b162eb79a530c70bd95e2c3daf2848727db785d9112cd69899d7da3e8f1803121a49db363d8fd6f50a516c3d0f84d47b903116f4b021dee81573af750b11cf3fb5d7f3b2eb8d81fe31649878fe800c3d470d54804e814e01601ce37a5e907e3e5defb81f54d29b1200610382dbe22fd848cca0154030c990d8a611e3c7f6af473979108410c6db30a063886e6a0e2b4ad84206975aaf4b858a02735669f9');
INSERT INTO public.latest_checkpoints VALUES (1, '2026-01-01 12:00:00+00', 'c', 'sweep', 't-new');
INSERT INTO public.memories VALUES (1, '\x28b52ffd44006702dd100002a7763e308d03008b6ee459f5f89ee7795ef5348fad96469e03bc5ef0f8fa26f97224bf4bc949765f863142d222f64447be6adfbabd7290e51a7fa425c9efbfe73c9edc32da9e89ed1f7dd1fdcded3ea162044aa94ab9472a828c6abbe220245298402955296f6fcf20c7741bc5801228a52ae5196df7489d1ecaf41051ff0fb223d616d9fb64af234ef5b7104b60ba4d3e79d88c6db201fef6610dd876ef50a83ae2586ef7f428ec7c582f3998bbdd824fc3b9673ac23654f5b4300c7757cf4439a2901c8bc55d42fd138725d9257b97f620f8ae0d80bf75d802b6dd2f98e906d56e924f19f6804db21af6c2b67b7a1476a8bb7a5a1886bbabc754f832c5361677f5504833dddd227b1d71a67fbab00a6cbb83e0bb36d4ed6e25e975a8dbddca2cbeac63b9ab7f44ef81bbdbadf8920175bb671a2baf0b36b8dceea9f0b25e2eb8dcee99c64a8d0fc2e576b7d2a3234c556371bb5ba919caa8dcd5239679f2cacee516d9eb8833bdba43f68ac12c04ca8c1a987fb2b022d60ed97b64af18cc42a0cca891e02362a004498820e06f18f6c2f6c9de4a524c5146ddc0dc277b2b6372706458ee937d8742d2eb546e107b517e60cc3a96bbb41781e0bb36957bc33eaf09efbae0473730f7c85e3394e16eb941f61f1103a583ca3f55c0021600051330a966ab50ac9e1be032359b654359b599d063038e29a48830ce8570408c15c56c8f986bbb6d9992e36446c21266dc3220c967461d404770d029a187f0a1');
INSERT INTO public.memories VALUES (3, '\x28b52ffd44006602dd100002a7763e308d03008b6ee459f5f89ee7795ef5348fad96469e03bc5ef0f8fa26f97224bf4bc949765f863142d222f64447be6adfbabd7290e51a7fa425c9efbfe73c9edc32da9e89ed1f7dd1fdcdedbbe23ea162044aa94ab9472a828c6a20245298402955296f6fcf20c7741bc5801228a52ae5196df7489d1ecaf41051ff0fb222d616d9fb64af234ef5b7104b60ba4d3e79d88c6db201fef6610dd876ef50a83ae2586ef7f428ec7c582f3998bbdd824fc3b9673ac23654f5b4300c7757cf4439a2901c8bc55d42fd138725d9257b97f620f8ae0d80bf75d802b6dd2f98e906d56e924f19f6804db21af6c2b67b7a1476a8bb7a5a1886bbabc754f832c5361677f5504833dddd227b1d71a67fbab00a6cbb83e0bb36d4ed6e25e975a8dbddca2cbeac63b9ab7f44ef81bbdbadf8920175bb671a2baf0b36b8dceea9f0b25e2eb8dcee99c64a8d0fc2e576b7d2a3234c556371bb5ba919caa8dcd5239679f2cacee516d9eb8833bdba43f68ac12c04ca8c1a987fb2b022d60ed97b64af18cc42a0cca891e02362a004498820e06f18f6c2f6c9de4a524c5146ddc0dc277b2b6372706458ee937d8742d2eb546e107b517e60cc3a96bbb41781e0bb36957bc33eaf09efbae0473730f7c85e3394e16eb941f61f1103a583ca3f55c0021600041330a966a9506c5cb62c459acdb2a1acda4ce8b101c714524418e7423820c68a62b647ccb5ddb64cc97132236109336e1990e433a30ea02338e81481611bcf');
INSERT INTO public.memories VALUES (4, '\x28b52ffd4400e301f50e0032236b3d408d1200d84a7c5ec416b145d900697d1b783df435d14b4bb74c491fa5e4737f11e22f3f88384125ecd139194ce1b91c859c3f1812649352a69f52ef01b6490c1821c2442a710b7dee910afdcaf4e0443f0564296c91bd4ff69a69a4ff01b104a0bbc3210e6b6177d800ffe361296cb7732854cd3495bb3d370aa78fe75273b99f3fe8325a3ba6999589a4e7b32eda2d1de3642621359589bb24fa210ddbb14bf636d957d0511900ffb3610bd86ea720a61ad173931cbab0066c92c5b015b6db73a3708a6ee9f9ac8b764b8fa9d0616a65266ee9d78581de6e91bd661ae8872a2c02dbed15745426badb5f76dc14dded2fb1e8b0a9724befe0b806ed7efea24b05d1dd8e615e52145c60b9db5321f55c26b0dced18e6a546e7c072b7bfdc6866a96226eef6979a1706e5961e2d6c93544e965b64af9906ba7487ecd582d85565c68ccb0f51d8106b87ec3db2570b62579519330e7c44abca0ac20301ff63612b6c9fec5f76627232aac6e53ed9bf8cb9b18151b94ff61c0a3b6ea2dc1ff69cec80119b2ab7c99e534147652877867d52111c45c10ed5b8dc237bcd0ba3bd7283ec3fa2552503ca0f4db0021000504c6d06f4d880630a29228c73211c10634531db23e6da6e5ba6e4389991b08419b70c48f2995107d0111c740ac510fc07');
INSERT INTO public.memories VALUES (5, '\x28b52ffd440067021511007267783f308d1300efd4814583d9abd0a1c7af0a640e0b616f80ce14369344e82d69c964f2597e12e2d96e20caa60c2952b8eafdf379ea77a07530e4a557eef4d3ef3db6530c2031d961ee32ea9ed1dc3f0ab5f73bbba35031028554a5fc2315c146b95d718b709840215529c71cf32d764c77c8891025504855ca33eafe913a1d94f911a2fe3f6447ac3db27769af224ef53b104b60ba4f3e75d88c7db2017ee7610dd87ef7d0a82ae258eef7f468ec8058303998dbdd8a50e3bd6f2aca3654f5b4328c7757df42299a901c8bc56d42fdd3861dd9267b93f65884d706c0ef386c01dbef57dc74837277c9270c7bc02ed90c7b61fb3d3d1a3bd45d3dad0ce3ddd5b5d40837cd36167775104833fddd237b1571a67fb2b00a6cbf63115e1bea7eb772043bd4fd6ee5a6c1ad63b9ab7f42f0c1bbdd2d0d2603ea7edf34565e576c70b9df53e365c15c70b9df378d95aa410897fbdd4a8f8a32558dc5fd6ea52628a37257d7b2cd9357762ef7c85e459ce9d52db2d72c6e202c53d3c0fc538515b1b6c8de247bcde206c232358d04205a862526218280df5dd80bdba5bd95232d43a9e906e62eedadd4b2a323c37297f61e1a47b053b93fec43f989dad6b1dca47d088bf0da546e0dfbbc38e075c58f6e606e92bd2628e3dd7287ec41b40c4b07957fa29005160005537888425661843d4dc5656a36cb86b26a33a1c7061c534811619c0be180182b8ad91e31d776db3225c7c98c8425ccb8654092cf8c3a808ee0a0532aed57e2');
INSERT INTO public.messages VALUES ('c', 'sweep', '\x7c035a0e2daa64c3ff8ccb21260f2568db69d6d26ed3a8dc7d0d3710a1485705', '\x7b22617070223a227377656570222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a222c22737472696374223a5b226e6577225d2c2266756e6769626c65223a7b227265736f7572636573223a7b7d2c22636f6e7461696e657273223a5b5d7d2c22616374696f6e73223a5b7b22636f6e7461696e6572223a226e6577222c22616374696f6e223a2272656c65617365222c22646561646c696e65223a22323032362d30312d30315431323a30303a33365a227d5d7d');
INSERT INTO public.outcomes OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 14:47:38.732081+00', 'c', 'sweep', 'gone', '', 'failed');
INSERT INTO public.policy_changes OVERRIDING SYSTEM VALUE VALUES (1, 'c', '{}', '{"backoff": "5m"}', '2026-12-25 14:47:38.453585+00', 'anonymous', '');
INSERT INTO public.policy_overrides VALUES ('c', '{"backoff": "5m"}', '2026-12-25 14:47:38.453585+00', 'anonymous');
INSERT INTO public.preemption_hours VALUES ('2026-12-25 14:00:00+00', 0, 0, 0, 0, 1, 0, 0, 1, false, 'c', 'batch', 'ads');
INSERT INTO public.preemptions VALUES (1, 3, 4, '2026-01-01 12:00:00+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:15+00', '2026-01-01 12:00:18+00', '2026-12-25 14:47:38.549697+00', '2026-12-25 14:47:38.672788+00', 78, 0, 0.5, 'cancelled', false, 'cancel', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'batch uses 8 gpu of a guaranteed 4; ads uses 0 of 4 and needs 4 on n1 for rank/r1; this container loses the least work there (15s).', 'this container is no longer needed, so the kill is withdrawn after 18s.', 'ads', 'rank', 'r1', NULL);
INSERT INTO public.preemptions VALUES (5, NULL, NULL, '2026-01-01 12:00:21+00', '2026-01-01 12:00:36+00', NULL, NULL, '2026-12-25 14:47:38.712675+00', NULL, 81, 21, 0.5, 'warned', false, 'warn', 'c', 'new', 'sweep', 'batch', 'n1', '', '{"gpu": 4}', 'fit', 'batch uses 8 gpu of a guaranteed 4; ads uses 0 of 4 and needs 4 on n1 for rank/r1; this container loses the least work there (21s).', NULL, 'ads', 'rank', 'r1', NULL);
INSERT INTO public.queue_totals VALUES ('c', 'batch', 0, 0, 1, 0, 0, 0, 0);
INSERT INTO public.queue_totals VALUES ('c', 'ads', 0, 0, 0, 0, 0, 0, 1);
INSERT INTO public.schema_migrations VALUES (3, false);
INSERT INTO public.standings VALUES ('c', '\x652338a5c9d63fc88d92d63bf2b188faaf7c3686f70b5a19847505a9e81a46e7', '\x28b52ffd4400ec0055070092d0302230a9b601451424429826825c4f888b525b08a3118e1c8706422ba2ede0ae86828255d3a300288f8653064ecff44c4c9eb10a1c99fcd2550347260f35abdea6211c99bcda75ad4c9fe1f817819edf067b515b87e923715cf21db1530953979016f9d6113b764c9be33ee6f20edd82e39f77bd4c9be39bd2e717a2874b8b7cdbb7efe03849f9b60d76d1e1a8e4274ad759f250b363553408eb0a588b098e4b5e6d33551c95bc2ae4a1e6eee71cb72d75e427ab112b61db1888a35258f2113524a8c1a50d000008880f703281197a7399261a5a26c190ada9b12a993baa49d69c9961a8f250b82ffc551b28');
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
CREATE INDEX claims_by_app ON public.claims USING btree (cluster, app, state, recorded_at);
CREATE INDEX claims_by_closing ON public.claims USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX claims_by_queue ON public.claims USING btree (cluster, queue, state, recorded_at);
CREATE INDEX claims_listed ON public.claims USING btree (cluster, state, recorded_at);
CREATE INDEX decisions_by_age ON public.decisions USING btree (recorded_at);
CREATE INDEX decisions_by_cluster ON public.decisions USING btree (cluster, id);
CREATE INDEX decisions_listed ON public.decisions USING btree (cluster, changed, recorded_at);
CREATE INDEX inputs_by_age ON public.inputs USING btree (changed, recorded_at);
CREATE INDEX inputs_by_memory ON public.inputs USING btree (memory_id);
CREATE INDEX outcomes_by_age ON public.outcomes USING btree (recorded_at);
CREATE INDEX outcomes_by_container ON public.outcomes USING btree (cluster, app, container, id);
CREATE INDEX policy_changes_by_cluster ON public.policy_changes USING btree (cluster, id);
CREATE INDEX preemptions_by_app ON public.preemptions USING btree (cluster, app, state, recorded_at);
CREATE INDEX preemptions_by_claimant ON public.preemptions USING btree (cluster, for_app, state, recorded_at) WHERE (for_app IS NOT NULL);
CREATE INDEX preemptions_by_closing ON public.preemptions USING btree (closed_recorded_at) WHERE (closed_recorded_at IS NOT NULL);
CREATE INDEX preemptions_by_container ON public.preemptions USING btree (container);
CREATE INDEX preemptions_by_queue ON public.preemptions USING btree (cluster, queue, state, recorded_at);
CREATE INDEX preemptions_listed ON public.preemptions USING btree (cluster, state, recorded_at);
CREATE INDEX tokens_issued ON public.tokens USING btree (expires_at) WHERE (issued_by IS NOT NULL);
CREATE INDEX tokens_made ON public.tokens USING btree (id) WHERE (issued_by IS NULL);
CREATE TRIGGER attach_outcome AFTER INSERT ON public.outcomes FOR EACH ROW EXECUTE FUNCTION public.attach_outcome();
CREATE TRIGGER find_early_outcome BEFORE UPDATE ON public.preemptions FOR EACH ROW WHEN (((old.state = 'warned'::public.preemption_state) AND (new.state = 'released'::public.preemption_state) AND (new.outcome IS NULL))) EXECUTE FUNCTION public.find_early_outcome();
CREATE TRIGGER sum_inserted AFTER INSERT ON public.claims REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('1');
CREATE TRIGGER sum_inserted AFTER INSERT ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('1');
CREATE TRIGGER sum_replaced AFTER UPDATE ON public.claims REFERENCING OLD TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('-1');
CREATE TRIGGER sum_replaced AFTER UPDATE ON public.preemptions REFERENCING OLD TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('-1');
CREATE TRIGGER sum_updated AFTER UPDATE ON public.claims REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_claims('1');
CREATE TRIGGER sum_updated AFTER UPDATE ON public.preemptions REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION public.sum_preemptions('1');
