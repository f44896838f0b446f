-- The errors that shared answers describe. A build's own findings cover its commands, and whether
-- the failure of a part matters is for its parent to say.
CREATE TEMP VIEW d_failures AS
SELECT * FROM d_errors AS r
WHERE severity = 'error' AND coalesce(
    (SELECT c.source FROM d_compiles AS c WHERE c.id = r.compile_row_id),
    (SELECT e.source FROM raw_events AS e WHERE e.id = r.id >> 20), ''
) NOT IN d_builders
    AND (SELECT c.parent_id FROM d_compiles AS c WHERE c.id = r.compile_row_id) IS NULL;
