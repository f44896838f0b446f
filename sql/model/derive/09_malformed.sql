-- Lists the records that were not used, or only in part.
INSERT INTO d_malformed
SELECT * FROM (
    SELECT id, run_id, process_id, time_us, kind, ifnull(fault, CASE
        WHEN kind = 'span_begin' THEN iif(span_id = id << 20, NULL, 'its number was used before')
        WHEN kind = 'span_end' THEN iif(
            EXISTS (SELECT 1 FROM d_spans AS s WHERE s.id = e.span_id AND s.changed_id = e.id),
            NULL, 'no span of its number is open'
        )
        WHEN kind = 'compile_begin' THEN iif(
            parent_id IS NULL AND json_extract(data, '$.parent') IS NOT NULL,
            'its parent is not open', NULL
        )
        WHEN kind = 'compile_end' THEN (
            SELECT 'its time does not follow that of its compile_begin' FROM d_compiles AS c
            WHERE c.id = e.row_id AND c.duration_us IS NULL
        )
        WHEN compile_id IS NOT NULL AND row_id IS NULL THEN 'no compile of that id is open'
    END) AS reason
    FROM neutral_records AS e
    LIMIT -1 OFFSET 0
)
WHERE reason IS NOT NULL;
