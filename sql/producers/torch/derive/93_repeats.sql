-- Drops the breaks and errors that repeat another which the step before could not match by its id.

-- A backend's refusal, once it is logged as a break; and a message that has no compile id, once
-- the process's breaks have come by a better way.
INSERT OR IGNORE INTO d_superseded
SELECT :last, 'graph_breaks', x.id, x.run_id
FROM torch_events AS e
CROSS JOIN d_notes AS x ON x.compile_row_id = e.compile_row_id AND x.kind = 'graph_breaks'
WHERE e.name = 'dynamo_graph_break_reason' AND x.id < e.id << 20 AND x.trust = 2
    AND json_extract(x.facts, '$.early')
UNION ALL
SELECT :last, 'graph_breaks', x.id, x.run_id
FROM (SELECT DISTINCT run_id, process_id FROM torch_touched) AS t
CROSS JOIN d_notes AS x INDEXED BY d_notes_stray_breaks
    ON x.run_id = t.run_id AND x.process_id = t.process_id
WHERE x.kind = 'graph_breaks' AND x.trust > 0 AND x.compile_id IS NULL AND x.trust < (
    SELECT max(y.trust) FROM d_notes AS y INDEXED BY d_notes_logged_breaks
    WHERE y.run_id = t.run_id AND y.process_id = t.process_id AND y.kind = 'graph_breaks'
        AND y.trust > 1
)
UNION ALL
-- The same, where PyTorch 2.5's trace has the reason alone.
SELECT :last, 'graph_breaks', x.id, x.run_id
FROM (SELECT DISTINCT run_id, process_id FROM torch_touched WHERE has_twin) AS t
CROSS JOIN d_notes AS x INDEXED BY d_notes_stray_breaks
    ON x.run_id = t.run_id AND x.process_id = t.process_id
WHERE x.kind = 'graph_breaks' AND x.trust > 0 AND x.compile_id IS NULL AND EXISTS (
    SELECT 1 FROM d_notes AS y INDEXED BY d_notes_restarts
    WHERE y.run_id = t.run_id AND y.process_id = t.process_id AND y.kind = 'graph_breaks'
        AND y.trust = 0 AND instr(y.reason, x.reason)
);

DELETE FROM d_notes
WHERE id IN (SELECT row_id FROM d_superseded WHERE changed_id = :last AND view_name = 'graph_breaks');

-- A text log's exception, where the trace of the same process came later and has the failure too.
DELETE FROM torch_repeats;

INSERT INTO torch_repeats
SELECT x.id, max(y.id)
FROM (SELECT DISTINCT run_id, process_id FROM torch_touched WHERE has_twin) AS t
CROSS JOIN d_errors AS x INDEXED BY d_errors_of_exceptions
    ON x.run_id = t.run_id AND x.process_id = t.process_id
CROSS JOIN d_errors AS y ON y.run_id = t.run_id AND y.process_id = t.process_id
WHERE x.uncaught IS NOT NULL AND x.traceback_id = x.id >> 20 AND x.stage != 'run'
    AND y.uncaught IS NULL AND y.trust = 3
    AND y.id BETWEEN iif(t.process_id IN (SELECT trace_id FROM torch_links), 0, :first << 20)
        AND :last << 20
    AND (
        y.type = x.type AND instr(x.message, substr(y.message, 1, 200))
        OR y.type = 'TracingFailed' AND x.stage = 'export'
    )
GROUP BY x.id;

UPDATE d_errors AS y
SET changed_id = :last, uncaught = x.uncaught, in_doubt = NULL, type = x.type,
    severity = iif(x.uncaught, 'error', y.severity),
    traceback_id = coalesce(y.traceback_id, x.traceback_id),
    message = iif(y.type = 'TracingFailed', x.message, y.message),
    gist = iif(y.type = 'TracingFailed', x.gist, y.gist)
FROM torch_repeats AS p
CROSS JOIN d_errors AS x ON x.id = p.id
WHERE y.id = p.kept_id;

INSERT OR IGNORE INTO d_superseded
SELECT :last, 'errors', x.id, x.run_id FROM torch_repeats AS p CROSS JOIN d_errors AS x USING (id);

DELETE FROM d_errors WHERE id IN (SELECT id FROM torch_repeats);
