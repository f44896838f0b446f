-- Compiled autograd's cache misses, specializations, collectives and kernels.

WITH found (id, n, trust, kind, name, file, line, tag, amount, reason, detail) AS (
    SELECT
        id, 0, iif(kind = 'log', 2, 3), 'capture_reasons', NULL, NULL, NULL, NULL, NULL,
        regexp_replace(coalesce((
            SELECT group_concat(value, char(10)) FROM json_each(json_repair(payload))
        ), payload), '(?m)^!\d+: ', ''),
        NULL
    FROM torch_records
    WHERE kind = 'artifact' AND name = 'compiled_autograd_compile_reasons'
        OR name = 'compiled_autograd_verbose' AND message GLOB 'Cache miss due to *'

    UNION ALL
    SELECT
        id, 0, 3, 'specializations', json_extract(data, '$.symbolic_shape_specialization.symbol'),
        file, line, json_extract(data, '$.symbolic_shape_specialization.value'), NULL,
        json_extract(data, '$.symbolic_shape_specialization.reason'),
        json_extract(data, '$.symbolic_shape_specialization.sources')
    FROM (
        SELECT id, file, line, data FROM torch_records
        WHERE kind = 'symbolic_shape_specialization'
        LIMIT -1 OFFSET 0
    )

    UNION ALL
    SELECT
        e.id, op.key, 3, 'collectives', regexp_replace(op.value, '^torch\.ops\.', ''), NULL, NULL,
        NULL, NULL, NULL, NULL
    FROM torch_records AS e
    CROSS JOIN json_each(json_repair(e.payload)) AS op
    WHERE e.kind = 'artifact' AND e.name = 'inductor_collective_schedule' AND op.key < 1 << 20

    UNION ALL
    SELECT
        e.id, row_number() OVER (PARTITION BY e.id ORDER BY k.id), 3, 'kernels', k.key, NULL, NULL,
        'compile', CAST(json_extract(k.value, '$.compile_time_us') AS INTEGER),
        json_extract(k.value, '$.autotune_cache_state'),
        coalesce(json_extract(k.value, '$.best_config'), json_extract(k.value, '$.only_config'))
    FROM torch_records AS e
    CROSS JOIN json_each(json_repair(e.payload)) AS k
    WHERE e.kind = 'artifact' AND e.name = 'triton_kernel_info' AND k.type = 'object'
)
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, file, line,
    tag, amount, reason, detail
)
SELECT
    (e.id << 20) + f.n, e.run_id, e.process_id, f.trust, e.compile_id, e.compile_row_id, e.time_us,
    f.kind, f.name, f.file, f.line, f.tag, f.amount, without_addresses(f.reason), f.detail
FROM found AS f
CROSS JOIN torch_events AS e ON e.id = f.id;

-- The metrics list only the slowest kernels, so they serve where the artifact is missing.
-- Their ids start above those of the graph breaks from the same record.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, tag, amount
)
SELECT
    (e.id << 20) + 2048 + k.key, e.run_id, e.process_id, 3, e.compile_id, m.compile_row_id,
    e.time_us, 'kernels', json_extract(k.value, '$[0]'), 'compile',
    CAST(json_extract(k.value, '$[1]') AS INTEGER)
FROM torch_metrics AS m
CROSS JOIN torch_events AS e ON e.id = m.id
CROSS JOIN json_each(m.kernel_times) AS k
WHERE k.type = 'array' AND k.key < 1024 AND NOT EXISTS (
    SELECT 1 FROM d_notes AS n
    WHERE n.compile_row_id = m.compile_row_id AND n.kind = 'kernels' AND n.id < m.id << 20
        AND n.tag = 'compile'
);
