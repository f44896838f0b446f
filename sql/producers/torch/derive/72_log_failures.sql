-- A text log has no message for a compile that raised, but for the traceback that follows it.

UPDATE d_compiles
SET changed_id = x.id, event_id = x.id, status = 'failed', eager = 0, fail_type = x.type,
    fail_reason = without_addresses(x.message)
FROM (
    SELECT
        min(e.id) AS id, json_extract(e.data, '$.type') AS type,
        json_extract(e.data, '$.message') AS message,
        (
            SELECT max(c.id) FROM d_compiles AS c
            WHERE c.run_id = e.run_id AND c.process_id = e.process_id AND c.id < e.id
        ) AS row_id
    FROM torch_records AS e
    WHERE e.kind = 'exception' AND json_extract(e.data, '$.stage') = 'compile'
    GROUP BY row_id
) AS x
WHERE d_compiles.id = x.row_id AND trust = 2 AND status = 'unfinished';
