-- The derive engine's own statements. Each follows its name.

-- For each column: its table, whether it is the run, the indexes that hold it, all the table's
-- indexes, and whether it is the last.
-- name: shape_columns
-- Not pragma_table_list, which works out every view. A table's own key has no entry in the schema.
SELECT t.name, c.name = 'run_id', count(x.cid), t.indexes, c.cid = t.last
FROM (
    SELECT tbl_name AS name, sum(type = 'index') AS indexes,
        (SELECT max(cid) FROM pragma_table_info(tbl_name, 'main')) AS last
    FROM sqlite_schema
    WHERE type IN ('table', 'index') AND tbl_name GLOB 'd_*' AND tbl_name != 'd_run_bytes'
    GROUP BY tbl_name
) AS t
CROSS JOIN pragma_table_info(t.name, 'main') AS c
LEFT JOIN (
    SELECT DISTINCT i.tbl_name, i.name, x.cid
    FROM sqlite_schema AS i CROSS JOIN pragma_index_xinfo(i.name, 'main') AS x
    WHERE i.type = 'index'
) AS x ON (x.tbl_name, x.cid) = (t.name, c.cid)
GROUP BY t.name, c.cid
ORDER BY t.name, c.cid;

-- name: run_bytes_add
INSERT INTO d_run_bytes (run_id, part, bytes) VALUES (?1, ?3, max(?2, 0))
ON CONFLICT DO UPDATE SET bytes = max(bytes + ?2, 0);

-- REPLACE gives a column its default in place of NULL.
-- name: row_write
SELECT printf('REPLACE INTO %s VALUES (%s)', ?1, group_concat(':' || name))
FROM pragma_table_info(?1);

-- name: extract_events
SELECT
    id, run_id, stream_id, time_us, thread, source, kind, origin, flaw IS NOT NULL,
    payload_blob IS NOT NULL OR payload IS NOT NULL, lifts, data, payload_blob, payload
FROM raw_events WHERE id > ?1 AND id <= ?2 ORDER BY id;

-- name: extract_stream
SELECT ifnull(context, ''), coalesce(rank, json_extract(context, '$.rank'), '')
FROM raw_streams WHERE id = ?1;

-- A run's events up to this one are passed over: their rows were carried, or the run is going.
-- name: run_passed_id
SELECT iif(
    EXISTS (SELECT 1 FROM raw_runs WHERE id = ?1 AND key IS NOT NULL),
    (SELECT event_id FROM raw_carried_runs WHERE run_id = ?1), 9223372036854775807
);

-- name: derive_failure_add
INSERT OR REPLACE INTO raw_derive_failures (event_id, run_id, script, message)
SELECT id, run_id, ?2, ?3 FROM raw_events WHERE id = ?1;

-- name: derive_failure_count
SELECT count(*) FROM raw_derive_failures;
