-- Stores vLLM's starts as compiles, lookups and configs, in place of what was known before.

INSERT OR IGNORE INTO d_superseded
SELECT :last, 'cache_lookups', n.id >> 20, n.run_id
FROM torch_vllm_stored AS n
WHERE n.id >> 20 NOT IN (SELECT id FROM torch_vllm_starts)
UNION ALL
SELECT :last, 'compiles', n.compile_row_id, n.run_id
FROM torch_vllm_stored AS n
WHERE n.trust = 2 AND n.id >> 20 NOT IN (SELECT id FROM torch_vllm_starts WHERE is_text);

DELETE FROM d_config_uses
WHERE (run_id, compile_row_id) IN (SELECT run_id, compile_row_id FROM torch_vllm_stored)
    AND (SELECT f.scope FROM d_configs AS f WHERE f.id = config_id) = 'vllm';

DELETE FROM d_notes WHERE id IN (SELECT id FROM torch_vllm_stored);

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_row_id, time_us, kind, name, tag, amount, reason, detail,
    facts
)
SELECT
    (id << 20) + 1, run_id, process_id, iif(is_text, 2, 3), compile_row_id, time_us, 'vllm_starts',
    json_extract(settings, '$.model'), iif(failure IS NULL, state, 'load_failure'), pieces,
    nullif(failure, ''), architecture, json_object('part', part, 'duration_us', duration_us)
FROM torch_vllm_starts;

INSERT INTO d_compiles (
    id, run_id, process_id, changed_id, trust, source, phase, entry, status, name, start_us,
    duration_us, event_id
)
SELECT
    id, run_id, process_id, :last, 2, 'torch', 'forward', iif(state = 'hit', 'load', 'aot_compile'),
    iif(duration_us IS NULL, 'unfinished', 'ok'),
    coalesce(architecture, json_extract(settings, '$.model'), 'a vLLM model')
        || coalesce('.' || nullif(part, 'backbone'), ''),
    time_us, duration_us, id
FROM torch_vllm_starts
WHERE is_text
ON CONFLICT (id) DO UPDATE
SET changed_id = :last, entry = excluded.entry, status = excluded.status, name = excluded.name,
    start_us = excluded.start_us, duration_us = excluded.duration_us
WHERE status != 'failed';

UPDATE d_compiles
SET changed_id = :last, status = 'failed', fail_type = 'LoadFailure',
    fail_reason = nullif(s.failure, '')
FROM torch_vllm_starts AS s
WHERE d_compiles.id = s.failed_load_id;

INSERT INTO torch_configs
SELECT id, run_id, compile_row_id, 'vllm', settings, digest('vllm' || settings)
FROM torch_vllm_starts
WHERE settings IS NOT NULL AND compile_row_id IS NOT NULL;

UPDATE torch_vllm_starts
SET chunks = store_key(run_id, (
    SELECT json_group_array(printf('[%s] %s: %s', lower(hex(digest(text))), key, text))
    FROM (
        SELECT key, iif(type IN ('true', 'false', 'null'), type, value) AS text
        FROM json_each(settings)
        ORDER BY key
    )
));

REPLACE INTO d_cache_lookups (
    id, run_id, process_id, compile_id, compile_row_id, time_us, cache, state, direction, tier,
    name, base_name, key, reason, chunks
)
SELECT
    s.id, s.run_id, s.process_id, c.compile_id, c.id, s.time_us, 'vllm', s.state, 'forward',
    iif(s.state = 'hit', 'local', NULL), c.name, coalesce(regexp_extract(c.file, '[^/]*$'), ''),
    iif(s.state = 'bypass', NULL, s.key),
    CASE
        WHEN s.failure IS NOT NULL THEN 'load_failure' || coalesce(': ' || nullif(s.failure, ''), '')
        WHEN s.state = 'bypass' THEN 'vLLM''s compile cache is disabled'
    END,
    s.chunks
FROM torch_vllm_starts AS s
LEFT JOIN d_compiles AS c ON c.id = s.compile_row_id
WHERE s.state IS NOT NULL;
