-- The records that a saved page links to, in the order in which it keeps them. The JSON arrays :linked
-- and :told have the ids that the run's and the :compiles' answers lead to. The records of any
-- other compile are not wanted.
WITH kept AS MATERIALIZED (SELECT value FROM json_each(:compiles)), linked (id, compile_row_id, place) AS (
    SELECT value, NULL, 0 FROM json_each(:linked)
    UNION ALL
    SELECT event_id, compile_row_id, iif(stage IS NULL, 3, 1) FROM artifacts WHERE run_id = :run
    UNION ALL
    SELECT id >> 20, compile_row_id, 2 FROM d_errors WHERE run_id = :run
    UNION ALL
    SELECT event_id, id, 4 FROM d_compiles WHERE id IN kept
    UNION ALL
    SELECT value, NULL, 4 FROM json_each(:told)
)
SELECT
    l.id, l.wanted,
    EXISTS (SELECT 1 FROM d_compiles WHERE id = l.id) AS is_compile,
    CASE WHEN l.wanted THEN coalesce(b.size, length(CAST(e.payload AS BLOB)), 0)
        + coalesce((SELECT length(data) FROM events WHERE id = l.id), 0)
    END AS bytes
FROM (
    SELECT id, max(compile_row_id IS NULL OR compile_row_id IN kept) AS wanted, min(place) AS place
    FROM linked GROUP BY id
) AS l
CROSS JOIN raw_events AS e ON e.id = l.id AND e.run_id = :run
LEFT JOIN raw_blobs AS b ON b.id = e.payload_blob
ORDER BY l.place, l.id;
