-- The derive engine's own statements. Each follows its name.

-- name: shape_columns
WITH tables AS MATERIALIZED (
    SELECT name, wr FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name GLOB 'd_*'
        AND name NOT IN ('d_run_bytes', 'd_pieces')
), indexed AS MATERIALIZED (
    SELECT t.name, i.seq, x.cid
    FROM tables AS t
    CROSS JOIN pragma_index_list(t.name, 'main') AS i
    CROSS JOIN pragma_index_xinfo(i.name, 'main') AS x
    WHERE i.origin != 'pk' OR NOT t.wr
)
SELECT t.name, c.name, c.pk > 0,
    (SELECT count(DISTINCT seq) FROM indexed AS x WHERE x.name = t.name),
    (SELECT count(*) FROM indexed AS x WHERE x.name = t.name AND x.cid = c.cid)
FROM tables AS t
CROSS JOIN pragma_table_info(t.name, 'main') AS c;

-- name: run_bytes_add
INSERT INTO d_run_bytes (run_id, part, bytes) VALUES (?1, ?3, max(?2, 0))
ON CONFLICT DO UPDATE SET bytes = max(bytes + ?2, 0);

-- name: drop_temporary
SELECT group_concat(printf('DROP %s IF EXISTS temp."%w";', type, name), '')
FROM sqlite_temp_schema WHERE type IN ('table', 'view', 'trigger') AND name NOT GLOB 'sqlite_*';

-- The last column is the event's size when whole. A lift is the offset of a {"$blob":N}.
-- name: derive_slice
SELECT id, run_id, source, kind,
    ifnull(length(CAST(data AS BLOB)), 0)
        + iif(payload_blob IS NULL, 0, ifnull((
            SELECT size FROM raw_blobs AS b WHERE b.id = payload_blob
        ), 0))
        + iif(lifts IS NULL, 0, (
            SELECT total(b.size) FROM json_each(lifts) AS l
            CROSS JOIN raw_blobs AS b
                ON b.id = CAST(substr(CAST(e.data AS BLOB), l.value + 10, 20) AS INTEGER)
        ))
FROM raw_events AS e WHERE id > ?1 ORDER BY id;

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

-- How many records of event ?1's run failed with message ?2, up to ?3.
-- name: failures_alike
SELECT count(*) FROM (
    SELECT 1 FROM raw_derive_failures
    WHERE run_id = (SELECT run_id FROM raw_events WHERE id = ?1) AND message = ?2
    LIMIT ?3
);

-- name: pieces_exist
SELECT count(*) FROM sqlite_schema WHERE name = 'd_pieces';

-- name: pieces_any
SELECT EXISTS (SELECT 1 FROM d_pieces);

-- name: piece_add
INSERT INTO d_pieces (statements) VALUES (?1);

-- name: piece_first
SELECT statements FROM d_pieces ORDER BY id LIMIT 1;

-- name: piece_remove
DELETE FROM d_pieces WHERE id = (SELECT min(id) FROM d_pieces);
