-- A build directory tells of one compile twice: in its ninja log and in a time trace. The trace's
-- row stays in d_compiles, whichever came first. A trace from an earlier build is no twin.
DELETE FROM native_pairs;
INSERT INTO native_pairs (step_id, trace_id, run_id)
SELECT DISTINCT n.id, t.id, n.run_id
FROM native_records AS r
CROSS JOIN d_native_steps AS s ON s.id = r.step_id
CROSS JOIN d_native_steps AS n ON n.run_id = s.run_id AND n.unit = s.unit
CROSS JOIN d_native_steps AS t ON t.run_id = s.run_id AND t.unit = s.unit
WHERE r.kind = 'step' AND n.origin = 'ninja_log' AND t.origin = 'time_trace'
    AND t.start_us BETWEEN n.start_us - 2000000 AND n.start_us + n.duration_us + 2000000;

UPDATE d_native_steps SET hidden = 1 WHERE id IN (SELECT trace_id FROM native_pairs);

UPDATE d_native_steps AS n SET trace_id = nearest.trace_id
FROM (
    SELECT p.step_id, p.trace_id, min(abs(t.start_us - s.start_us))
    FROM native_pairs AS p
    CROSS JOIN d_native_steps AS s ON s.id = p.step_id
    CROSS JOIN d_native_steps AS t ON t.id = p.trace_id
    GROUP BY p.step_id
) AS nearest
WHERE n.id = nearest.step_id AND n.id IN (SELECT step_id FROM native_pairs);

INSERT OR IGNORE INTO d_superseded (changed_id, view_name, row_id, run_id)
SELECT min(p.trace_id), 'compiles', p.step_id, p.run_id
FROM native_pairs AS p CROSS JOIN d_compiles AS c ON c.id = p.step_id
GROUP BY p.step_id
HAVING min(p.trace_id) > p.step_id;

DELETE FROM d_compiles WHERE id IN (SELECT step_id FROM native_pairs);
