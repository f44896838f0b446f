-- What vLLM's trace records and messages say of a start. The next step puts them together.

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_row_id, time_us, kind, tag, name, facts
)
SELECT
    id << 20, run_id, process_id, 3, compile_row_id, time_us, 'vllm',
    iif(name = 'vllm_compilation_config', 'config', 'piece'),
    json_extract(facts, '$.submod_name'), facts
FROM (
    SELECT id, run_id, process_id, compile_row_id, time_us, name, json_repair(payload) AS facts
    FROM torch_records
    WHERE name IN ('vllm_compilation_config', 'vllm_piecewise_compile_start')
    LIMIT -1 OFFSET 0
)
WHERE json_type(facts) = 'object' AND length(facts) < 65536
UNION ALL
SELECT
    e.id << 20, e.run_id, e.process_id, 3, e.compile_row_id, e.time_us, 'vllm', 'guards', NULL, NULL
FROM torch_events AS e
WHERE e.kind = 'dynamo_cpp_guards_str' AND e.id IN (
    SELECT id FROM torch_stack_frames WHERE file GLOB '*/vllm/compilation/decorators.py'
);

-- The settings are those that vLLM hashes into its cache key. The others could only mislead.
INSERT INTO d_notes (
    id, run_id, process_id, trust, time_us, kind, tag, name, amount, reason, detail, facts
)
SELECT
    id << 20, run_id, process_id, 2, time_us, 'vllm', tag,
    iif(tag = 'architecture', regexp_extract(text, ': (\S+)'), part),
    CASE tag
        WHEN 'took' THEN CAST(round(1e6 * regexp_extract(text, ' ([\d.]+) s in total')) AS INTEGER)
        WHEN 'pieces' THEN regexp_extract(text, 'num_submods=(\d+)|artifacts: (\d+) entries')
    END,
    CASE tag WHEN 'failure' THEN coalesce(regexp_extract(text, ', reason: (.*)'), '') END,
    regexp_extract(text, '/torch_aot_compile/(\w+)|/torch_compile_cache/([0-9a-f]{8,})/'),
    CASE tag WHEN 'settings' THEN (
        SELECT json_group_object(
            replace(coalesce(regexp_extract(value, '^(\w+)[''=]'), 'version'), 'seq_len', 'model_len'),
            regexp_replace(value, '^\w+(?:'': |=)(?:torch\.|<\w+\.)?|: [^:]*>$|[''\[\]]', '')
        )
        FROM json_each(regexp_all(text,
            '(?<=engine \()v[\w.+]+|(?<=[ ''])(?:model|dtype|revision|quantization|kv_cache_dtype'
            || '|max_(?:seq_len|model_len|num_seqs|num_batched_tokens)|enable_lora|max_lora_rank'
            || '|(?:tensor|pipeline|data)_parallel_size|enforce_eager|cudagraph_mode|compile_sizes'
            || '|compile_ranges_endpoints|use_inductor_graph_partition|custom_ops)(?:'': |=)'
            || '(?:\[[^\]]{0,999}\]|<[^>]{0,99}>|''[^'']{0,999}''|[\w.-]*\w)'
        ))
    ) END
FROM (
    SELECT *, CASE
        WHEN text GLOB 'Resolved architecture: *' THEN 'architecture'
        WHEN text GLOB 'Initializing a V1 LLM engine *' OR text GLOB 'non-default args: *'
            OR text GLOB 'Chunked prefill is enabled with *' THEN 'settings'
        WHEN text GLOB 'Starting torch.compile*' OR text GLOB 'Using cache directory: *'
            OR text GLOB 'Dynamo bytecode transform time: *' THEN 'begun'
        WHEN text GLOB 'vLLM''s torch.compile cache is disabled*' THEN 'bypass'
        WHEN text GLOB 'Directly load AOT compilation *' THEN 'loaded'
        WHEN text GLOB 'Directly load the compiled graph*' THEN 'pieces loaded'
        WHEN text GLOB 'Compiling model again due to a load failure *' THEN 'failure'
        WHEN text GLOB 'Compiling a graph for *' THEN 'built'
        WHEN text GLOB 'collected artifacts: *' OR text GLOB 'reconstructed serializable fn *'
            THEN 'pieces'
        WHEN text GLOB 'saved AOT compiled function to *' THEN 'saved'
        WHEN text GLOB 'torch.compile t[ao]* s in total*' THEN 'took'
    END AS tag
    FROM (
        SELECT
            e.id, e.run_id, e.process_id, e.time_us,
            regexp_extract(e.message, '^\[(\w+)\] ') AS part,
            regexp_extract(e.message, '^(?:\[\w+\] )?(.*)') AS text
        FROM torch_events AS e
        CROSS JOIN raw_events AS r ON r.id = e.id
        WHERE e.kind = 'log' AND e.name IS NULL AND json_extract(r.data, '$.logger') GLOB 'vllm*'
        LIMIT -1 OFFSET 0
    )
    LIMIT -1 OFFSET 0
)
WHERE tag IS NOT NULL;
