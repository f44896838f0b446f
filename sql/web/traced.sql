-- The source lines that were traced for the :kin that compile.sql gives, in order.
SELECT
    t.id, t.attempt, t.file, t.line, t.function, t.depth, t.source,
    (
        SELECT b.reason FROM graph_breaks AS b
        WHERE b.run_id = :run AND b.process_id = :process AND b.compile_row_id = t.compile_row_id
            AND b.file = t.file AND b.line = t.line
    ) AS break_reason
FROM traced_lines AS t
WHERE t.run_id = :run AND t.process_id = :process AND t.compile_id = :compile_id
    AND t.compile_row_id IN (SELECT CAST(key AS INTEGER) FROM json_each(:kin))
ORDER BY t.id
LIMIT :limit;
