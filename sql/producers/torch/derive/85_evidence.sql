-- A later PyTorch may rename or reshape a record, and its answers would then just be absent. So this
-- notes what the metrics say that the trace must hold, and counts the records that we do not know.

-- Their ids lie between those of the other notes from the same record.
INSERT INTO d_notes (id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, tag)
SELECT
    (e.id << 20) + 1200 + x.id, e.run_id, e.process_id, 3, e.compile_id, m.compile_row_id,
    e.time_us, 'expected', x.key
FROM torch_metrics AS m
CROSS JOIN json_each(m.expected) AS x
CROSS JOIN torch_events AS e ON e.id = m.id
WHERE x.value AND iif(x.key = 'recompiles', m.phase = 'forward', m.phase != 'runtime');

-- A lookup is an instant event too.
INSERT INTO d_notes (id, run_id, process_id, trust, compile_id, time_us, kind, tag, name)
SELECT
    id << 20, run_id, process_id, 3, compile_id, time_us, 'expected', 'lookup',
    iif(name GLOB 'fx*', 'fx_graph', 'aot_autograd')
FROM torch_marks
WHERE mark = 'i' AND name IN (
    'autograd_cache_hit', 'autograd_cache_miss', 'autograd_cache_bypass', 'fx_graph_cache_hit',
    'fx_graph_cache_miss', 'fx_graph_cache_bypass'
);

INSERT INTO d_torch_unknown
SELECT run_id, substr(name, 1, 200), count
FROM (
    SELECT run_id, name, count(*) AS count FROM torch_events
    WHERE kind != 'log'
    GROUP BY run_id, name
    LIMIT -1 OFFSET 0
)
WHERE substr(name, 1, 200) NOT REGEXP '(?x) _BYTECODE$ | ^(?:
    str | str_table | exception | callable | autotune | compile_subject | compiler_import | cpp_build | link | export
    | (?:bwd_|aot_autograd_backward_)?compilation_metrics(?:_runtime)? | torch_version
    | dynamo_(?:start|output_graph|guards|cpp_guards_str|error|graph_break_reason|side_effects)
    | recompile_reasons | dynamo_cache_(?:entries|bypass|exception) | precompile_cache_bypass
    | (?:aotautograd|fx_graph)_cache_(?:hit|miss|bypass|hash|pickle_failure)
    | fx_graph_(?:bundled_cache_hit|runnable) | [gp][eu]t_\w+_code_state | graph_execution
    | aot_\w+ | inductor_\w+ | (?:before|after)_\w+ | compiled_\w+ | backward_\w+ | \w+_wrapper
    | runtime_wrapper_orchestration | optimize_ddp_\w+ | graph_dump | dump_file | exported_program
    | create_unbacked_symbol | expression_created | guard_added | symbolic_shape_specialization
    | guard_on_data_dependent_error | propagate_real_tensors\w* | mis(?:sing|matched)_fake_kernel
    | make_fx_fail_partial | torch\._functorch\.config | triton_kernel_info | compiler_collective
    | compile_worker(?:_status|_sidecar_death)? | eager_compile_backwards_failure | vllm_\w+
    | recompile_refused | eager_stance
)$'
ON CONFLICT DO UPDATE SET count = count + excluded.count;
