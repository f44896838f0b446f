-- One row per cache lookup. PyTorch logs a lookup up to three times, but always as an artifact.

INSERT INTO torch_lookups
SELECT
    l.id, l.trust, l.cache, l.state, l.key, l.reason, l.saved_us, store_key(e.run_id, l.components),
    l.cache = 'fx_graph' AND instr(l.components, 'fx_kwargs[is_backward]: True"'),
    CASE WHEN l.cache = 'fx_graph' AND instr(l.components, '[triton.cudagraphs]: True"')
        THEN l.components REGEXP 'device\(type=''(?!cpu)'
    END
FROM (
    SELECT
        e.id, 3 AS trust, iif(e.name GLOB 'fx_*', 'fx_graph', 'aot_autograd') AS cache,
        coalesce(
            regexp_extract(e.name, '_(hit|miss|bypass)$'),
            regexp_extract(info.cache_state, '^(?:hit|miss|bypass)$')
        ) AS state,
        info.key,
        coalesce(info.cache_bypass_reason, nullif(info.cache_status_detailed, 'hit')) AS reason,
        CAST(coalesce(info.time_saved_ns / 1000, info.time_saved_ms * 1000) AS INTEGER) AS saved_us,
        info.components_json AS components
    FROM torch_records AS e
    CROSS JOIN torch_lookup_fields(e.payload) AS info
    WHERE e.kind = 'artifact' AND e.name IN (
        'aotautograd_cache_hit', 'aotautograd_cache_miss', 'aotautograd_cache_bypass',
        'aotautograd_cache_hash', 'fx_graph_cache_hit', 'fx_graph_cache_miss',
        'fx_graph_cache_bypass', 'fx_graph_cache_hash', 'fx_graph_bundled_cache_hit'
    )
    UNION ALL
    SELECT id, 2, cache, state, key, reason, NULL, components FROM torch_logged_lookups
    ORDER BY 1
    LIMIT -1 OFFSET 0
) AS l
CROSS JOIN torch_events AS e ON e.id = l.id;

INSERT INTO d_cache_lookups (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, cache, state, direction,
    nested, name, base_name, saved_us, key, reason, chunks
)
SELECT
    e.id, e.run_id, e.process_id, l.trust, e.compile_id, e.compile_row_id, e.time_us, l.cache,
    l.state,
    CASE
        WHEN l.cache = 'aot_autograd' THEN 'forward'
        WHEN l.chunks IS NOT NULL THEN iif(l.is_backward, 'backward', 'forward')
        WHEN l.trust = 3 THEN own.phase
    END,
    e.inside IS 'AOTAutogradCache.inductor_load',
    own.name, regexp_extract(own.file, '[^/]*$'),
    iif(l.state = 'hit', l.saved_us, NULL), l.key, rtrim(without_addresses(l.reason), char(10, 32)),
    l.chunks
FROM torch_lookups AS l
CROSS JOIN torch_events AS e ON e.id = l.id
LEFT JOIN d_compiles AS own ON own.id = e.compile_row_id;
