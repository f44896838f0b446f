-- Gives a compile worker's spans to the compile that waited for it. The worker logs no id, so time
-- decides. Either process's records may come first.

UPDATE d_torch_streams
SET served_pid = json_extract(e.data, '$.parent_pid')
FROM torch_records AS e
WHERE e.kind = 'compile_worker' AND d_torch_streams.id = e.stream_id;

INSERT INTO d_torch_waits
SELECT
    s.run_id, s.start_us, s.end_id, s.start_us + s.duration_us, s.process_id, s.compile_id,
    s.compile_row_id
FROM torch_ended_spans AS s
WHERE s.name = 'fx_codegen_and_compile' AND s.compile_row_id IS NOT NULL AND EXISTS (
    SELECT 1 FROM d_spans AS c
    WHERE c.id BETWEEN s.id AND s.end_id << 20 AND c.parent_id = s.id
        AND c.name = 'GraphPickler.loads'
);

-- An open span is left alone, or what follows in it would take its compile only in later slices.
-- The hook names a worker's parent. In saved traces, a rank's worker could be any rank's.
UPDATE d_spans
SET compile_id = w.compile_id, compile_row_id = w.compile_row_id,
    changed_id = max(changed_id, w.end_id)
FROM (
    SELECT s.id, min(w.end_id) AS end_id, w.compile_id, w.compile_row_id
    FROM (
        SELECT s.id, s.run_id, s.process_id, s.start_us
        FROM d_torch_waits AS w
        CROSS JOIN d_spans AS s INDEXED BY d_spans_unowned
            ON s.run_id = w.run_id AND s.start_us BETWEEN w.start_us AND w.end_us
        WHERE w.end_id BETWEEN :first AND :last AND s.compile_row_id IS NULL
            AND s.duration_us IS NOT NULL
        UNION
        SELECT id, run_id, process_id, start_us FROM d_spans
        WHERE changed_id BETWEEN :first AND :last AND +compile_row_id IS NULL AND duration_us IS NOT NULL
            AND EXISTS (SELECT 1 FROM d_torch_waits AS w WHERE w.run_id = d_spans.run_id)
    ) AS s
    CROSS JOIN d_torch_waits AS w ON w.run_id = s.run_id AND w.end_us >= s.start_us
        AND w.start_us <= s.start_us AND w.process_id != s.process_id
    CROSS JOIN raw_streams AS worker ON worker.id = s.process_id
    CROSS JOIN raw_streams AS host ON host.id = w.process_id
    WHERE iif(
        worker.imported, host.rank IS NULL AND worker.rank IS NULL,
        worker.host IS host.host
            AND host.pid = (SELECT served_pid FROM d_torch_streams WHERE id = worker.id)
    )
    GROUP BY s.id
) AS w
WHERE d_spans.id = w.id;
