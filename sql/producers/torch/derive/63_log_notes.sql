-- Specializations, CUDA graph skips and rounds of autotuning in a log.

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, tag, reason
)
SELECT
    id << 20, run_id, process_id, 2, compile_id, compile_row_id, time_us, 'specializations',
    regexp_extract(message, '^\S+ (\S+)'), regexp_extract(message, ' = (\S+)'),
    regexp_extract(message, '\((\w+)\)')
FROM torch_events
WHERE message GLOB 'set_replacement *' AND message REGEXP '^\S+ \S+ = -?\d+ \(';

INSERT INTO torch_skips (id, trust, text)
SELECT id, 2, message FROM torch_events WHERE message GLOB 'skipping cudagraph*due to *';

INSERT INTO d_notes (id, run_id, process_id, trust, time_us, kind, name, tag, amount, detail, facts)
SELECT
    e.id << 20, e.run_id, e.process_id, 2, e.time_us, 'kernels', f.op, 'autotune',
    f.benchmark_us + coalesce(f.precompile_us, 0) + coalesce(f.prescreen_us, 0), f.shapes,
    json_patch('{}', json_object(
        'choices', f.choices, 'winner', f.winner, 'winner_ms', f.winner_ms,
        'precompile_us', f.precompile_us
    ))
FROM torch_events AS e
CROSS JOIN raw_events AS r ON r.id = e.id
CROSS JOIN torch_log_fields(r.data) AS f
WHERE e.kind = 'autotune';

-- Before 2.5 messages have no compile id. Only the limit says how many compiles came first, and its
-- warning is of the same recompile as a message just before it that names its function.
DELETE FROM torch_log_limits;

INSERT INTO torch_log_limits
SELECT n.id, e.compile_row_id, regexp_extract(e.message, '^[^\n(]*\((\d+)\)'), coalesce((
    SELECT b.id FROM d_notes AS b
    WHERE b.name = n.name AND b.tag IS NOT 'limit' AND b.id = (
        SELECT max(m.id) FROM d_notes AS m
        WHERE (m.run_id, m.kind, m.process_id) = (n.run_id, n.kind, n.process_id)
            AND m.compile_id IS NULL AND m.id < n.id
    )
), n.id)
FROM torch_events AS e
CROSS JOIN d_notes AS n ON n.id = e.id << 20 AND n.kind = 'recompiles'
WHERE e.compile_id IS NULL AND e.message GLOB 'torch._dynamo hit config.*';

UPDATE d_notes SET trust = 2, tag = 'limit', amount = l.size, compile_row_id = l.compile_row_id
FROM torch_log_limits AS l WHERE d_notes.id = l.kept_id;

DELETE FROM d_notes WHERE id IN (SELECT id FROM torch_log_limits WHERE id != kept_id);
