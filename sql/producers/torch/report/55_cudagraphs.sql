-- What each function that asked for CUDA graphs got.
-- title: CUDA graphs
-- columns: duration_us time Recording, text text Outcome, file place
-- shown: 3
SELECT
    *, CASE
        WHEN name IS NULL AND NOT recordings AND skips
            THEN counted(skips, 'skip') || ', for which PyTorch names no function'
        ELSE named(name) || ': ' || iif(recordings, counted(recordings, 'recording'), 'no recording was logged')
            || iif(partitions > 1, ', in ' || counted(partitions, 'partition'), '')
            || iif(skips, ', ' || counted(skips, 'skip'), '')
    END AS text
FROM (
    SELECT
        coalesce(s.name || coalesce(', ' || s.piece, ''), c.name) AS name,
        coalesce(s.user_file, c.file) AS file,
        iif(s.user_file IS NULL, c.line, s.user_line) AS line, min(c.id) AS compile_row_id,
        sum(n.activity = 'recorded') AS recordings, sum(n.activity = 'skipped') AS skips,
        max(coalesce(n.partitions, 0)) AS partitions,
        nullif(CAST(total(n.duration_us) AS INTEGER), 0) AS duration_us
    FROM d_cudagraph_steps AS n
    LEFT JOIN d_compiles AS c ON c.id = n.compile_row_id
    LEFT JOIN d_subjects AS s ON s.id = (SELECT forward_id FROM d_forwards WHERE id = c.id)
    WHERE n.run_id = :run AND in_scope(n.process_id, n.time_us, n.id >> 20)
    GROUP BY s.name, c.name, c.file, c.line
    HAVING c.id OR recordings OR skips
)
ORDER BY duration_us DESC, name
LIMIT 100;
