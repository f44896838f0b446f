-- Spans. The first begin with a number counts, and the first end after it.

INSERT OR IGNORE INTO d_span_numbers (run_id, process_id, number, span_id)
SELECT run_id, process_id, json_extract(data, '$.span'), id << 20
FROM neutral_records
WHERE kind = 'span_begin' AND fault IS NULL
ORDER BY id;

UPDATE neutral_records AS e
SET span_id = (
    SELECT n.span_id FROM d_span_numbers AS n
    WHERE n.run_id = e.run_id AND n.process_id = e.process_id
        AND n.number = json_extract(e.data, '$.span')
        AND n.span_id <= e.id << 20
)
WHERE kind IN ('span_begin', 'span_end') AND fault IS NULL;

INSERT INTO d_spans (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, thread, parent_id, depth,
    start_us, name, detail
)
SELECT
    e.id << 20, e.run_id, e.process_id, e.id,
    (SELECT c.compile_id FROM d_compiles AS c WHERE c.id = e.row_id), e.row_id, e.thread,
    (
        SELECT p.span_id FROM d_span_numbers AS p
        WHERE p.run_id = e.run_id AND p.process_id = e.process_id
            AND p.number = json_extract(e.data, '$.parent') AND p.span_id < e.id << 20
    ),
    CAST(ifnull(json_extract(e.data, '$.depth'), 0) AS INTEGER), e.time_us,
    json_extract(e.data, '$.name'), json_extract(e.data, '$.detail')
FROM neutral_records AS e
WHERE e.kind = 'span_begin' AND e.span_id = e.id << 20;

UPDATE d_spans
SET duration_us = json_extract(ends.data, '$.duration_us'),
    self_us = CAST(json_extract(ends.data, '$.self_us') AS INTEGER),
    changed_id = ends.event_id
FROM (
    SELECT span_id, min(id) AS event_id, data FROM neutral_records
    WHERE kind = 'span_end' GROUP BY span_id
) AS ends
WHERE d_spans.id = ends.span_id AND d_spans.duration_us IS NULL;
