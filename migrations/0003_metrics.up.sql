-- What /metrics says about clusters, kept here so that every replica says the
-- same and a restart loses nothing. Retention leaves these tables alone: a
-- counter must not fall. Sums of callers' numbers are floats, which cannot overflow.

-- The gauges of each cluster's latest decision, as JSON in zstd.
CREATE TABLE standings (
    cluster text COLLATE "C" PRIMARY KEY,
    digest  bytea NOT NULL,
    body    bytea NOT NULL
) WITH (fillfactor = 50);
ALTER TABLE standings ALTER body SET STORAGE EXTERNAL;

-- Events that were no repeats. Stuck counts the cancels of kills never carried out.
CREATE TABLE event_totals (
    cluster  text COLLATE "C" NOT NULL,
    type     text NOT NULL,
    selector text NOT NULL,
    events   bigint NOT NULL,
    stuck    bigint NOT NULL,
    PRIMARY KEY (cluster, type, selector)
) WITH (fillfactor = 50);

-- Preemptions and claims that have ended.
CREATE TABLE queue_totals (
    cluster        text COLLATE "C" NOT NULL,
    queue          text COLLATE "C" NOT NULL,
    killed         bigint NOT NULL DEFAULT 0,
    released       bigint NOT NULL DEFAULT 0,
    cancelled      bigint NOT NULL DEFAULT 0,
    lost_seconds   double precision NOT NULL DEFAULT 0,
    saved_seconds  double precision NOT NULL DEFAULT 0,
    claims_met     bigint NOT NULL DEFAULT 0,
    claims_dropped bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (cluster, queue)
) WITH (fillfactor = 50);

-- A cluster has several rows, to be added up, so that tasks that checkpoint
-- together do not wait for each other's commits.
CREATE TABLE checkpoint_totals (
    cluster     text COLLATE "C" NOT NULL,
    shard       integer NOT NULL,
    checkpoints bigint NOT NULL,
    bytes       double precision NOT NULL,
    seconds     double precision NOT NULL,
    PRIMARY KEY (cluster, shard)
) WITH (fillfactor = 50);
