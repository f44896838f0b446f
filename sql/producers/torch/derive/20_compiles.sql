-- Opens and closes the rows of d_compiles, pairs spans, and ties each record to its compile.

DELETE FROM torch_metrics;

-- PyTorch 2.5 gives seconds. It times a failure only as the time before a restart.
INSERT INTO torch_metrics
SELECT
    e.id,
    CASE
        WHEN e.kind GLOB '*_runtime' OR m.is_runtime THEN 'runtime'
        WHEN e.kind != 'compilation_metrics' OR NOT m.is_forward THEN 'backward'
        ELSE 'forward'
    END,
    NULL,
    m.co_name,
    m.co_filename,
    m.co_firstlineno,
    -- A run-time record is opened only once its first span has ended.
    CAST(coalesce(
        iif(m.is_runtime, min(m.start_time_us, m.end_time_us - m.duration_us), NULL),
        m.start_time_us,
        round(m.start_time * 1e6)
    ) AS INTEGER),
    CAST(round(coalesce(
        m.duration_us,
        m.entire_frame_compile_time_s * 1e6,
        m.dynamo_cumulative_compile_time_us,
        m.backward_cumulative_compile_time_us,
        m.inductor_compile_time_s * 1e6,
        m.elapsed_time * 1e6,
        nullif(m.dynamo_time_before_restart_s, 0) * 1e6,
        m.end_time_us - m.start_time_us
    )) AS INTEGER),
    CAST(round(coalesce(
        m.aot_autograd_cumulative_compile_time_us, m.backend_compile_time_s * 1e6
    )) AS INTEGER),
    CAST(round(coalesce(
        m.inductor_cumulative_compile_time_us, m.inductor_compile_time_s * 1e6
    )) AS INTEGER),
    m.guard_count,
    m.graph_op_count,
    -- PyTorch 2.8 claims guarded code for a frame that it skipped, but counts no guards.
    m.has_guarded_code IS 0 OR m.has_guarded_code IS 1 AND m.guard_count_json IS 'null',
    m.config_suppress_errors IS 1,
    -- Hits are counted by the compile, so one that had both kinds says nothing of each.
    CASE
        WHEN m.aotautograd_remote_cache_hit_count > 0
            THEN iif(m.aotautograd_local_cache_hit_count > 0, NULL, 'remote')
        WHEN m.aotautograd_remote_cache_hit_count_json IS NOT NULL
            OR m.feature_usage_aot_autograd_remote_cache IS 0 THEN 'local'
    END,
    CASE
        WHEN m.inductor_fx_remote_cache_hit_count > 0
            THEN iif(m.inductor_fx_local_cache_hit_count > 0, NULL, 'remote')
        WHEN m.inductor_fx_remote_cache_hit_count_json IS NOT NULL THEN 'local'
    END,
    regexp_extract(m.fail_type, '(\w+)\W*$'),
    m.fail_reason,
    m.fail_user_frame_filename,
    m.fail_user_frame_lineno,
    -- Versions that number their format also log each graph break.
    CASE WHEN m.log_format_version IS NULL THEN json_repair(m.restart_reasons) END,
    json_repair(m.triton_kernel_compile_times_us),
    m.cudagraph_skip_reason,
    nullif(json_patch('{}', json_object(
        'torch', coalesce(m.pytorch_version, (
            SELECT json_extract(context, '$.torch_version') FROM raw_streams WHERE id = e.stream_id
        )),
        'python', regexp_extract(m.python_version, '^\S+'),
        'triton', nullif(m.triton_version, ''),
        'cuda', m.cuda_version
    )), '{}'),
    json_object(
        'cudagraphs', m.runtime_cudagraphify_time_us,
        'run-time tuning', m.runtime_triton_autotune_time_us,
        'tuning', m.compile_time_autotune_time_us,
        'kernels', m.triton_compile_time_us,
        'remote caches', coalesce(m.remote_fx_graph_cache_get_time_us, 0)
            + coalesce(m.remote_fx_graph_cache_put_time_us, 0)
            + coalesce(m.pgo_get_remote_code_state_time_us, 0)
            + coalesce(m.pgo_put_remote_code_state_time_us, 0),
        'guards', m.guard_latency_us
    ),
    json_object(
        'recompiles', e.compile_id NOT GLOB '*/0'
            AND coalesce(m.recompile_reason IS NOT NULL OR m.cache_size > 0, 1),
        -- Dynamo also restarts to change its own assumptions. Only a break has an explanation.
        'graph_breaks', m.log_format_version IS NOT NULL AND instr(m.restart_reasons, 'Explanation:'),
        'aot_autograd', m.aotautograd_local_cache_miss_count > 0,
        'fx_graph', m.inductor_fx_local_cache_miss_count > 0,
        'compile_id', e.compile_id IS NULL AND m.compile_id IS NOT NULL
    )
FROM torch_events AS e
CROSS JOIN raw_events AS r ON r.id = e.id
CROSS JOIN torch_config_fields(r.data, e.kind) AS c
-- Nine tenths of the record are configs, which are long values. Others seldom are.
CROSS JOIN torch_metric_fields(iif(
    json_array_length(r.lifts) > (c.compiler_config GLOB '{"$blob":*' IS 1)
        + (c.dynamo_config GLOB '{"$blob":*' IS 1) + (c.inductor_config GLOB '{"$blob":*' IS 1)
        + (c.functorch_config GLOB '{"$blob":*' IS 1),
    whole_data(r.data, r.lifts), r.data
), e.kind) AS m
WHERE e.kind IN (
    'compilation_metrics', 'bwd_compilation_metrics', 'compilation_metrics_runtime',
    'bwd_compilation_metrics_runtime', 'aot_autograd_backward_compilation_metrics'
);

-- Some programs log no metrics. There the end of the span must serve.
INSERT INTO torch_compile_steps (
    step, id, run_id, process_id, compile_id, trust, phase, time_us, name, file, line
)
SELECT
    iif(mark = 'B', 'begin', 'end'), id, run_id, process_id, compile_id, 3,
    iif(name = 'dynamo', 'forward', 'backward'), mark_us, NULL, NULL, NULL
FROM torch_marks
WHERE mark IN ('B', 'E') AND name IN ('dynamo', 'entire_backward_compile')
    AND compile_id IS NOT NULL
UNION ALL
SELECT 'start', id, run_id, process_id, compile_id, 3, 'forward', time_us, function, file, line
FROM torch_events
WHERE kind = 'dynamo_start'
UNION ALL
SELECT
    'result', e.id, e.run_id, e.process_id, e.compile_id, 3, m.phase,
    e.time_us - coalesce(m.duration_us, 0), m.name, m.file, m.line
FROM torch_metrics AS m
CROSS JOIN torch_events AS e ON e.id = m.id;

SELECT pair_steps('torch_compile_steps', 'torch_span_steps');

UPDATE torch_events
SET compile_row_id = coalesce(p.compile_row_id, p.step_row_id), inside = p.inside
FROM paired_records AS p
WHERE p.id = torch_events.id;

UPDATE torch_metrics
SET compile_row_id = (SELECT p.step_row_id FROM paired_records AS p WHERE p.id = torch_metrics.id);

-- A compile that was made from a span keeps the span's time: its metrics hold only a part of it.
UPDATE d_compiles
SET (
    start_us, duration_us, backend_us, inductor_us, guard_count, op_count, aot_cache_tier,
    fx_cache_tier, fail_type, fail_reason, status, eager
) = (
    SELECT
        iif(entry IS NULL, coalesce(m.start_us, d_compiles.start_us), d_compiles.start_us),
        iif(entry IS NULL, m.duration_us, d_compiles.duration_us),
        iif(entry IS NULL, m.backend_us, NULL), m.inductor_us,
        m.guard_count, m.op_count, m.aot_cache_tier, m.fx_cache_tier, m.fail_type,
        without_addresses(m.fail_reason),
        CASE WHEN m.at_limit THEN 'limit' WHEN m.fail_type IS NULL THEN status ELSE 'failed' END,
        CASE
            WHEN m.at_limit THEN m.fail_type NOT GLOB 'FailOn*'
            WHEN m.fail_type IS NULL THEN m.unguarded
            ELSE m.suppresses_errors
        END
    FROM (
        SELECT *, fail_type REGEXP '(?:Recompile|Cache)Limit'
            OR fail_reason REGEXP '^(?:Dynamo recompile limit exceeded|\w+_limit reached)' AS at_limit
        FROM torch_metrics
        WHERE id = d_compiles.event_id
    ) AS m
)
WHERE id IN (SELECT compile_row_id FROM torch_metrics);

-- Backward, run-time and limit rows name no function, so they take that of their frame.
UPDATE d_compiles
SET (name, file, line) = (
    SELECT
        coalesce(d_compiles.name, k.name), coalesce(d_compiles.file, k.file),
        coalesce(d_compiles.line, k.line)
    FROM (SELECT 1)
    LEFT JOIN d_compiles AS k ON k.id = (
        SELECT max(k.id) FROM d_compiles AS k INDEXED BY d_compiles_by_frame
        WHERE k.run_id = d_compiles.run_id AND k.process_id = d_compiles.process_id
            AND k.trust = d_compiles.trust AND k.id < d_compiles.id
            AND rtrim(k.compile_id, '0123456789') = rtrim(d_compiles.compile_id, '0123456789')
            AND k.compile_id IS NOT NULL AND k.name IS NOT NULL
    )
)
WHERE id IN (SELECT id FROM torch_compile_steps) AND (name IS NULL OR file IS NULL OR line IS NULL)
    AND (phase != 'forward' OR compile_id NOT GLOB '*/0');
