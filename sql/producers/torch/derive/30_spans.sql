-- Pairs the begin and end records of spans. The triggers in temp.sql keep each thread's stack.
-- An FX cache hit passes through too, to learn which span it is in.

INSERT INTO torch_span_steps
SELECT
    mark, id, run_id, process_id, thread, compile_id,
    CASE WHEN mark = 'B' THEN (
        SELECT max(c.id) FROM d_compiles AS c
        WHERE c.run_id = m.run_id AND c.process_id = m.process_id AND c.compile_id = m.compile_id
            AND c.id <= m.id AND c.phase != 'runtime' AND c.trust = 3
    ) END,
    mark_us, name, detail
FROM torch_marks AS m
WHERE mark IN ('B', 'E')
UNION ALL
SELECT NULL, id, run_id, process_id, thread, NULL, NULL, NULL, NULL, NULL
FROM torch_events
WHERE kind = 'artifact' AND name IN ('fx_graph_cache_hit', 'fx_graph_bundled_cache_hit')
ORDER BY 2;
