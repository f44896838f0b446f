-- How steps ended. Should a stream say so twice, the last word stands.
UPDATE d_native_steps AS s SET
    status = iif(json_extract(r.data, '$.fail_type') IS NULL, 'ok', 'failed'),
    duration_us = json_extract(r.data, '$.duration_us'),
    cpu_us = json_extract(r.data, '$.cpu_us'),
    peak_memory_bytes = json_extract(r.data, '$.peak_memory_bytes'),
    exit_code = coalesce(
        json_extract(r.data, '$.exit_code'), 128 + json_extract(r.data, '$.signal')
    ),
    signal = json_extract(r.data, '$.signal'),
    warnings = json_extract(r.data, '$.warnings'),
    errors = json_extract(r.data, '$.errors'),
    looked_up = json_extract(r.data, '$.cache_state') IN ('hit', 'miss')
        AND json_extract(r.data, '$.cache') IS NULL,
    cache = iif(json_extract(r.data, '$.cache') = 'sccache', 'sccache', NULL),
    fail_type = json_extract(r.data, '$.fail_type'),
    fail_reason = json_extract(r.data, '$.fail_reason'),
    profile_fault = json_extract(r.data, '$.profile_fault')
FROM (
    SELECT step_id, max(id), data FROM native_records
    WHERE kind IN ('step', 'step_end') GROUP BY step_id
) AS r
WHERE s.id = r.step_id AND s.id IN (SELECT step_id FROM native_records);

UPDATE d_compiles AS c SET (
    status, duration_us, cpu_us, peak_memory_bytes, exit_code, fail_type, fail_reason
) = (
    SELECT status, duration_us, cpu_us, peak_memory_bytes, exit_code, fail_type, fail_reason
    FROM d_native_steps AS s WHERE s.id = c.id
), event_id = r.id, changed_id = r.id
FROM (
    SELECT step_id, max(id) AS id FROM native_records
    WHERE kind IN ('step', 'step_end') GROUP BY step_id
) AS r
WHERE c.id = r.step_id AND c.id IN (SELECT step_id FROM native_records);

INSERT INTO d_cache_lookups (
    id, run_id, process_id, compile_id, compile_row_id, time_us, cache, state, tier, reason
)
SELECT r.id, r.run_id, r.process_id, s.id, s.id, s.start_us, coalesce(s.cache, 'ccache'),
    json_extract(r.data, '$.cache_state'),
    json_extract(r.data, '$.cache_location'),
    json_extract(r.data, '$.cache_reason')
FROM native_records AS r CROSS JOIN d_native_steps AS s ON s.id = r.step_id
WHERE r.kind IN ('step', 'step_end') AND json_extract(r.data, '$.cache_state') IS NOT NULL;

INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, severity, type, file,
    line, message, code
)
SELECT r.id << 20, r.run_id, r.process_id, r.id,
    iif(s.action = 'compile', s.id, NULL),
    iif(s.action = 'compile', s.id, NULL),
    r.time_us,
    iif(json_extract(r.data, '$.type') = 'warning', 'warning', 'error'),
    json_extract(r.data, '$.type'),
    json_extract(r.data, '$.file'),
    json_extract(r.data, '$.line'),
    json_extract(r.data, '$.message'),
    json_extract(r.data, '$.code')
FROM native_records AS r CROSS JOIN d_native_steps AS s ON s.id = r.step_id
WHERE r.kind = 'diagnostic';

-- A failure that printed no error, as when the compiler is killed, is an error all the same.
INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, type, file, message
)
SELECT r.id << 20, r.run_id, r.process_id, r.id,
    iif(s.action = 'compile', s.id, NULL),
    iif(s.action = 'compile', s.id, NULL),
    r.time_us,
    json_extract(r.data, '$.fail_type'),
    s.file,
    json_extract(r.data, '$.fail_reason')
FROM native_records AS r CROSS JOIN d_native_steps AS s ON s.id = r.step_id
WHERE r.kind IN ('step', 'step_end') AND s.action IN ('compile', 'link')
    AND json_extract(r.data, '$.fail_type') IS NOT NULL
    AND coalesce(json_extract(r.data, '$.errors'), 0) = 0;

INSERT INTO d_notes (id, run_id, process_id, trust, compile_row_id, time_us, kind, name, facts)
SELECT r.id << 20, r.run_id, r.process_id, 3, r.step_id, r.time_us, 'cuda_kernels',
    json_extract(r.data, '$.name'), json_remove(r.data, '$.name')
FROM native_records AS r
WHERE r.kind = 'cuda_kernel';
