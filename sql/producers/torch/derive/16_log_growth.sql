-- A log that has grown may continue its last record. The rows of the part give way to the whole's.

DELETE FROM torch_log_replaced;

INSERT OR IGNORE INTO torch_log_replaced
SELECT id, run_id, by_id
FROM (
    SELECT e.run_id, e.id AS by_id, (
        SELECT p.id FROM raw_events AS p
        WHERE p.run_id = e.run_id AND p.id < e.id AND p.stream_id = e.stream_id
        ORDER BY p.id DESC
    ) AS id
    FROM torch_events AS e
    CROSS JOIN raw_events AS r ON r.id = e.id AND r.flaw IS NOT NULL
    CROSS JOIN torch_log_fields(r.data) AS f
    WHERE e.kind IN ('log', 'exception') AND f.replaces
)
WHERE id IS NOT NULL;

DELETE FROM torch_events WHERE id IN (SELECT id FROM torch_log_replaced);

UPDATE torch_events
SET message = (
    SELECT json_extract(whole_data(r.data, r.lifts), '$.whole') FROM raw_events AS r
    WHERE r.id = torch_events.id
)
WHERE id IN (SELECT by_id FROM torch_log_replaced) AND kind = 'log';

INSERT OR IGNORE INTO d_superseded
SELECT :last, n.kind, n.id, n.run_id
FROM torch_log_replaced AS r
CROSS JOIN d_notes AS n ON n.id BETWEEN r.id << 20 AND ((r.id + 1) << 20) - 1
UNION ALL
SELECT :last, 'errors', x.id, x.run_id
FROM torch_log_replaced AS r
CROSS JOIN d_errors AS x ON x.id = r.id << 20
UNION ALL
SELECT :last, 'compiles', x.id, x.run_id
FROM torch_log_replaced AS r
CROSS JOIN d_compiles AS x ON x.id = r.id;

DELETE FROM d_notes WHERE id IN (
    SELECT n.id
    FROM torch_log_replaced AS r
    CROSS JOIN d_notes AS n ON n.id BETWEEN r.id << 20 AND ((r.id + 1) << 20) - 1
);

DELETE FROM d_errors WHERE id IN (SELECT id << 20 FROM torch_log_replaced);

DELETE FROM d_compiles WHERE id IN (SELECT id FROM torch_log_replaced);

UPDATE d_compiles
SET status = 'unfinished', event_id = NULL, eager = NULL, fail_type = NULL, fail_reason = NULL
WHERE changed_id IN (SELECT id FROM torch_log_replaced) AND event_id = changed_id AND trust = 2;
