-- For the causes of causes/failures.sql. The tests of crashes in tests/torch, tests/libraries and
-- tests/gpu apply each. One that is `in_code` is an edit at the failure's line, and so not offered in a library.
WITH remedies (cause, kind, in_code, advice, settings) AS (VALUES
    ('size_fixed', 'keeps_results', 1,
        'Mark the size with maybe_mark_dynamic, or for export with Dim.AUTO. The graph then holds '
        || 'for this size alone.', '{}'),
    ('symbolic_float', 'keeps_results', 0,
        'Set torch._dynamo.config.specialize_float = True. Each value of any float then compiles its '
        || 'own graph, so do that only if they are few.', '{"torch._dynamo.config.specialize_float": true}'),
    ('fake_kernel_wrong', 'keeps_results', 0,
        'See that the fake kernel of {operator} returns the sizes, strides and dtype that the operator does, '
        || 'which torch.library.opcheck tests. Then delete {entries}: the cache''s key lacks the fake '
        || 'kernel, so a hit would repeat the crash.', '{}'),
    ('cached_code', 'keeps_results', 0,
        'Delete {entries}, so that the code is compiled again. If it then crashes alike, the cache was '
        || 'not to blame.', '{}'),
    ('cache_damaged', 'keeps_results', 0, 'Delete {damaged}, which is then built again.', '{}'),
    ('cache_damaged', 'keeps_results', 0,
        'The message does not name the file, so empty {cache}''s cache, or point TORCHINDUCTOR_CACHE_DIR '
        || 'and TRITON_CACHE_DIR at new folders. All is then compiled again.', '{}'),
    ('cache_folder', 'keeps_results', 0,
        'Point TORCHINDUCTOR_CACHE_DIR and TRITON_CACHE_DIR at folders of this job''s own, on a local '
        || 'disk that has room and lets programs run. All is then compiled again.', '{}'),
    ('toolchain', 'keeps_results', 0,
        'Install the headers of this Python, as python3-dev or python3-devel does, or add the folder that '
        || 'has {python_header} to CPATH.', '{}'),
    ('toolchain', 'keeps_results', 0, 'Install {header}, or add the folder that has it to CPATH.', '{}'),
    ('toolchain', 'keeps_results', 0,
        'Install {library}, or add the folder that has a file of just that name to LIBRARY_PATH.', '{}'),
    ('toolchain', 'keeps_results', 0, 'Install a compiler, or set {variable} to the path of one.', '{}'),
    ('generated_code', 'trades_run_time', 0,
        'Until PyTorch is fixed, compile this function with backend="aot_eager", which generates no code.', '{}'),
    ('shared_memory', 'changes_results', 0,
        'Give the {own_kernel} kernel smaller block sizes or fewer num_stages, at its launch or in its '
        || 'configs. It can then be slower, and round otherwise.', '{}'),
    ('shared_memory', 'changes_results', 0,
        'Give {template} smaller blocks, as with kernel_options={"BLOCK_M": 32, "BLOCK_N": 32}. Its backward '
        || 'has BLOCK_M1, BLOCK_N1, BLOCK_M2 and BLOCK_N2. It can then be slower, and round otherwise.', '{}'),
    ('gpu_fault', 'keeps_results', 0,
        'Run the job once with {blocking}, which is slower. The report then gives the call that faulted.', '{}'),
    ('cudagraph_overwritten', 'keeps_results', 0,
        'Outside the compiled function, clone() each {output} that you keep past the next compiled call.', '{}'),
    ('cudagraph_overwritten', 'changes_results', 0,
        'To accumulate gradients, first set each parameter''s {gradient} to zeros, and clear them with '
        || 'zero_grad(set_to_none=False). The optimizer then also steps a parameter that got no gradient.', '{}'),
    ('cudagraph_capture', 'keeps_results', 0,
        'Define {recorded} with tags=(torch.Tag.cudagraph_unsafe,), so that it runs outside the CUDA graph.', '{}'),
    ('gpu_dtype', 'changes_results', 0,
        'Use a dtype that this GPU has in its place, such as float16. It has another range and precision.', '{}')
)
SELECT cause, advice || tag AS text, iif(in_code, NULL, advice || tag) AS setting_text, settings,
    iif(settings = '{}', NULL, kind) AS setting_kind
FROM remedies
JOIN d_remedy_kinds USING (kind)
WHERE settings = '{}' OR EXISTS (SELECT 1 FROM d_errors WHERE run_id = :run AND instr(gist, 'SymFloat'));
