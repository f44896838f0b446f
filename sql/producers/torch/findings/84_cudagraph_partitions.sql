-- Operations that run between a compile's CUDA graphs, and compiles that got none in silence.
WITH own AS MATERIALIZED (
    SELECT * FROM d_cudagraph_steps WHERE run_id = :run AND in_scope(process_id, time_us, id >> 20)
), found AS (
    SELECT process_id, compile_row_id, 'cudagraph_partition' AS kind, reason, file, line
    FROM own
    WHERE activity = 'split'
    UNION ALL
    SELECT process_id, compile_row_id, 'cudagraph_skip', coalesce(
        min(reason) FILTER (WHERE activity = 'asked'), 'no part of its graph can be recorded'
    ), NULL, NULL
    FROM own
    GROUP BY process_id, compile_row_id
    HAVING NOT max(activity IN ('skipped', 'recorded')) AND (
        min(reason IS NOT NULL) FILTER (WHERE activity = 'asked')
        OR max(partitions) = 0
    )
)
SELECT
    f.kind,
    iif(f.kind = 'cudagraph_skip', 'No CUDA graph was recorded for ' || named(coalesce(s.name, c.name)),
        'An operation splits the CUDA graph of ' || named(coalesce(s.name, c.name))) AS title,
    iif(f.kind = 'cudagraph_skip', 'nothing_to_record', 'cudagraph_partition') AS cause,
    f.reason AS detail, json_group_array(DISTINCT f.process_id) AS process_ids, c.name,
    min(c.id) AS compile_row_id, count(*) AS count,
    coalesce(f.file, c.file) AS file, iif(f.file IS NULL, c.line, f.line) AS line
FROM found AS f
LEFT JOIN d_compiles AS c ON c.id = f.compile_row_id
LEFT JOIN d_subjects AS s ON s.id = (SELECT forward_id FROM d_forwards WHERE id = c.id)
GROUP BY f.kind, f.reason, f.file, f.line, s.name, c.name, c.file, c.line
ORDER BY count DESC;
