-- Specializations and CUDA graph skips in log messages.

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
SELECT id, 2, message FROM torch_events WHERE message GLOB 'skipping cudagraphs due to *';
