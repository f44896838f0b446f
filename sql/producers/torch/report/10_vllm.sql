-- Each model that vLLM started. Its ranks do the same side by side, so the slowest gives the time.
-- title: vLLM
-- columns: duration_us time Time, text text Model, outcome detail
-- shown: 4
SELECT
    *,
    coalesce(architecture || coalesce(' (' || model || ')', ''), model, name, 'a model')
        || coalesce(', ' || nullif(part, 'backbone'), '')
        || iif(pieces, ', in ' || counted(pieces, 'piece'), '')
        || iif(starts > 1, ', started ' || counted(starts, 'time'), '') AS _text,
    CASE cache
        WHEN 'hit' THEN 'loaded from vLLM''s cache'
        WHEN 'miss' THEN 'vLLM''s cache missed'
        WHEN 'load_failure' THEN 'vLLM''s cache had an entry, which failed to load'
        WHEN 'bypass' THEN 'vLLM''s cache is disabled'
        ELSE 'the records do not say what vLLM''s cache did'
    END AS _outcome
FROM (
    SELECT
        s.model, s.architecture, s.part, s.cache, s.pieces, s.reason, c.name, s.compile_row_id,
        count(*) AS starts, max(c.duration_us) AS duration_us
    FROM vllm_starts AS s
    LEFT JOIN d_compiles AS c ON c.id = s.compile_row_id
    WHERE s.run_id = :run AND in_scope(s.process_id, s.time_us)
    GROUP BY s.model, s.architecture, s.part, s.cache, c.name
)
ORDER BY compile_row_id
LIMIT 100;
