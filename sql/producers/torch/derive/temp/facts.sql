-- Readers for what only a few records hold.

CREATE VIRTUAL TABLE temp.torch_span_args USING json_fields(
    is_backward, autotune_dtypes, autotune_choices_stats, metadata, name, dim_changed, cached, new
);

CREATE VIRTUAL TABLE temp.torch_cost_fields USING json_fields(
    runtime_cudagraphify_time_us, runtime_triton_autotune_time_us, compile_time_autotune_time_us,
    triton_compile_time_us, remote_fx_graph_cache_get_time_us, remote_fx_graph_cache_put_time_us,
    pgo_get_remote_code_state_time_us, pgo_put_remote_code_state_time_us, guard_latency_us
);

CREATE VIRTUAL TABLE temp.torch_evidence_fields USING json_fields(
    compile_id, cache_size, recompile_reason, restart_reasons, log_format_version,
    aotautograd_local_cache_miss_count, inductor_fx_local_cache_miss_count
);

-- The spans that ended in this slice, of the names that torch_span_steps picks.
CREATE TEMP VIEW torch_ended_spans AS
SELECT
    e.id AS end_id, e.time_us, e.name, s.id, s.run_id, s.process_id, s.compile_id, s.compile_row_id,
    s.start_us, s.duration_us, s.detail
FROM paired_spans AS p
CROSS JOIN torch_marks AS e ON e.id = p.id
CROSS JOIN d_spans AS s ON s.id = p.span_id;
