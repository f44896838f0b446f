-- One row per cache lookup. PyTorch logs a lookup up to three times, but always as an artifact.

INSERT INTO torch_lookups
SELECT
    e.id, 3, iif(e.name GLOB 'fx_*', 'fx_graph', 'aot_autograd'),
    coalesce(
        regexp_extract(e.name, '_(hit|miss|bypass)$'),
        regexp_extract(info.cache_state, '^(?:hit|miss|bypass)$')
    ),
    info.key,
    coalesce(info.cache_bypass_reason, nullif(info.cache_status_detailed, 'hit')),
    CAST(coalesce(info.time_saved_ns / 1000, info.time_saved_ms * 1000) AS INTEGER),
    json_chunks(info.components_json)
FROM torch_records AS e
CROSS JOIN torch_lookup_fields(e.payload) AS info
WHERE e.kind = 'artifact' AND e.name IN (
    'aotautograd_cache_hit', 'aotautograd_cache_miss', 'aotautograd_cache_bypass',
    'aotautograd_cache_hash', 'fx_graph_cache_hit', 'fx_graph_cache_miss', 'fx_graph_cache_bypass',
    'fx_graph_cache_hash', 'fx_graph_bundled_cache_hit'
);

INSERT OR IGNORE INTO d_chunks (digest, items)
SELECT digest(k.value), k.value
FROM torch_lookups AS l
CROSS JOIN json_each(l.components) AS k;

INSERT INTO d_cache_lookups (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, cache, state, direction,
    nested, name, base_name, saved_us, key, reason, chunks
)
SELECT
    e.id, e.run_id, e.process_id, l.trust, e.compile_id, e.compile_row_id, e.time_us, l.cache,
    l.state,
    CASE
        WHEN l.cache = 'aot_autograd' THEN 'forward'
        WHEN l.components IS NOT NULL
            THEN iif(instr(l.components, 'fx_kwargs[is_backward]: True"'), 'backward', 'forward')
        WHEN l.trust = 3 THEN own.phase
    END,
    e.inside IS 'AOTAutogradCache.inductor_load',
    own.name, regexp_extract(own.file, '[^/]*$'),
    iif(l.state = 'hit', l.saved_us, NULL), l.key, rtrim(without_addresses(l.reason), char(10, 32)),
    (
        SELECT nullif(json_group_array(c.id), '[]')
        FROM json_each(l.components) AS k
        CROSS JOIN d_chunks AS c ON c.digest = digest(k.value)
    )
FROM torch_lookups AS l
CROSS JOIN torch_events AS e ON e.id = l.id
LEFT JOIN d_compiles AS own ON own.id = e.compile_row_id;

INSERT OR IGNORE INTO d_chunk_uses
SELECT l.run_id, k.value
FROM torch_lookups AS t
CROSS JOIN d_cache_lookups AS l ON l.id = t.id
CROSS JOIN json_each(l.chunks) AS k;
