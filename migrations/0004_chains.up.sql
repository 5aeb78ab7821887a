-- A cluster's documents differ little from round to round, so they are stored in
-- chains. The first row of a chain is whole, and each later one is its difference
-- from the row before it. All are in zstd.
CREATE TABLE input_chains (
    chain       bigint NOT NULL,
    decision_id bigint NOT NULL,
    snapshot    bytea NOT NULL,
    -- The memory that the round began with.
    memory      bytea NOT NULL,
    PRIMARY KEY (chain, decision_id)
);

CREATE TABLE answer_chains (
    chain       bigint NOT NULL,
    decision_id bigint NOT NULL,
    body        bytea NOT NULL,
    PRIMARY KEY (chain, decision_id)
);

ALTER TABLE input_chains ALTER snapshot SET STORAGE EXTERNAL, ALTER memory SET STORAGE EXTERNAL;
ALTER TABLE answer_chains ALTER body SET STORAGE EXTERNAL;

-- A row names a chain, or else holds its document whole, as the first release reads it.
-- That release does not know first_release, so the default shows when it is still at work.
ALTER TABLE inputs ADD chain bigint, ALTER snapshot DROP NOT NULL, ADD first_release boolean NOT NULL DEFAULT true;
ALTER TABLE answers ADD chain bigint, ALTER body DROP NOT NULL;
CREATE INDEX inputs_by_chain ON inputs (chain) WHERE chain IS NOT NULL;
CREATE INDEX answers_by_chain ON answers (chain) WHERE chain IS NOT NULL;
CREATE INDEX inputs_of_first_release ON inputs (recorded_at) WHERE first_release;

-- A chain goes as a whole, with the last row that names it. So whichever release
-- prunes, no difference is left without the rows before it.
CREATE FUNCTION drop_unused_chains() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DELETE FROM %I WHERE chain = ANY(ARRAY(
        SELECT DISTINCT chain FROM gone WHERE chain IS NOT NULL AND NOT EXISTS (SELECT FROM %I kept WHERE kept.chain = gone.chain)))',
        TG_ARGV[0], TG_TABLE_NAME);
    RETURN NULL;
END $$;
CREATE TRIGGER drop_unused_chains AFTER DELETE ON inputs REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION drop_unused_chains('input_chains');
CREATE TRIGGER drop_unused_chains AFTER DELETE ON answers REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION drop_unused_chains('answer_chains');

-- What the database's clock would read at the zero of the steady clock of the machine
-- that made the last decision. It moves only when the database's clock is set.
ALTER TABLE clusters ADD clock_origin timestamptz;
