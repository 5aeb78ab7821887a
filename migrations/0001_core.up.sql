-- There are two clocks. recorded_at, and every column of the tables that apps and
-- operators write, is the database's. The other times of decisions, preemptions
-- and claims are the snapshots'.
--
-- Clusters are named by text with no foreign key, because apps may report on a
-- cluster that no snapshot has named, and must never wait for its row lock.

-- Transactions commit out of the order of their ids, so a reader that pages by id
-- could pass one that is still to appear. next_id therefore holds an advisory
-- lock whose key is a lower bound of the id, and settled_id reads those locks.
CREATE FUNCTION id_lock_base(ids regclass) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
    SELECT (16384 + ids::oid::bigint % 16384) << 48
$$;

CREATE FUNCTION next_id(ids regclass) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(id_lock_base(ids) + coalesce(pg_sequence_last_value(ids), 0));
    RETURN nextval(ids);
END $$;

-- settled_id returns an id at or below which no row will appear later. It waits
-- up to a second for writers, so that it usually covers all that has committed.
-- Call it in a statement of its own, before the one that reads the rows.
CREATE FUNCTION settled_id(ids regclass) RETURNS bigint LANGUAGE plpgsql AS $$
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

-- A round holds its cluster's row lock. Every committed row has a decision.
CREATE TABLE clusters (
    name          text COLLATE "C" PRIMARY KEY,
    last_decision bigint NOT NULL DEFAULT 0,
    time          timestamptz,
    epoch         bigint NOT NULL DEFAULT 0,
    memory_id     bigint,
    recorded_at   timestamptz,
    -- recorded_at plus maxGap. After it, apps are told nothing.
    expires_at    timestamptz,
    -- A reply after this comes too late for one of the last decision's new warnings.
    deliver_by    timestamptz,
    -- Set when that reply came too late or had nobody to go to.
    undelivered   boolean NOT NULL DEFAULT false,
    -- The first decision after the last one before it that was delivered.
    unheard_since bigint NOT NULL DEFAULT 0,
    open_warnings integer NOT NULL DEFAULT 0,
    open_kills    integer NOT NULL DEFAULT 0,
    open_claims   integer NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE SEQUENCE decision_ids;

CREATE TABLE decisions (
    id             bigint PRIMARY KEY,
    cluster        text COLLATE "C" NOT NULL,
    time           timestamptz NOT NULL,
    recorded_at    timestamptz NOT NULL,
    epoch          bigint NOT NULL,
    engine_version text NOT NULL,
    -- It has an event, ordered or observed, that is no repeat.
    changed        boolean NOT NULL,
    observe_only   boolean NOT NULL,
    -- These four count the events that are no repeats.
    warns          integer NOT NULL,
    kills          integer NOT NULL,
    cancels        integer NOT NULL,
    unreserves     integer NOT NULL,
    -- These are the lengths of the answer's and the snapshot's lists.
    events         integer NOT NULL,
    observed       integer NOT NULL,
    claims         integer NOT NULL,
    unserved       integer NOT NULL,
    nodes          integer NOT NULL,
    containers     integer NOT NULL
);
CREATE INDEX decisions_by_cluster ON decisions (cluster, id);
CREATE INDEX decisions_by_age ON decisions (recorded_at);

-- The reply as it was sent, in zstd. An idempotency key lasts as long as its reply.
CREATE TABLE answers (
    decision_id     bigint PRIMARY KEY,
    cluster         text COLLATE "C" NOT NULL,
    recorded_at     timestamptz NOT NULL,
    changed         boolean NOT NULL,
    idempotency_key text COLLATE "C",
    snapshot_sha256 bytea,
    body            bytea NOT NULL
);
CREATE UNIQUE INDEX answers_by_key ON answers (cluster, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX answers_by_age ON answers (changed, recorded_at);

-- The engine's memory, as gob in zstd. Its id is the decision that left it so.
CREATE TABLE memories (
    id   bigint PRIMARY KEY,
    body bytea NOT NULL
);

-- All that a replay needs.
CREATE TABLE inputs (
    decision_id bigint PRIMARY KEY,
    recorded_at timestamptz NOT NULL,
    changed     boolean NOT NULL,
    -- The memory that the round began with; null for a cluster's first.
    memory_id   bigint,
    policy      jsonb NOT NULL,
    -- The previous decision and the apps' reports, as gob in zstd.
    context     bytea NOT NULL,
    -- The request's body, in zstd.
    snapshot    bytea NOT NULL
);
CREATE INDEX inputs_by_age ON inputs (changed, recorded_at);
CREATE INDEX inputs_by_memory ON inputs (memory_id);

-- These are compressed already.
ALTER TABLE answers ALTER body SET STORAGE EXTERNAL;
ALTER TABLE memories ALTER body SET STORAGE EXTERNAL;
ALTER TABLE inputs ALTER context SET STORAGE EXTERNAL, ALTER snapshot SET STORAGE EXTERNAL;

CREATE TYPE preemption_state AS ENUM ('warned', 'killed', 'cancelled', 'released');

-- The event's fields are those of the latest warning or kill.
CREATE TABLE preemptions (
    opened_decision    bigint NOT NULL,
    killed_decision    bigint,
    -- Null while a later round may still change the row.
    closed_decision    bigint,
    opened_at          timestamptz NOT NULL,
    deadline           timestamptz,
    killed_at          timestamptz,
    closed_at          timestamptz,
    recorded_at        timestamptz NOT NULL,
    closed_recorded_at timestamptz,
    -- Real, not expected, and final once closed.
    age_seconds        bigint NOT NULL,
    lost_seconds       bigint NOT NULL,
    -- The container's largest fraction of any resource of its partition.
    size               double precision NOT NULL,
    state              preemption_state NOT NULL,
    stuck              boolean NOT NULL DEFAULT false,
    -- The type of its latest event: warn, kill, cancel or unreserve.
    event              text NOT NULL,
    cluster            text COLLATE "C" NOT NULL,
    container          text COLLATE "C" NOT NULL,
    app                text COLLATE "C" NOT NULL,
    queue              text COLLATE "C" NOT NULL,
    node               text COLLATE "C" NOT NULL,
    partition          text COLLATE "C" NOT NULL,
    resources          jsonb NOT NULL,
    selector           text NOT NULL,
    message            text NOT NULL,
    cancel_message     text,
    for_queue          text COLLATE "C",
    for_app            text COLLATE "C",
    for_request        text COLLATE "C",
    PRIMARY KEY (opened_decision, container)
);
CREATE INDEX preemptions_by_closing ON preemptions (closed_recorded_at) WHERE closed_recorded_at IS NOT NULL;

CREATE TYPE claim_state AS ENUM ('waiting', 'ready', 'met', 'dropped');

-- Claims that have had victims.
CREATE TABLE claims (
    opened_decision    bigint NOT NULL,
    ready_decision     bigint,
    closed_decision    bigint,
    opened_at          timestamptz NOT NULL,
    ready_at           timestamptz,
    closed_at          timestamptz,
    recorded_at        timestamptz NOT NULL,
    closed_recorded_at timestamptz,
    count              bigint NOT NULL,
    state              claim_state NOT NULL,
    cluster            text COLLATE "C" NOT NULL,
    app                text COLLATE "C" NOT NULL,
    request            text COLLATE "C" NOT NULL,
    node               text COLLATE "C" NOT NULL,
    queue              text COLLATE "C" NOT NULL,
    selector           text NOT NULL,
    -- Every victim that it has had.
    victims            text[] NOT NULL,
    PRIMARY KEY (opened_decision, app, request, node)
);
CREATE INDEX claims_by_closing ON claims (closed_recorded_at) WHERE closed_recorded_at IS NOT NULL;

-- The latest decision's messages, as JSON. The digest tells a round which ones changed.
CREATE TABLE messages (
    cluster text COLLATE "C" NOT NULL,
    app     text COLLATE "C" NOT NULL,
    digest  bytea NOT NULL,
    body    bytea NOT NULL,
    PRIMARY KEY (cluster, app)
);

-- The actions of those messages, which the heartbeat question reads.
CREATE TABLE actions (
    cluster   text COLLATE "C" NOT NULL,
    app       text COLLATE "C" NOT NULL,
    container text COLLATE "C" NOT NULL,
    action    text NOT NULL,
    deadline  timestamptz NOT NULL,
    PRIMARY KEY (cluster, app, container)
);

-- An inbox: a round deletes the offers that it takes into its memory.
CREATE TABLE offers (
    cluster     text COLLATE "C" NOT NULL,
    app         text COLLATE "C" NOT NULL,
    container   text COLLATE "C" NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (cluster, app, container)
);

CREATE TABLE outcomes (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    recorded_at timestamptz NOT NULL DEFAULT now(),
    cluster     text COLLATE "C" NOT NULL,
    app         text COLLATE "C" NOT NULL,
    container   text COLLATE "C" NOT NULL,
    task        text COLLATE "C" NOT NULL,
    outcome     text NOT NULL CHECK (outcome IN ('preempted', 'completed', 'failed'))
);
CREATE INDEX outcomes_by_container ON outcomes (cluster, app, container, id);
CREATE INDEX outcomes_by_age ON outcomes (recorded_at);

CREATE SEQUENCE checkpoint_ids;

-- Every checkpoint that was reported.
CREATE TABLE checkpoints (
    id            bigint PRIMARY KEY DEFAULT next_id('checkpoint_ids'),
    recorded_at   timestamptz NOT NULL DEFAULT now(),
    taken_at      timestamptz NOT NULL,
    forgotten_at  timestamptz,
    bytes         bigint NOT NULL,
    duration_ms   bigint NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    app           text COLLATE "C" NOT NULL,
    task          text COLLATE "C" NOT NULL,
    checkpoint_id text NOT NULL
);
CREATE INDEX checkpoints_by_task ON checkpoints (cluster, app, task, taken_at);
CREATE INDEX checkpoints_by_age ON checkpoints (recorded_at);

-- The one that each task would resume from, so that a round reads one row a task.
CREATE TABLE latest_checkpoints (
    record_id bigint NOT NULL,
    taken_at  timestamptz NOT NULL,
    cluster   text COLLATE "C" NOT NULL,
    app       text COLLATE "C" NOT NULL,
    task      text COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, app, task)
) WITH (fillfactor = 80);

-- The policy is a PolicyPatch, as in the API.
CREATE TABLE policy_overrides (
    cluster    text COLLATE "C" PRIMARY KEY,
    policy     jsonb NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    changed_by text NOT NULL
);

CREATE TABLE policy_changes (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster    text COLLATE "C" NOT NULL,
    previous   jsonb NOT NULL,
    policy     jsonb NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    changed_by text NOT NULL
);
CREATE INDEX policy_changes_by_cluster ON policy_changes (cluster, id);

-- The service is open until a row has no issued_by. Those rows are never
-- deleted, so revoking the last token does not open it again.
CREATE TABLE tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sha256     bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    role       text NOT NULL CHECK (role IN ('admin', 'viewer', 'scheduler', 'app')),
    -- Null is every cluster.
    clusters   text[],
    app        text NOT NULL,
    -- Null for one from the command line, and 0 for one that the open service issued.
    issued_by  bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz
);
CREATE INDEX tokens_made ON tokens (id) WHERE issued_by IS NULL;
CREATE INDEX tokens_issued ON tokens (expires_at) WHERE issued_by IS NOT NULL;
