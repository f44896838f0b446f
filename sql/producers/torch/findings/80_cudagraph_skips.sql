-- The times that PyTorch refused CUDA graphs, by reason and line. At run time only the hook names
-- the compile, but the limit can only be that of the one function that was recorded.
WITH recorded AS MATERIALIZED (
    SELECT process_id, min(compile_row_id) AS compile_row_id, total(duration_us) AS us
    FROM cudagraphs
    WHERE run_id = :run AND activity = 'recorded'
    GROUP BY process_id
    HAVING count(DISTINCT compile_row_id) = 1
)
SELECT
    'cudagraph_skip' AS kind, coalesce(s.cause, 'unknown') AS cause,
    iif(s.cause IS 'rerecord_limit', 'CUDA graphs given up at the re-recording limit', 'No CUDA graph')
        || coalesce(' for ' || coalesce(u.name, c.name), '') AS title,
    s.reason AS detail, json_group_array(DISTINCT s.process_id) AS process_ids,
    count(*) AS count, min(s.id) >> 20 AS event_id, c.id AS compile_row_id, c.name,
    coalesce(s.file, c.file) AS file, iif(s.file IS NULL, c.line, s.line) AS line,
    CAST(r.us AS INTEGER) AS cost_us,
    'cudagraph_skips' AS list, json_object('reason', s.reason) AS list_fields
FROM d_cudagraph_skips AS s
LEFT JOIN recorded AS r ON r.process_id = s.process_id AND s.cause = 'rerecord_limit'
LEFT JOIN d_compiles AS c ON c.id = coalesce(s.compile_row_id, r.compile_row_id)
LEFT JOIN d_subjects AS u ON u.id = (SELECT forward_id FROM d_forwards WHERE id = c.id)
WHERE s.run_id = :run AND in_scope(s.process_id, s.time_us, s.id >> 20)
GROUP BY s.reason, s.file, s.line
ORDER BY count DESC;
