-- Where one compile's fact arrived by several ways, keeps the rows that are trusted most.
-- The outcome depends on which rows exist, not on their order.

DELETE FROM torch_touched;

INSERT INTO torch_touched
SELECT run_id, process_id, compile_id, EXISTS (
    SELECT 1 FROM d_torch_streams AS text INDEXED BY d_torch_streams_linked
    WHERE text.process_id = t.process_id AND text.process_id != text.id
)
FROM (
    SELECT e.run_id, e.process_id, e.compile_id
    FROM (
        SELECT run_id, process_id, compile_id FROM torch_events
        UNION ALL
        SELECT run_id, process_id, compile_id FROM torch_marks
    ) AS e
    CROSS JOIN d_torch_streams AS s ON s.id = e.process_id
    WHERE s.has_logs
    UNION
    SELECT e.run_id, e.process_id, e.compile_id
    FROM torch_metrics AS m
    CROSS JOIN torch_events AS e ON e.id = m.id
    WHERE m.restart_reasons != '[]'
    UNION
    SELECT c.run_id, c.process_id, c.compile_id
    FROM torch_links AS l
    CROSS JOIN d_compiles AS c ON c.run_id = l.run_id AND c.process_id = l.trace_id
    UNION
    SELECT run_id, trace_id, NULL FROM torch_links
) AS t;

-- A trace has every failure. It has no compile at the limit in 2.5, and a text log adds none.
INSERT OR IGNORE INTO d_superseded
SELECT :last, 'compiles', x.id, x.run_id
FROM torch_touched AS t
CROSS JOIN d_compiles AS x INDEXED BY d_compiles_in_doubt
    ON x.run_id = t.run_id AND x.process_id = t.process_id AND x.compile_id IS t.compile_id
WHERE t.has_twin AND x.trust < 3 AND (x.status = 'limit' OR EXISTS (
    SELECT 1 FROM d_compiles AS y
    WHERE y.run_id = t.run_id AND y.process_id = t.process_id AND y.compile_id IS t.compile_id
        AND y.trust = 3
))
UNION ALL
SELECT :last, 'errors', x.id, x.run_id
FROM (SELECT DISTINCT run_id, process_id FROM torch_touched WHERE has_twin) AS t
CROSS JOIN d_errors AS x ON x.run_id = t.run_id AND x.process_id = t.process_id
WHERE x.trust < 3
UNION ALL
SELECT :last, 'cache_lookups', x.id, x.run_id
FROM torch_touched AS t
CROSS JOIN d_cache_lookups AS x INDEXED BY d_cache_lookups_in_doubt
    ON x.run_id = t.run_id AND x.process_id = t.process_id AND x.compile_id IS t.compile_id
WHERE t.has_twin AND x.trust < 3 AND EXISTS (
    SELECT 1 FROM d_cache_lookups AS y
    WHERE y.run_id = t.run_id AND y.process_id = t.process_id AND y.compile_id IS t.compile_id
        AND y.cache = x.cache AND y.trust > x.trust
)
UNION ALL
-- PyTorch 2.5's trace calls an inference graph a forward graph.
SELECT :last, 'artifacts', x.id, x.run_id
FROM torch_touched AS t
CROSS JOIN d_artifacts AS x INDEXED BY d_artifacts_in_doubt
    ON x.run_id = t.run_id AND x.process_id = t.process_id AND x.compile_id IS t.compile_id
WHERE x.trust < 3 AND x.trust < 2 + t.has_twin AND EXISTS (
    SELECT 1 FROM d_artifacts AS y
    WHERE y.run_id = t.run_id AND y.process_id = t.process_id AND y.compile_id IS t.compile_id
        AND y.trust > x.trust AND (
            y.name = x.name
            OR replace(y.stage, 'inference', 'forward') = replace(x.stage, 'inference', 'forward')
        )
)
UNION ALL
-- This reads only the notes that go, however often the compile id has been used.
SELECT :last, x.kind, x.id, x.run_id
FROM torch_touched AS t
CROSS JOIN (
    VALUES ('graph_breaks'), ('recompiles'), ('specializations'), ('cudagraph_skips')
) AS k
CROSS JOIN d_notes AS x INDEXED BY d_notes_by_trust
    ON x.run_id = t.run_id AND x.process_id = t.process_id AND x.compile_id IS t.compile_id
        AND x.kind = k.column1
WHERE x.kind IN ('graph_breaks', 'recompiles', 'specializations', 'cudagraph_skips') AND x.trust < (
    SELECT y.trust FROM d_notes AS y INDEXED BY d_notes_by_trust
    WHERE y.run_id = t.run_id AND y.process_id = t.process_id AND y.compile_id IS t.compile_id
        AND y.kind = k.column1
        AND y.kind IN ('graph_breaks', 'recompiles', 'specializations', 'cudagraph_skips')
    ORDER BY y.trust DESC
);

DELETE FROM d_compiles
WHERE id IN (SELECT row_id FROM d_superseded WHERE changed_id = :last AND view_name = 'compiles');

DELETE FROM d_errors
WHERE id IN (SELECT row_id FROM d_superseded WHERE changed_id = :last AND view_name = 'errors');

DELETE FROM d_cache_lookups
WHERE id IN (
    SELECT row_id FROM d_superseded WHERE changed_id = :last AND view_name = 'cache_lookups'
);

DELETE FROM d_artifacts
WHERE id IN (SELECT row_id FROM d_superseded WHERE changed_id = :last AND view_name = 'artifacts');

DELETE FROM d_notes
WHERE id IN (
    SELECT row_id FROM d_superseded
    WHERE changed_id = :last
        AND view_name IN ('graph_breaks', 'recompiles', 'specializations', 'cudagraph_skips')
);
