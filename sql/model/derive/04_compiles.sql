-- Compiles, recompiles and diagnostics.

INSERT INTO d_compiles (
    id, run_id, process_id, changed_id, source, compile_id, phase, status, name, file, line,
    start_us, parent_id
)
SELECT
    id, run_id, process_id, id, ifnull(source, 'unknown'), compile_id, 'forward', 'unfinished',
    json_extract(data, '$.name'), json_extract(data, '$.file'), json_extract(data, '$.line'),
    time_us, parent_id
FROM neutral_records
WHERE kind = 'compile_begin' AND fault IS NULL;

INSERT INTO d_notes (id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind,
    reason, facts)
SELECT id << 20, run_id, process_id, 3, compile_id, id, time_us, 'recompiles',
    json_extract(data, '$.reason'), (
        SELECT nullif(json_group_object(f.key, substr(f.value, 1, 1024)), '{}')
        FROM json_each(data, '$.facts') AS f WHERE f.type = 'text'
    )
FROM neutral_records
WHERE kind = 'compile_begin' AND fault IS NULL AND json_extract(data, '$.reason') IS NOT NULL;

INSERT INTO d_subjects (id, run_id, process_id, user_file, user_line, is_direct)
SELECT
    id, run_id, process_id, json_extract(data, '$.user_file'), json_extract(data, '$.user_line'),
    is_users(json_extract(data, '$.file'))
FROM neutral_records
WHERE kind = 'compile_begin' AND fault IS NULL AND json_extract(data, '$.user_file') IS NOT NULL;

UPDATE d_compiles
SET changed_id = e.id, event_id = e.id, status = json_extract(e.data, '$.status'),
    duration_us = iif(e.time_us - start_us BETWEEN 0 AND 1 << 53, e.time_us - start_us, NULL)
FROM neutral_records AS e
WHERE e.kind = 'compile_end' AND d_compiles.id = e.row_id
    AND d_compiles.id IN (SELECT row_id FROM neutral_records);

-- A record may follow the end of its compile, unless the id has stood for several.
UPDATE neutral_records AS e
SET row_id = (
    SELECT iif(count(*) = 1, min(id), NULL) FROM (
        SELECT c.id FROM d_compiles AS c INDEXED BY d_compiles_by_key
        WHERE (c.run_id, c.process_id, c.compile_id) = (e.run_id, e.process_id, e.compile_id)
            AND c.phase = 'forward' AND c.trust = 3 AND c.id < e.id
        LIMIT 2
    )
)
WHERE kind IN ('cache_lookup', 'diagnostic') AND fault IS NULL AND row_id IS NULL;

INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, severity, type, file,
    line, message
)
SELECT
    e.id << 20, e.run_id, e.process_id, e.id, c.compile_id, c.id, e.time_us,
    ifnull(json_extract(e.data, '$.severity'), 'error'), json_extract(e.data, '$.type'),
    ifnull(json_extract(e.data, '$.file'), substr(c.file, 1, 4096)),
    ifnull(json_extract(e.data, '$.line'),
        iif(json_extract(e.data, '$.file') IS NULL, c.line, NULL)), json_extract(e.data, '$.message')
FROM neutral_records AS e
LEFT JOIN d_compiles AS c ON c.id = e.row_id
WHERE e.kind = 'diagnostic' AND e.fault IS NULL;

-- A failure that reported no error is one all the same, until a late error takes its place.
INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, file, line, message
)
SELECT
    e.id << 20, e.run_id, e.process_id, e.id, c.compile_id, c.id, e.time_us, c.file, c.line,
    'The compiler reported no error for it.'
FROM neutral_records AS e
CROSS JOIN d_compiles AS c ON c.id = e.row_id
WHERE e.kind = 'compile_end' AND c.status = 'failed' AND NOT EXISTS (
    SELECT 1 FROM d_errors AS r INDEXED BY d_errors_of_compile
    WHERE r.compile_row_id = c.id AND r.severity = 'error' AND r.id < e.id << 20
);

INSERT INTO d_superseded
SELECT min(e.id), 'errors', r.id, r.run_id
FROM neutral_records AS e
CROSS JOIN d_compiles AS c ON c.id = e.row_id AND c.event_id < e.id
CROSS JOIN d_errors AS r ON r.id = c.event_id << 20
WHERE e.kind = 'diagnostic' AND json_extract(e.data, '$.severity') IS NOT 'warning'
GROUP BY r.id;

DELETE FROM d_errors WHERE id IN (
    SELECT row_id FROM d_superseded
    WHERE changed_id BETWEEN :first AND :last AND view_name = 'errors'
);

UPDATE d_compiles AS c
SET (fail_type, fail_reason, changed_id) = (
    SELECT r.type, r.message, max(c.changed_id, r.changed_id)
    FROM d_errors AS r INDEXED BY d_errors_of_compile
    WHERE r.compile_row_id = c.id AND r.severity = 'error'
    ORDER BY r.id LIMIT 1
)
WHERE status = 'failed' AND id IN (
    SELECT row_id FROM neutral_records WHERE kind IN ('compile_end', 'diagnostic')
);
