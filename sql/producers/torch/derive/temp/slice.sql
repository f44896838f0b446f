-- Working tables for one slice.
-- Nothing here outlives a slice. A step may look at earlier records but never at later ones,
-- which is what makes the rows independent of where slices end.

CREATE VIRTUAL TABLE temp.torch_envelope USING json_fields(
    rank, compiled_autograd_id, frame_id, frame_compile_id, compile_id, attempt, artifact,
    artifact.name
);

CREATE VIRTUAL TABLE temp.torch_mark_fields USING json_fields(
    name, name AS JSON, ts, ph, args.compile_id, args.kernel_name, args.autotune_shape,
    args.co_name, args.is_backward
);

-- The slice's begin and end records of spans. They are most of a trace, and few steps read them.
CREATE TEMP TABLE torch_marks (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    stream_id INTEGER,
    process_id INTEGER,
    time_us INTEGER,
    thread INTEGER,
    name TEXT,
    compile_id TEXT,
    rank INTEGER,
    mark TEXT, -- B or E; anything else is no span
    mark_us INTEGER,
    detail TEXT,
    forward_only INTEGER
);

-- Its other records, with what most steps need of them.
CREATE TEMP TABLE torch_events (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    stream_id INTEGER,
    process_id INTEGER,
    time_us INTEGER,
    thread INTEGER,
    kind TEXT,
    name TEXT, -- of the artifact, else the kind
    compile_id TEXT,
    attempt INTEGER,
    rank INTEGER,
    compile_row_id INTEGER,
    inside TEXT, -- the innermost open span
    file TEXT, -- the user's frame, for the kinds that have one
    line INTEGER,
    function TEXT,
    message TEXT -- the payload of a log message
);

-- Text and data are decompressed each time that a step names them. A step that needs one twice
-- reads it in a subquery that ends in LIMIT -1 OFFSET 0, which SQLite does not flatten.
CREATE TEMP VIEW torch_records AS
SELECT
    t.*,
    r.origin,
    whole_data(r.data, r.lifts) AS data,
    whole_payload(r.payload, r.payload_blob) AS payload
FROM torch_events AS t
CROSS JOIN raw_events AS r ON r.id = t.id;

CREATE VIRTUAL TABLE temp.torch_config_fields USING json_fields(
    compiler_config, dynamo_config, inductor_config, functorch_config
);

CREATE VIRTUAL TABLE temp.torch_metric_fields USING json_fields(
    is_runtime, is_forward, co_name, co_filename, co_firstlineno, start_time_us, start_time,
    end_time_us,
    duration_us, entire_frame_compile_time_s, dynamo_cumulative_compile_time_us,
    backward_cumulative_compile_time_us, inductor_compile_time_s, elapsed_time,
    dynamo_time_before_restart_s, aot_autograd_cumulative_compile_time_us, backend_compile_time_s,
    inductor_cumulative_compile_time_us, guard_count, guard_count AS JSON, graph_op_count,
    has_guarded_code, config_suppress_errors, aotautograd_remote_cache_hit_count,
    aotautograd_remote_cache_hit_count AS JSON, aotautograd_local_cache_hit_count,
    feature_usage.aot_autograd_remote_cache, inductor_fx_remote_cache_hit_count,
    inductor_fx_remote_cache_hit_count AS JSON, inductor_fx_local_cache_hit_count, fail_type,
    fail_reason, fail_user_frame_filename, fail_user_frame_lineno, log_format_version,
    restart_reasons, triton_kernel_compile_times_us, cudagraph_skip_reason, pytorch_version,
    python_version, triton_version, cuda_version, runtime_cudagraphify_time_us,
    runtime_triton_autotune_time_us, compile_time_autotune_time_us, triton_compile_time_us,
    remote_fx_graph_cache_get_time_us, remote_fx_graph_cache_put_time_us,
    pgo_get_remote_code_state_time_us, pgo_put_remote_code_state_time_us, guard_latency_us,
    compile_id, cache_size, recompile_reason, aotautograd_local_cache_miss_count,
    inductor_fx_local_cache_miss_count
);

CREATE TEMP TABLE torch_metrics (
    id INTEGER PRIMARY KEY,
    phase TEXT,
    compile_row_id INTEGER,
    name TEXT,
    file TEXT,
    line INTEGER,
    start_us INTEGER,
    duration_us INTEGER,
    backend_us INTEGER,
    inductor_us INTEGER,
    guard_count INTEGER,
    op_count INTEGER,
    unguarded INTEGER,
    suppresses_errors INTEGER,
    aot_cache_tier TEXT,
    fx_cache_tier TEXT,
    fail_type TEXT,
    fail_reason TEXT,
    fail_file TEXT,
    fail_line INTEGER,
    restart_reasons TEXT,
    kernel_times TEXT,
    cudagraph_skip_reason TEXT,
    versions TEXT,
    costs TEXT, -- a JSON object of times
    expected TEXT -- a JSON object: whether the trace must hold each kind of answer
);

CREATE VIRTUAL TABLE temp.torch_lookup_fields USING json_fields(
    cache_state, key, cache_bypass_reason, cache_status_detailed, time_saved_ns, time_saved_ms,
    components AS JSON
);

CREATE TEMP TABLE torch_lookups (
    id INTEGER PRIMARY KEY,
    trust INTEGER,
    cache TEXT,
    state TEXT,
    key TEXT,
    reason TEXT,
    saved_us INTEGER,
    chunks TEXT,
    is_backward INTEGER,
    has_gpu_input INTEGER -- NULL unless its key asks for CUDA graphs
);

CREATE TEMP TABLE torch_logged_lookups (
    id INTEGER PRIMARY KEY,
    cache TEXT,
    state TEXT,
    key TEXT,
    reason TEXT,
    components TEXT
);

-- Texts that say why CUDA graphs were skipped.
CREATE TEMP TABLE torch_skips (id INTEGER PRIMARY KEY, trust INTEGER, text TEXT);

CREATE TEMP TABLE torch_configs (
    event_id INTEGER,
    run_id INTEGER,
    compile_row_id INTEGER,
    scope TEXT,
    stored TEXT, -- its settings, or the mark that stands for a long value
    digest BLOB
);

-- Those that the store lacks.
CREATE TEMP TABLE torch_new_configs (
    digest BLOB,
    scope TEXT,
    settings TEXT
);

CREATE TEMP TABLE torch_new_streams (id INTEGER PRIMARY KEY, first_event_id INTEGER);

-- Text logs that met their trace in this slice.
CREATE TEMP TABLE torch_links (
    run_id INTEGER,
    text_id INTEGER PRIMARY KEY,
    trace_id INTEGER
);

-- Compiles in which one row may now supersede another.
CREATE TEMP TABLE torch_touched (
    run_id INTEGER,
    process_id INTEGER,
    compile_id TEXT,
    has_twin INTEGER
);

CREATE TEMP TABLE torch_moves (table_name TEXT, id INTEGER, compile_row_id INTEGER);

-- What pair_steps() takes. The model's pairing.sql says what the words mean.
CREATE TEMP TABLE torch_compile_steps (
    step TEXT,
    id INTEGER,
    run_id INTEGER,
    process_id INTEGER,
    compile_id TEXT,
    trust INTEGER,
    phase TEXT,
    time_us INTEGER,
    name TEXT,
    file TEXT,
    line INTEGER,
    source TEXT DEFAULT 'torch'
);

CREATE TEMP VIEW torch_span_steps AS
SELECT
    id, run_id, process_id, thread, mark_us AS time_us, compile_id, name, detail, mark,
    forward_only, 'torch' AS source,
    CASE name
        WHEN 'torch.export' THEN 'export'
        WHEN 'fullgraph_capture' THEN 'aot_compile'
        WHEN 'compile_fx_aot' THEN 'aoti'
        WHEN 'entire_frame_compile' THEN 'precompile'
        ELSE 'load'
    END AS entry,
    CASE
        WHEN mark = 'E' THEN CASE
            WHEN name IN ('CUDAGraphNode.record', 'compile_file', 'fx_codegen_and_compile')
                OR instr(name, '_template_') OR instr(name, 'CachingAutotuner.') THEN 'tells'
        END
        WHEN name = 'async_compile.wait' THEN 'waits'
        -- These compiles have no span named dynamo. Only a precompile's load names its function.
        WHEN name IN ('torch.export', 'fullgraph_capture', 'compile_fx_aot')
            OR name = 'entire_frame_compile' AND detail IS NOT NULL THEN 'opens'
        WHEN compile_id IS NOT NULL THEN NULL
        -- A compile worker, which has no rank, unpickles graphs too.
        WHEN name IN ('AOTAutogradCache.inductor_load', 'vllm.compile_execution_fn')
            OR name = 'GraphPickler.loads' AND rank IS NOT NULL THEN 'joins'
    END AS role
FROM torch_marks
WHERE mark = 'B' OR mark = 'E'
UNION ALL
SELECT
    id, run_id, process_id, thread, time_us, compile_id, NULL, NULL,
    iif(kind = 'log', 'message', 'record'), NULL, NULL, NULL,
    iif(kind = 'dynamo_cpp_guards_str', 'seals', NULL)
FROM torch_events
WHERE kind != 'str';
