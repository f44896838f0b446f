-- What a text log still adds to its trace belongs to the trace's compile. Where a compile id
-- repeats, that is the last one to have begun. A message's time is cut to the millisecond.

DELETE FROM torch_moves;

WITH twinned AS (SELECT run_id, process_id, compile_id FROM torch_touched WHERE has_twin),
added (table_name, id, event_id, run_id, process_id, compile_id) AS (
    SELECT 'cache_lookups', id, id, run_id, process_id, compile_id
    FROM twinned CROSS JOIN d_cache_lookups INDEXED BY d_cache_lookups_in_doubt
        USING (run_id, process_id, compile_id)
    WHERE trust < 3
    UNION ALL
    SELECT 'artifacts', id, id, run_id, process_id, compile_id
    FROM twinned CROSS JOIN d_artifacts INDEXED BY d_artifacts_in_doubt
        USING (run_id, process_id, compile_id)
    WHERE trust < 3
    UNION ALL
    SELECT 'notes', id, id >> 20, run_id, process_id, compile_id
    FROM twinned CROSS JOIN d_notes INDEXED BY d_notes_in_doubt
        USING (run_id, process_id, compile_id)
    WHERE trust < 3 AND trust > 0
)
INSERT INTO torch_moves
SELECT x.table_name, x.id, coalesce((
    SELECT c.id FROM d_compiles AS c
    WHERE (c.run_id, c.process_id, c.compile_id) = (x.run_id, x.process_id, x.compile_id)
        AND c.phase = 'forward' AND c.start_us <= e.time_us + 1000
    ORDER BY c.start_us DESC
), (
    SELECT min(c.id) FROM d_compiles AS c
    WHERE (c.run_id, c.process_id, c.compile_id) = (x.run_id, x.process_id, x.compile_id)
        AND c.phase = 'forward' AND c.trust IN (2, 3)
))
FROM added AS x
LEFT JOIN raw_events AS e ON e.id = x.event_id;

UPDATE d_cache_lookups AS x SET compile_row_id = m.compile_row_id
FROM torch_moves AS m WHERE m.table_name = 'cache_lookups' AND x.id = m.id;

UPDATE d_artifacts AS x SET compile_row_id = m.compile_row_id
FROM torch_moves AS m WHERE m.table_name = 'artifacts' AND x.id = m.id;

UPDATE d_notes AS x SET compile_row_id = m.compile_row_id
FROM torch_moves AS m WHERE m.table_name = 'notes' AND x.id = m.id;
