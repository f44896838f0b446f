-- Whose code each compile is for, and what that and its guards add to the cause of a recompile.

-- A stack ends with the compiled function, after those that called it.
INSERT OR IGNORE INTO d_subjects (
    id, run_id, process_id, function, name, piece, user_file, user_line, is_direct
)
WITH frames AS MATERIALIZED (
    SELECT
        e.id, f.key AS position, json_extract(f.value, '$.line') AS line,
        CASE json_type(f.value, '$.filename') WHEN 'text' THEN json_extract(f.value, '$.filename')
        ELSE (
            SELECT n.text FROM d_torch_names AS n
            WHERE n.run_id = e.run_id AND n.stream_id = e.stream_id AND n.event_id < e.id
                AND n.name = 'str ' || json_extract(f.value, '$.filename')
            ORDER BY n.event_id DESC
        ) END AS file
    FROM torch_records AS e
    CROSS JOIN json_each(e.data, '$.dynamo_start.stack') AS f
    WHERE e.kind = 'dynamo_start' AND f.type = 'object'
), own AS MATERIALIZED (
    SELECT id, max(position) AS position, file, line FROM frames WHERE is_users(file) GROUP BY id
), outside AS MATERIALIZED (
    SELECT id, max(position) AS position
    FROM (SELECT *, max(position) OVER (PARTITION BY id) AS last FROM frames)
    WHERE is_users(file) OR position < last AND file NOT GLOB '*/torch/*'
    GROUP BY id
)
SELECT
    e.compile_row_id, e.run_id, e.process_id, e.function,
    coalesce(regexp_extract(e.function, '^(?:torch_dynamo_resume_in_)++(.*?)(?:_at_\d+)++$'), e.function),
    'after its graph break at line '
        || regexp_extract(e.function, '^torch_dynamo_resume_in_.*_at_(\d+)$'),
    own.file, own.line, own.position IS outside.position
FROM torch_events AS e
LEFT JOIN own ON own.id = e.id
LEFT JOIN outside ON outside.id = e.id
WHERE e.kind = 'dynamo_start' AND e.compile_row_id IS NOT NULL
ORDER BY e.id;

DELETE FROM torch_namings;

INSERT INTO torch_namings
SELECT
    id, compile_row_id, json_extract(data, '$.callable.name'),
    json_extract(data, '$.callable.wrapper') IS 1
FROM torch_records
WHERE kind = 'callable' AND json_type(data, '$.callable.name') = 'text';

-- A saved trace has the classes in the guards. For a plain function behind a wrapper it has the
-- graph's first comment, which is that function's unless a guard shows that it was called by name.
INSERT INTO torch_namings
SELECT id, compile_row_id, name, is_wrapper
FROM (
    SELECT id, compile_row_id, is_wrapper, CASE
        WHEN NOT is_wrapper THEN first_class || '.forward'
        WHEN wrapped_class != 'function' THEN wrapped_class || '.forward'
        WHEN traced = 'forward' THEN first_class || '.forward'
        WHEN NOT instr(guards, traced || '''].__code__') AND NOT instr(guards, traced || '.__code__')
            AND traced != function THEN traced
    END AS name
    FROM (
        SELECT
            *,
            regexp_extract(guards, iif(
                is_wrapper,
                'source=L\[''(?:self''\]|(?:a|args)''\]\[0\]), (*COMMIT).*<class ''(?!torch\.Tensor)[^'']*\.(\w+)''',
                'framelocals_idx=0\), (*COMMIT)type=<class ''(?!torch\.Tensor)[^'']*\.(\w+)'''
            )) AS first_class,
            iif(is_wrapper, regexp_extract(
                guards, 'source=L\[''fn''\], (*COMMIT).*<class ''(?:(?!functools)[^'']*\.(\w+))'''
            ), NULL) AS wrapped_class,
            iif(is_wrapper, (
                SELECT regexp_extract(
                    whole_payload(r.payload, r.payload_blob), '# File: (*COMMIT).*?:\d+ in (\w+)'
                )
                FROM d_artifacts AS a
                CROSS JOIN raw_events AS r ON r.id = a.id
                WHERE a.compile_row_id = g.compile_row_id AND a.stage = 'dynamo' AND a.id < g.id
            ), NULL) AS traced
        FROM (
            SELECT
                e.id, e.compile_row_id, s.function, s.function != 'forward' AS is_wrapper,
                e.payload AS guards
            FROM torch_records AS e
            CROSS JOIN d_subjects AS s ON s.id = e.compile_row_id
            WHERE e.kind = 'dynamo_cpp_guards_str' AND s.is_wrapper IS NULL AND s.piece IS NULL
                AND e.compile_row_id NOT IN (SELECT compile_row_id FROM torch_namings WHERE compile_row_id)
                AND (s.function = 'forward' OR substr(s.function, 1, 100) REGEXP (
                    SELECT function FROM d_torch_guard_rules WHERE cause = 'shared_wrapper'
                ))
            LIMIT -1 OFFSET 0
        ) AS g
        LIMIT -1 OFFSET 0
    )
    LIMIT -1 OFFSET 0
)
WHERE name IS NOT NULL;

UPDATE d_subjects AS s
SET name = n.name, is_wrapper = n.is_wrapper
FROM (SELECT compile_row_id, min(id), name, is_wrapper FROM torch_namings GROUP BY 1) AS n
WHERE s.id = n.compile_row_id AND s.is_wrapper IS NULL AND s.piece IS NULL;

-- The code after a break belongs to the function that was compiled before it.
UPDATE d_subjects AS s
SET name = coalesce((
    SELECT k.name FROM d_subjects AS k
    WHERE (k.run_id, k.process_id, k.function) = (s.run_id, s.process_id, s.name) AND k.id < s.id
        AND (SELECT file FROM d_compiles WHERE id = k.id) = (SELECT file FROM d_compiles WHERE id = s.id)
        AND k.id = (
            SELECT max(id) FROM d_subjects
            WHERE (run_id, process_id, function) = (s.run_id, s.process_id, s.name) AND id < s.id
        )
), name)
WHERE piece IS NOT NULL
    AND id IN (SELECT compile_row_id FROM torch_events WHERE kind = 'dynamo_start');

-- A callable that is new to a wrapper has no entry of its own, whichever guard failed first.
UPDATE d_notes
SET facts = json_remove(
    json_set(facts, '$.cause', 'shared_wrapper'), '$.input', '$.source', '$.dimension', '$.was',
    '$.now', '$.hint'
)
WHERE +kind = 'recompiles' AND compile_row_id IN (
    SELECT s.id
    FROM torch_namings AS n
    CROSS JOIN d_subjects AS s ON s.id = n.compile_row_id
    WHERE s.is_wrapper AND NOT EXISTS (
        SELECT 1 FROM d_subjects AS k
        WHERE (k.run_id, k.process_id, k.function, k.name) = (s.run_id, s.process_id, s.function, s.name)
            AND k.id < s.id
    ) AND (
        SELECT k.is_wrapper FROM d_subjects AS k
        WHERE (k.run_id, k.process_id, k.function) = (s.run_id, s.process_id, s.function)
            AND k.id < s.id
        ORDER BY k.id DESC
    )
);
