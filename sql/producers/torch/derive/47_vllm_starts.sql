-- vLLM's starts. A trace and the output each tell a part, in either order, and a load that looked
-- like a hit may turn out to have failed. So a process's starts are worked out anew from its notes.

DELETE FROM torch_vllm_processes;

WITH fresh AS MATERIALIZED (
    SELECT run_id, process_id, tag, time_us FROM d_notes
    WHERE id BETWEEN :first << 20 AND :last << 20 AND +kind = 'vllm'
)
INSERT OR IGNORE INTO torch_vllm_processes
SELECT process_id, run_id FROM fresh
UNION ALL
SELECT trace_id, run_id FROM torch_links
UNION ALL
-- What one process prints of the model holds for the later starts of all.
SELECT n.process_id, n.run_id
FROM (
    SELECT run_id, min(time_us) AS time_us FROM fresh
    WHERE tag IN ('architecture', 'settings')
    GROUP BY run_id
) AS f
CROSS JOIN d_notes AS n INDEXED BY d_notes_of_vllm
    ON n.run_id = f.run_id AND n.kind = 'vllm' AND n.trust = 2 AND n.time_us >= f.time_us - 1000000;

DELETE FROM torch_vllm_accounts;

-- A load has failed if the same line compiles straight after it.
WITH tried AS (
    SELECT
        c.*, min(n.id) >> 20 AS first_id, count(DISTINCT n.name) AS pieces,
        max(n.facts) FILTER (WHERE n.tag = 'config') AS settings
    FROM torch_vllm_processes AS p
    CROSS JOIN d_notes AS n INDEXED BY d_notes_by_run
        ON (n.run_id, n.kind, n.process_id) = (p.run_id, 'vllm', p.process_id) AND n.trust = 3
    CROSS JOIN d_compiles AS c ON c.id = n.compile_row_id
    GROUP BY c.id
), retried AS MATERIALIZED (
    SELECT *, CASE
        WHEN entry = 'aot_compile' AND lag(entry) OVER before = 'load'
            AND (lag(file) OVER before, lag(line) OVER before) = (file, line)
            AND start_us - lag(start_us + duration_us) OVER before < 1000000
        THEN lag(id) OVER before
    END AS failed_load_id
    FROM tried
    WINDOW before AS (PARTITION BY process_id ORDER BY id)
)
INSERT INTO torch_vllm_accounts (
    run_id, process_id, nth, trust, id, compile_row_id, time_us, part, state, failed_load_id,
    pieces, settings
)
SELECT
    run_id, process_id, row_number() OVER (PARTITION BY process_id ORDER BY id), 3, first_id, id,
    start_us, json_extract(settings, '$.prefix'),
    CASE entry WHEN 'load' THEN 'hit' WHEN 'aot_compile' THEN 'miss' END, failed_load_id,
    nullif(iif(entry = 'load', (
        SELECT count(*) FROM d_cache_lookups AS l
        WHERE l.id BETWEEN t.id AND t.first_id AND l.compile_row_id = t.id AND l.cache = 'fx_graph'
    ), pieces), 0),
    json_remove(settings, '$.prefix')
FROM retried AS t
WHERE id NOT IN (SELECT failed_load_id FROM retried WHERE failed_load_id IS NOT NULL);

-- A start's messages end with its total, or without one where it is saved or loaded.
WITH said AS (
    SELECT n.*, lag(n.tag, 1, 'took') OVER (PARTITION BY n.process_id ORDER BY n.id) AS before
    FROM torch_vllm_processes AS p
    CROSS JOIN d_notes AS n INDEXED BY d_notes_by_run
        ON (n.run_id, n.kind, n.process_id) = (p.run_id, 'vllm', p.process_id) AND n.trust = 2
    WHERE n.tag NOT IN ('architecture', 'settings')
), numbered AS (
    SELECT *, sum(before = 'took' OR before IN ('saved', 'loaded') AND tag != 'took')
        OVER (PARTITION BY process_id ORDER BY id) AS nth
    FROM said
)
INSERT INTO torch_vllm_accounts (
    run_id, process_id, nth, trust, id, time_us, duration_us, part, state, key, failure, pieces
)
SELECT
    run_id, process_id, nth, 2, min(id) >> 20,
    coalesce(max(time_us - amount) FILTER (WHERE tag = 'took'), min(time_us)),
    coalesce(
        max(amount) FILTER (WHERE tag = 'took'),
        iif(max(tag IN ('saved', 'loaded')), max(time_us) - min(time_us), NULL)
    ),
    max(name),
    CASE
        WHEN max(tag = 'bypass') THEN 'bypass'
        WHEN max(tag IN ('saved', 'built', 'failure')) THEN 'miss'
        WHEN max(tag IN ('loaded', 'pieces loaded')) THEN 'hit'
    END,
    coalesce(max(detail) FILTER (WHERE tag != 'begun'), max(detail)),
    max(reason), max(amount) FILTER (WHERE tag = 'pieces')
FROM numbered
GROUP BY process_id, nth;

DELETE FROM torch_vllm_starts;

-- The settings are printed by other processes than the one that compiles, and the latest count.
INSERT INTO torch_vllm_starts
SELECT
    a.id, a.run_id, a.process_id, coalesce(a.compile_row_id, iif(s.is_text, a.id, NULL)),
    a.trust = 2 AND s.is_text, a.time_us, said.duration_us,
    (
        SELECT n.name FROM d_notes AS n INDEXED BY d_notes_of_vllm
        WHERE n.run_id = a.run_id AND n.kind = 'vllm' AND n.trust = 2 AND n.tag = 'architecture'
            AND n.time_us <= said.time_us + 1000000
        ORDER BY n.time_us DESC, n.id DESC
    ),
    coalesce(a.part, said.part), coalesce(said.state, a.state), said.key,
    coalesce(said.failure, iif(a.failed_load_id, '', NULL)), a.failed_load_id,
    coalesce(a.pieces, said.pieces),
    nullif(json_patch((
        SELECT json_group_object(key, value) FROM (
            SELECT j.key, j.value, max(n.time_us + j.id * 1e-6)
            FROM (
                SELECT facts, max(time_us) AS time_us FROM d_notes INDEXED BY d_notes_of_vllm
                WHERE run_id = a.run_id AND kind = 'vllm' AND trust = 2 AND tag = 'settings'
                    AND time_us <= said.time_us + 1000000
                GROUP BY facts
            ) AS n
            CROSS JOIN json_each(n.facts) AS j
            GROUP BY j.key
        )
    ), coalesce(a.settings, '{}')), '{}'),
    NULL
FROM torch_vllm_accounts AS a
CROSS JOIN d_torch_streams AS s ON s.id = a.process_id
LEFT JOIN torch_vllm_accounts AS said
    ON (said.run_id, said.process_id, said.nth, said.trust) = (a.run_id, a.process_id, a.nth, 2)
WHERE a.trust = 3 OR NOT EXISTS (
    SELECT 1 FROM torch_vllm_accounts AS t
    WHERE (t.run_id, t.process_id, t.nth, t.trust) = (a.run_id, a.process_id, a.nth, 3)
);
