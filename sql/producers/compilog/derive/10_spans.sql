-- Spans from compilog_span_begin() and compilog_span_end(). Any client may send these kinds, so
-- the first begin with a number counts, and the first end after it, wherever the slices fall.
INSERT OR IGNORE INTO d_span_numbers (run_id, process_id, number, span_id)
SELECT run_id, stream_id, json_extract(data, '$.span'), id << 20
FROM raw_events
WHERE id BETWEEN :first AND :last AND source = 'compilog' AND kind = 'span_begin'
    AND json_type(data, '$.span') = 'integer'
ORDER BY id;

INSERT INTO d_spans (
    id, run_id, process_id, changed_id, thread, parent_id, depth, start_us, name, detail
)
SELECT
    e.id << 20, e.run_id, e.stream_id, e.id, e.thread,
    (
        SELECT p.span_id FROM d_span_numbers AS p
        WHERE p.run_id = e.run_id AND p.process_id = e.stream_id
            AND p.number = json_extract(e.data, '$.parent') AND p.span_id < e.id << 20
    ),
    CAST(coalesce(json_extract(e.data, '$.depth'), 0) AS INTEGER),
    e.time_us,
    json_extract(whole_data(e.data, e.lifts), '$.name'),
    json_extract(whole_data(e.data, e.lifts), '$.detail')
FROM raw_events AS e
CROSS JOIN d_span_numbers AS n
    ON n.run_id = e.run_id AND n.process_id = e.stream_id
        AND n.number = json_extract(e.data, '$.span') AND n.span_id = e.id << 20
WHERE e.id BETWEEN :first AND :last AND e.source = 'compilog' AND e.kind = 'span_begin';

UPDATE d_spans
SET duration_us = ends.duration_us, self_us = ends.self_us, changed_id = ends.event_id
FROM (
    SELECT
        n.span_id,
        min(e.id) AS event_id,
        json_extract(e.data, '$.duration_us') AS duration_us,
        CAST(json_extract(e.data, '$.self_us') AS INTEGER) AS self_us
    FROM raw_events AS e
    CROSS JOIN d_span_numbers AS n
        ON n.run_id = e.run_id AND n.process_id = e.stream_id
            AND n.number = json_extract(e.data, '$.span') AND n.span_id < e.id << 20
    WHERE e.id BETWEEN :first AND :last AND e.source = 'compilog' AND e.kind = 'span_end'
        AND json_type(e.data, '$.duration_us') = 'integer'
    GROUP BY n.span_id
) AS ends
WHERE d_spans.id = ends.span_id AND d_spans.duration_us IS NULL;
