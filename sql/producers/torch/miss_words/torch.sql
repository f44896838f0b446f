-- For PyTorch's caches and vLLM's.
SELECT 'torch' AS source, column1 AS topic, column2 AS cache, column3 AS title, column4 AS advice
FROM (VALUES
    ('bypass', NULL, 'Bypass: PyTorch did not try the cache', NULL),
    ('bypass', 'vllm', 'Bypass: vLLM did not try its cache', NULL),
    ('same_key', NULL, 'The same key missed again: the cache was empty or the entry was evicted',
        'Check that TORCHINDUCTOR_CACHE_DIR is the same and outlives the job. Old versions of '
        || 'PyTorch, such as 2.5, log a guard miss in the same way.'),
    ('same_key', 'vllm', 'The same key missed again: the cache was empty or the entry was evicted',
        NULL),
    ('guard_miss', NULL, 'Guard miss: the key was found, but no entry''s shape guards held',
        'The sizes are outside the range that the cached graphs were compiled for. The new entry is '
        || 'stored beside them.'),
    ('load_failure', NULL, 'The entry was found, but did not load', NULL),
    ('unknown', NULL, 'The log does not show why',
        'It lacks the function or the components that differ. Record both runs with `compilog run`, '
        || 'or add TORCH_LOGS=+torch._functorch._aot_autograd.autograd_cache to TORCH_TRACE.'),
    ('unknown', 'vllm', 'The log does not show why',
        'No setting that both runs logged differs. vLLM also hashes its sources and environment.'),
    ('stand_in', NULL, 'by the FX graph''s components, since the log lacks AOTAutograd''s', NULL),
    ('no_lookup', NULL, NULL,
        'Only the inductor backend uses PyTorch''s caches, and only while they are enabled.')
)
WHERE column1 != 'no_lookup'
    OR EXISTS (SELECT 1 FROM d_compiles WHERE run_id = :run AND source = 'torch');
