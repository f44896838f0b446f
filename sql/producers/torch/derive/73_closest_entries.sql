-- What the closest cached entry's own compile adds to the cause of a recompile.

DELETE FROM torch_closest;

INSERT INTO torch_closest
SELECT
    n.id, e.id, json_extract(n.facts, '$.cause'), json_extract(n.facts, '$.source'),
    json_extract(n.facts, '$.dimension'), (
        SELECT max(c.id) FROM d_compiles AS c
        WHERE c.run_id = n.run_id AND c.process_id = n.process_id AND c.phase = 'forward'
            AND c.trust = 3 AND c.compile_id = json_extract(n.facts, '$.entry') AND c.id < n.id >> 20
    )
FROM torch_events AS e
CROSS JOIN d_notes AS n ON n.id = iif(e.kind = 'artifact', e.id << 20, (
    SELECT max(k.id) FROM d_notes AS k
    WHERE k.compile_row_id = e.compile_row_id AND k.kind = 'recompiles' AND k.trust = 3
        AND k.id < e.id << 20
))
WHERE e.name IN ('recompile_reasons', 'dynamo_cpp_guards_str') AND n.kind = 'recompiles';

-- A size that was dynamic, until the code needed its value, cannot be helped by marking it.
UPDATE d_notes AS n
SET facts = json_set(
    n.facts, '$.cause', 'size_specialized', '$.place', fixed.file || ':' || fixed.line
)
FROM (
    SELECT c.note_id, min(s.id), s.file, s.line
    FROM torch_closest AS c
    CROSS JOIN d_notes AS s ON s.compile_row_id = c.entry_id AND s.kind = 'specializations'
    WHERE c.cause = 'size_varies' AND c.note_id = c.event_id << 20 AND s.id < c.note_id
        AND instr(s.detail, '"' || c.source || '.size()[' || c.dimension || ']"')
    GROUP BY c.note_id
) AS fixed
WHERE n.id = fixed.note_id;

-- Comparing the two compiles' guards shows which keys came or went, and whether a change of grad
-- mode was one between training and evaluation.
UPDATE d_notes AS n
SET facts = json_patch(n.facts, found.patch)
FROM (
    SELECT note_id, CASE
        WHEN cause = 'container_keys' THEN json_object(
            'came', (
                SELECT group_concat(value, ', ') FROM json_each(new_keys)
                WHERE value NOT IN (SELECT value FROM json_each(old_keys))
            ),
            'went', (
                SELECT group_concat(value, ', ') FROM json_each(old_keys)
                WHERE value NOT IN (SELECT value FROM json_each(new_keys))
            )
        )
        WHEN new_keys != old_keys AND '[]' NOT IN (new_keys, old_keys)
            THEN json_object('cause', 'train_eval', 'input', NULL)
    END AS patch
    FROM (
        SELECT
            note_id, cause,
            (SELECT json_group_array(DISTINCT value) FROM json_each(regexp_all(new, pattern))) AS new_keys,
            (SELECT json_group_array(DISTINCT value) FROM json_each(regexp_all(old, pattern))) AS old_keys
        FROM (
            SELECT
                c.note_id, c.cause, e.payload AS new,
                (
                    SELECT whole_payload(r.payload, r.payload_blob)
                    FROM d_artifacts AS a
                    CROSS JOIN raw_events AS r ON r.id = a.id
                    WHERE a.compile_row_id = c.entry_id AND a.name = 'dynamo_cpp_guards_str'
                        AND a.id < e.id
                ) AS old,
                iif(
                    c.cause = 'grad_mode', '\.training == (True|False)',
                    'list\(dict\.keys\(\Q' || c.source || '\E\)\)\[\d+\] == ''([^''\n]{1,80})'''
                        || '|source=\Q' || c.source || '\E\[''([^''\n]{1,80})''\],'
                ) AS pattern
            FROM torch_closest AS c
            CROSS JOIN torch_records AS e ON e.id = c.event_id
            WHERE e.kind = 'dynamo_cpp_guards_str'
                AND (c.cause = 'grad_mode' OR c.cause = 'container_keys' AND NOT instr(c.source, '\'))
            LIMIT -1 OFFSET 0
        )
        WHERE old IS NOT NULL
        LIMIT -1 OFFSET 0
    )
) AS found
WHERE n.id = found.note_id AND found.patch IS NOT NULL;
