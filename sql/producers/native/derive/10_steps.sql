-- A step_start opens a step, and the stream's records up to the next one belong to it. A `step`
-- is a step_start and a step_end in one.
DELETE FROM native_records;
INSERT INTO native_records (id, run_id, process_id, time_us, kind, data)
SELECT id, run_id, stream_id, time_us, kind, whole_data(data, lifts)
FROM raw_events
WHERE id BETWEEN :first AND :last AND source = 'native'
    AND kind IN ('step', 'step_start', 'step_end', 'diagnostic', 'profile', 'spans', 'cuda_kernel');

INSERT OR IGNORE INTO d_native_steps (
    id, run_id, process_id, origin, action, start_us, unit, identity, name, file, output,
    directory, compiler, command
)
SELECT id, run_id, process_id,
    coalesce(json_extract(data, '$.origin'), 'launcher'),
    coalesce(json_extract(data, '$.action'), 'compile'),
    time_us,
    json_extract(data, '$.unit'),
    json_extract(data, '$.identity'),
    json_extract(data, '$.name'),
    json_extract(data, '$.file'),
    json_extract(data, '$.output'),
    json_extract(data, '$.directory'),
    json_extract(data, '$.compiler'),
    CASE WHEN json_extract(data, '$.action') <> 'compile' THEN json_extract(data, '$.command') END
FROM native_records
WHERE kind IN ('step', 'step_start')
ORDER BY id;

UPDATE native_records AS r SET step_id = (
    SELECT max(s.id) FROM d_native_steps AS s
    WHERE s.run_id = r.run_id AND s.process_id = r.process_id AND s.id <= r.id
);
DELETE FROM native_records WHERE step_id IS NULL OR (kind = 'step' AND step_id <> id);

INSERT INTO d_compiles (
    id, run_id, process_id, changed_id, source, compile_id, phase, status, name, file, start_us,
    command
)
SELECT s.id, s.run_id, s.process_id, s.id, 'native', s.id, 'native', 'unfinished', s.name, s.file,
    s.start_us, json_extract(r.data, '$.command')
FROM native_records AS r CROSS JOIN d_native_steps AS s ON s.id = r.id
WHERE s.action = 'compile';
