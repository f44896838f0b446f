-- Notes each new stream, and gives a text log's answers to the trace of the same process.

DELETE FROM torch_new_streams;

INSERT OR IGNORE INTO torch_new_streams
SELECT stream_id, id FROM raw_events
WHERE id BETWEEN :first AND :last AND source = 'torch'
    AND stream_id NOT IN (SELECT id FROM d_torch_streams)
ORDER BY id;

INSERT INTO d_torch_streams (id, run_id, first_event_id, pid, rank, is_text, process_id, parent_pid)
SELECT
    s.id, s.run_id, n.first_event_id, s.pid, s.rank,
    json_extract(s.context, '$.format') IS 'torch_logs', s.id,
    json_extract(s.context, '$.parent_pid')
FROM torch_new_streams AS n
CROSS JOIN raw_streams AS s ON s.id = n.id;

DELETE FROM torch_links;

-- Some texts name no pid. Of several traces that fit, the last one before the text wins, or else the
-- first one after it.
INSERT INTO torch_links
SELECT DISTINCT t.run_id, t.id, (
    SELECT c.id
    FROM (
        SELECT c.id, c.first_event_id - t.first_event_id AS distance
        FROM d_torch_streams AS c
        WHERE c.run_id = t.run_id AND NOT c.is_text AND iif(
            t.pid IS NULL, t.rank IS NULL OR c.rank = t.rank,
            c.pid = t.pid AND (c.rank = t.rank) IS NOT 0
        )
    ) AS c
    ORDER BY c.distance > 0, abs(c.distance)
    LIMIT 1
)
FROM torch_new_streams AS n
CROSS JOIN d_torch_streams AS fresh ON fresh.id = n.id
CROSS JOIN d_torch_streams AS t INDEXED BY d_torch_streams_unlinked
    ON t.run_id = fresh.run_id AND (t.pid = fresh.pid OR t.pid IS NULL)
WHERE t.is_text AND t.process_id = t.id;

DELETE FROM torch_links WHERE trace_id IS NULL;

UPDATE d_torch_streams SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = id)
WHERE id IN (SELECT text_id FROM torch_links);

UPDATE d_torch_streams SET has_logs = 1 WHERE id IN (SELECT trace_id FROM torch_links);

UPDATE d_compiles
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id), changed_id = :last
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);

UPDATE d_errors
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id), changed_id = :last
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);

UPDATE d_cache_lookups
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id)
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);

UPDATE d_artifacts
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id)
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);

UPDATE d_notes
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id)
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);

UPDATE d_traced_lines
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id)
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);

UPDATE d_traced_bytecode
SET process_id = (SELECT trace_id FROM torch_links WHERE text_id = process_id)
WHERE (run_id, process_id) IN (SELECT run_id, text_id FROM torch_links);
