-- Records each queue that is new, or has another parent. A new one has been where it is for all time.
WITH placed AS (
    SELECT * FROM unnest(@name::text[], @parent::text[]) AS stated (name, parent)
    EXCEPT SELECT name, parent FROM queue_parents WHERE cluster = @cluster AND until = 'infinity'
), moved AS (
    UPDATE queue_parents SET until = greatest(@time, since + interval '1 microsecond')
    WHERE cluster = @cluster AND name = ANY(ARRAY(SELECT name FROM placed)) AND until = 'infinity' RETURNING name, until
)
INSERT INTO queue_parents (cluster, name, parent, since)
SELECT @cluster, name, parent, coalesce(until, '-infinity') FROM placed LEFT JOIN moved USING (name)
