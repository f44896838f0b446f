-- A page of compiles as timeline events. One that never finished lasts as long as its process.
SELECT
    c.id, c.id AS compile_row_id, c.process_id, 'compile' AS cat,
    trim(coalesce(c.name, '') || coalesce(' [' || c.compile_id || ']', '')
        || CASE WHEN c.phase IN ('backward', 'runtime') THEN ' ' || c.phase ELSE '' END) AS name,
    c.start_us AS ts,
    max(0, coalesce(c.wall_us,
        CASE WHEN c.status = 'unfinished' THEN p.ended_us - c.start_us END, 0)) AS dur,
    -- A patch leaves out the nulls.
    json_patch('{}', json_object('status', c.status, 'file', c.file, 'line', c.line,
        'fail_type', c.fail_type, 'fail_reason', c.fail_reason)) AS args
FROM compiles AS c
LEFT JOIN processes AS p ON p.id = c.process_id
WHERE c.run_id = :run AND c.id > :after AND c.start_us IS NOT NULL AND c.source NOT IN d_builders
ORDER BY c.id LIMIT :limit
