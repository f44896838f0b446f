-- Compiles that did not get their CUDA graphs, by reason.
SELECT
    'cudagraph_skip' AS kind, 'No CUDA graph for ' || named(c.name) AS title, s.reason AS detail,
    json_group_array(DISTINCT s.process_id) AS process_ids,
    s.reason, count(*) AS count, min(s.event_id) AS event_id, s.compile_row_id, c.name,
    coalesce(s.file, c.file) AS file, iif(s.file IS NULL, c.line, s.line) AS line
FROM cudagraph_skips AS s
LEFT JOIN compiles AS c ON c.id = s.compile_row_id
WHERE s.run_id = :run AND in_scope(s.process_id, c.start_us)
GROUP BY s.reason
ORDER BY count DESC;
