-- What was Dynamo doing just before the newest break?
-- Needs `compilog run --verbose-trace`, or a TORCH_LOGS=+dynamo text. A break ends an attempt.
WITH break AS (
    SELECT * FROM graph_breaks AS b
    WHERE EXISTS (
        SELECT 1 FROM traced_bytecode AS t
        WHERE (t.run_id, t.process_id, t.compile_id, t.compile_row_id)
            IS (b.run_id, b.process_id, b.compile_id, b.compile_row_id)
    )
    ORDER BY id DESC
    LIMIT 1
)
SELECT t.line, t.source, t.op, substr(t.detail, 1, 60) AS detail
FROM break AS b
JOIN traced_bytecode AS t USING (run_id, process_id, compile_id)
WHERE t.attempt = 0 AND t.compile_row_id IS b.compile_row_id
ORDER BY t.id DESC
LIMIT 10;
