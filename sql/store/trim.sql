-- How a run gives up its oldest rows. Each statement follows its name. ?1 is the run.

-- name: trim_run_bytes
SELECT stored_bytes FROM runs WHERE id = ?1 AND NOT pinned;

-- What is left of stored_bytes when no record is, such as processes, cannot go. The compiles hold
-- the run's totals, so they count for an eighth.
-- name: trim_largest_part
SELECT part, bytes FROM (
    SELECT 'raw_events' AS part, stored_bytes AS bytes FROM raw_runs
    WHERE id = ?1 AND (event_count > 0 OR EXISTS (SELECT 1 FROM raw_blob_uses WHERE run_id = ?1))
    UNION ALL
    SELECT part, bytes FROM d_run_bytes WHERE run_id = ?1 AND bytes > 0
)
ORDER BY iif(part = 'd_compiles', bytes / 8, bytes) DESC LIMIT 1;

-- name: trim_part_bytes
SELECT bytes FROM d_run_bytes WHERE run_id = ?1 AND part = ?2;

-- name: trim_part_forget
DELETE FROM d_run_bytes WHERE run_id = ?1 AND part = ?2;

-- name: trim_place
SELECT last_id FROM raw_trims WHERE run_id = ?1 AND part = ?2;

-- name: trim_note
INSERT INTO raw_trims (run_id, part, count, last_id) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT DO UPDATE SET count = count + ?3, last_id = ?4;

-- Only derived ones, so that the run's totals include them. The texts are those that were charged.
-- name: trim_events
SELECT id, length(CAST(kind AS BLOB))
    + ifnull(length(CAST(source AS BLOB)), 0) + ifnull(length(CAST(origin AS BLOB)), 0)
    + ifnull(length(CAST(flaw AS BLOB)), 0) + ifnull(length(CAST(data AS BLOB)), 0)
    + ifnull(length(CAST(payload AS BLOB)), 0)
FROM raw_events
WHERE run_id = ?1 AND id <= (SELECT value FROM raw_meta WHERE name = 'derived_event_id')
ORDER BY id LIMIT ?2;

-- name: trim_blobs
SELECT last_event_id, (SELECT length(zstd) FROM raw_blobs WHERE id = blob_id)
FROM raw_blob_uses WHERE run_id = ?1 ORDER BY last_event_id;

-- name: trim_blob_use
DELETE FROM raw_blob_uses WHERE (run_id, is_payload, blob_id) = (
    SELECT run_id, is_payload, blob_id FROM raw_blob_uses
    WHERE run_id = ?1
        AND last_event_id < ifnull((SELECT min(id) FROM raw_events WHERE run_id = ?1), 1 << 62)
    ORDER BY last_event_id LIMIT 1
) RETURNING blob_id;

-- name: trim_count_losses
INSERT INTO raw_losses (run_id, stream_id, time_us, reason, count)
SELECT ?1, stream_id, ?3, 'trimmed: the oldest of a run that outgrew its share of retention.max_size',
    count(*)
FROM raw_events WHERE run_id = ?1 AND id <= ?2 GROUP BY stream_id
ON CONFLICT DO UPDATE SET count = min(count + excluded.count, 1 << 53);

-- name: trim_count_streams
UPDATE raw_streams SET event_count = event_count - gone.n, revision = ?3
FROM (
    SELECT stream_id, count(*) AS n FROM raw_events WHERE run_id = ?1 AND id <= ?2 GROUP BY 1
) AS gone
WHERE id = gone.stream_id;

-- name: trim_events_remove
DELETE FROM raw_events WHERE run_id = ?1 AND id <= ?2;

-- name: trim_count_run
UPDATE raw_runs SET event_count = event_count - ?2, partial = 1, revision = ?3 WHERE id = ?1;

-- For the table ?1, two statements on a run ?1. The first gives the rowid of its oldest row. The
-- second deletes up to ?3 rows from the rowid ?2 on, and gives theirs. With no rowids, both give 0.
-- name: trim_statements
SELECT
    iif(wr, 'SELECT 0', printf('SELECT min(+rowid) FROM "%w" WHERE run_id = ?1', name)),
    printf(iif(wr,
        'DELETE FROM "%w" WHERE (%s) IN (SELECT %s FROM "%w" WHERE run_id = ?1 LIMIT ?3) RETURNING 0',
        'DELETE FROM "%w" WHERE %s IN (SELECT %s FROM "%w"
         WHERE +run_id = ?1 AND rowid >= ?2 ORDER BY rowid LIMIT ?3) RETURNING rowid'),
        name, keys, keys, name)
FROM (
    SELECT t.name, t.wr, iif(t.wr,
        (SELECT group_concat(printf('"%w"', c.name))
         FROM pragma_table_info(t.name, 'main') AS c WHERE c.pk),
        'rowid') AS keys
    FROM pragma_table_list(?1) AS t WHERE t.schema = 'main'
);

-- The live runs that have paid, for status.
-- name: trim_paying
SELECT r.id, r.uid, r.name, r.over_budget, ifnull(t.count, 0)
FROM (SELECT DISTINCT run_id FROM raw_trims) AS paid
CROSS JOIN raw_runs AS r ON r.id = paid.run_id
LEFT JOIN raw_trims AS t ON t.run_id = r.id AND t.part = 'raw_events'
WHERE r.key IS NOT NULL AND NOT r.pinned AND (
    EXISTS (SELECT 1 FROM raw_streams AS s WHERE s.run_id = r.id AND s.state = 'connected')
    OR EXISTS (SELECT 1 FROM raw_streams AS s WHERE s.run_id = r.id AND s.awaited)
)
ORDER BY 5 DESC, 1 LIMIT ?1;
