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

-- Before 2.5 the warning has no compile id, and only the limit says how many compiles came first.
UPDATE d_notes
SET amount = regexp_extract(e.message, '^[^\n(]*\((\d+)\)')
FROM torch_events AS e
WHERE d_notes.id = e.id << 20 AND d_notes.kind = 'recompiles' AND e.compile_id IS NULL
    AND e.message GLOB 'torch._dynamo hit config.*';
