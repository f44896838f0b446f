-- The source line for each of :places, from the stack that led to its compile. For a recompile, the
-- innermost call in the same file stands in, since that is where the changing input is passed.
WITH starts AS MATERIALIZED (
    SELECT
        p.key AS position, json_extract(p.value, '$.file') AS file,
        json_extract(p.value, '$.line') AS line,
        json_extract(p.value, '$.kind') IN ('recompile', 'limit') AS is_function, (
            SELECT e.id FROM events AS e
            WHERE e.run_id = :run AND e.id BETWEEN c.id AND c.changed_id
                AND e.process_id = c.process_id AND e.kind = 'dynamo_start'
            ORDER BY e.id
        ) AS event_id, (
            SELECT json_extract(e.data, '$.callable.caller') FROM events AS e
            WHERE e.run_id = :run AND e.id BETWEEN c.id AND c.changed_id
                AND e.process_id = c.process_id AND e.kind = 'callable'
            ORDER BY e.id
        ) AS caller
    FROM json_each(:places) AS p
    CROSS JOIN d_compiles AS c ON c.id = json_extract(p.value, '$.compile_row_id')
    WHERE c.run_id = :run AND c.source = 'torch' AND c.phase = 'forward'
)
SELECT
    s.position, iif(json_extract(f.value, '$.line') = s.line, 0, 100000 - f.key) AS distance,
    json_extract(f.value, '$.line') AS line, json_extract(f.value, '$.loc') AS text
FROM starts AS s
CROSS JOIN events AS e ON e.id = s.event_id
CROSS JOIN json_each(json_quote(json_extract(e.data, '$.dynamo_start.stack'))) AS f
WHERE f.type = 'object' AND (s.is_function OR json_extract(f.value, '$.line') = s.line)
    AND s.file = coalesce((
        SELECT file FROM d_torch_files
        WHERE event_id = s.event_id AND name = 'str ' || json_extract(f.value, '$.filename')
    ), json_extract(f.value, '$.filename'))
UNION ALL
-- The hook has the innermost call, which the stack may lack.
SELECT position, json_extract(caller, '$.line') != line, json_extract(caller, '$.line'), json_extract(caller, '$.loc')
FROM starts
WHERE json_extract(caller, '$.filename') = file AND (is_function OR json_extract(caller, '$.line') = line);
