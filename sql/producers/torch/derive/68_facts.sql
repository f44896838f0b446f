-- Short facts that explain a compile's time, or what went wrong beside it.

-- What PyTorch got over by itself, and logged only here.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, tag, name, amount,
    reason, detail
)
SELECT
    id << 20, run_id, process_id, 3, compile_id, compile_row_id, time_us, 'incidents', name,
    coalesce(json_extract(info, '$.worker_pid'), regexp_extract(text, '^sidecar pid=(\d+)')),
    CAST(json_extract(info, '$.elapsed_s') * 1e6 AS INTEGER),
    without_addresses(substr(CASE name
        WHEN 'precompile_cache_bypass' THEN json_extract(info, '$._reason')
        WHEN 'dynamo_cache_bypass' THEN 'the code of one of its graphs was not saved'
        WHEN 'compile_worker_status' THEN json_extract(info, '$.phase')
        WHEN 'compile_worker_sidecar_death' THEN regexp_extract(text, '^.* returncode=(\S+)')
        WHEN 'eager_compile_backwards_failure'
            THEN regexp_extract(text, '(?ms)^.*^(\w[\w.]*+: [^\n]*)')
        WHEN 'inductor_spmd_graph_mismatch' THEN regexp_extract(text, '(?m)^ *(\w.*)')
        ELSE json_extract(info, '$.error')
    END, 1, 2000)),
    coalesce(json_extract(info, '$.field'), json_extract(info, '$.job_id'))
FROM (
    SELECT *, json_repair(text) AS info
    FROM (
        SELECT id, run_id, process_id, compile_id, compile_row_id, time_us, name, payload AS text
        FROM torch_records
        WHERE kind = 'artifact' AND name IN (
            'aotautograd_cache_pickle_failure', 'precompile_cache_bypass', 'dynamo_cache_bypass',
            'dynamo_cache_exception', 'compile_worker_status', 'compile_worker_sidecar_death',
            'eager_compile_backwards_failure', 'inductor_spmd_graph_mismatch'
        )
        LIMIT -1 OFFSET 0
    )
    LIMIT -1 OFFSET 0
);

-- Their ids lie between those of the other notes from the same record.
INSERT INTO d_notes (id, run_id, process_id, trust, compile_row_id, time_us, kind, tag, amount)
SELECT
    (e.id << 20) + 1100 + c.id, e.run_id, e.process_id, 3, m.compile_row_id, e.time_us, 'costs',
    c.key, c.value
FROM torch_metrics AS m
CROSS JOIN json_each(m.costs) AS c
CROSS JOIN torch_events AS e ON e.id = m.id
WHERE c.type = 'integer' AND c.value >= 1000 AND c.id < 100;

INSERT INTO d_notes (id, run_id, process_id, trust, time_us, kind, name, amount)
SELECT
    id << 20, run_id, process_id, 3, time_us, 'imports', json_extract(data, '$.module'),
    CAST(json_extract(data, '$.duration_us') AS INTEGER)
FROM torch_records
WHERE kind = 'compiler_import';

-- The hook says what a C++ build is for, just after its span begins.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, amount
)
SELECT
    s.id, s.run_id, s.process_id, 3, s.compile_id, s.compile_row_id, s.time_us, 'cpp_builds',
    (
        SELECT json_extract(r.data, '$.what')
        FROM raw_events AS begun
        CROSS JOIN raw_events AS r ON r.id BETWEEN begun.id AND min(s.end_id, begun.id + 1000)
        WHERE begun.id = s.id >> 20 AND r.stream_id = begun.stream_id AND r.thread IS begun.thread
            AND r.kind = 'cpp_build'
    ),
    s.duration_us
FROM torch_ended_spans AS s
WHERE s.name = 'compile_file';

-- Inputs that Dynamo made dynamic, and the list of them that its profile suggests.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, tag, reason
)
SELECT
    e.id << 20, e.run_id, e.process_id, 3, e.compile_id,
    (
        SELECT max(c.id) FROM d_compiles AS c
        WHERE (c.run_id, c.process_id, c.compile_id) = (e.run_id, e.process_id, e.compile_id)
            AND c.phase = 'forward' AND c.trust = 3 AND c.id < e.id
    ),
    e.time_us, 'dynamic_inputs', a.name, a.dim_changed, a.cached || ' to ' || a.new
FROM torch_marks AS e
CROSS JOIN raw_events AS r ON r.id = e.id
CROSS JOIN torch_span_args(whole_payload(r.payload, r.payload_blob), 'args') AS a
WHERE e.name = 'automatic_dynamic'
UNION ALL
SELECT
    id << 20, run_id, process_id, 3, compile_id, compile_row_id, time_us, 'profiles', name, NULL,
    regexp_extract(payload, 'TORCH_COMPILE_DYNAMIC_SOURCES="([^\n]{1,9999})"')
FROM torch_records
WHERE kind = 'artifact' AND name GLOB '[gp][eu]t_*_code_state';

-- The line that made a size from data.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, file, line
)
SELECT
    id << 20, run_id, process_id, 3, compile_id, compile_row_id, time_us, 'unbacked_sizes',
    json_extract(data, '$.create_unbacked_symbol.symbol'), file, line
FROM torch_records
WHERE kind = 'create_unbacked_symbol';

-- Outside Dynamo a specialization has no user's stack, only the whole one.
UPDATE d_notes
SET file = f.file, line = f.line
FROM (
    SELECT id, file, line, max(position) FROM torch_stack_frames
    WHERE is_users(file) AND file GLOB '<*' OR file NOT REGEXP
        '^<|-packages/torch/|/torch/(?:_|(?:fx|nn|export|utils)/)|/compilog/_\w+\.py$'
        || '|/python3\.\d+/(?!\w+-packages/)'
    GROUP BY id
) AS f
WHERE d_notes.id = f.id << 20 AND d_notes.kind = 'specializations' AND coalesce((
    SELECT c.entry IS 'export' FROM d_compiles AS c WHERE c.id = d_notes.compile_row_id
), 1);

-- What ranks compare of a graph. Devices, addresses and comments differ between equal ones.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, detail
)
SELECT
    id << 20, run_id, process_id, 3, compile_id, compile_row_id, time_us, 'graph_digests',
    substr(hex(digest(regexp_extract(code, '(?m)^ *def forward\(.*'))), 1, 16),
    substr(hex(digest(code)), 1, 16)
FROM (
    SELECT e.id, e.run_id, e.process_id, e.compile_id, e.compile_row_id, e.time_us,
        without_addresses(regexp_replace(e.payload, p.pattern, '')) AS code
    FROM torch_records AS e
    CROSS JOIN raw_streams AS s ON s.id = e.stream_id
    CROSS JOIN d_torch_graph_noise AS p ON p.id = 1
    WHERE e.kind = 'dynamo_output_graph'
        AND coalesce(e.rank, s.rank, json_extract(s.context, '$.rank')) IS NOT NULL
    LIMIT -1 OFFSET 0
);
