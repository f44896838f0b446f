-- What PyTorch did towards CUDA graphs, with what it refused as the activity skipped. Where no
-- message tells of a compile's partitions, as after a cache hit, its code does.
CREATE TEMP VIEW d_cudagraph_steps AS
SELECT run_id, process_id, compile_row_id, time_us, id, activity, why, duration_us, partitions, reason, file, line
FROM d_real_cudagraphs
UNION ALL
SELECT run_id, process_id, compile_row_id, time_us, id, 'skipped', NULL, NULL, NULL, reason, file, line
FROM d_cudagraph_skips
UNION ALL
SELECT
    p.run_id, p.process_id, p.compile_row_id, p.time_us, p.id, step.column1, NULL, NULL,
    iif(step.column1 = 'split', NULL, p.partitions),
    iif(step.column1 = 'split', coalesce(p.operation, 'It') || ' runs outside the CUDA graph. '
        || 'PyTorch says why only under `compilog run`, when its cache misses.', NULL),
    NULL, NULL
FROM d_torch_partitions AS p
LEFT JOIN d_compiles AS c ON c.id = p.compile_row_id
CROSS JOIN (VALUES ('partitioned'), ('split')) AS step
WHERE (step.column1 != 'split' OR p.partitions > 1 OR p.operation IS NOT NULL) AND (
    SELECT coalesce(NOT max(n.activity = 'partitioned') AND (p.partitions OR max(n.activity = 'asked')), p.partitions)
    FROM d_cudagraphs AS n
    WHERE (n.run_id, n.process_id) = (p.run_id, p.process_id) AND n.compile_id IS c.compile_id
        AND n.compile_row_id IS p.compile_row_id
);
