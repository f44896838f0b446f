-- A run's compiles in order, each with the worst state among its cache lookups.
SELECT
    c.id, c.process_id, c.rank, c.compile_id, c.phase, c.name, c.file, c.line, c.status, c.eager,
    c.start_us, c.duration_us, c.backend_us, c.op_count, c.guard_count, c.peak_memory_bytes,
    c.wraps, l.cache_state
FROM compiles AS c
LEFT JOIN (
    SELECT compile_row_id, coalesce(min(nullif(state, 'hit')), min(state)) AS cache_state
    FROM cache_lookups
    WHERE run_id = :run
    GROUP BY compile_row_id
) AS l ON l.compile_row_id = c.id
WHERE c.run_id = :run
ORDER BY c.start_us, c.id;
