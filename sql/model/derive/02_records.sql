-- Holds each record to its contract, and pairs it. A build's diagnostics belong to its commands.

DELETE FROM neutral_records;

WITH records AS MATERIALIZED (
    SELECT id, run_id, stream_id, thread, time_us, source, kind, whole_data(data, lifts) AS data
    FROM raw_events AS e
    WHERE id BETWEEN :first AND :last AND kind IN (SELECT kind FROM neutral_rules) AND NOT (
        kind = 'diagnostic'
        AND EXISTS (SELECT 1 FROM d_sources AS s WHERE s.source = e.source AND s.builds)
    )
)
INSERT INTO neutral_records (
    id, run_id, process_id, thread, time_us, source, kind, data, fault, compile_id
)
SELECT
    *,
    (
        SELECT r.key || iif(
            json_extract(e.data, r.path) IS NULL, ' is missing', ' must be ' || r.expected
        )
        FROM neutral_rules AS r
        WHERE r.kind = e.kind AND CASE ifnull(json_type(e.data, r.path), 'null')
            WHEN 'null' THEN r.required
            WHEN r.type THEN r.form IS NOT NULL AND json_extract(e.data, r.path) NOT REGEXP r.form
            ELSE 1
        END
    ),
    CASE
        WHEN kind IN ('compile_begin', 'compile_end') THEN json_extract(data, '$.id')
        WHEN kind IN ('cache_lookup', 'diagnostic') THEN json_extract(data, '$.compile')
    END
FROM records AS e
ORDER BY id;

UPDATE neutral_records
SET fault = iif(row_id IS NULL, 'no compile of its id is open', 'a compile of its id is still open')
WHERE fault IS NULL AND iif(row_id IS NULL, kind = 'compile_end', kind = 'compile_begin');

INSERT INTO d_marks
SELECT id, run_id, process_id, time_us, source, json_extract(data, '$.name')
FROM neutral_records
WHERE kind = 'mark' AND fault IS NULL;

INSERT INTO d_notes (id, run_id, process_id, trust, time_us, kind, reason, detail)
SELECT
    id << 20, run_id, process_id, 3, time_us, kind, json_extract(data, '$.text'),
    substr(json_extract(data, '$.hides'), 1, 1024)
FROM neutral_records
WHERE kind IN ('watching', 'limitation') AND fault IS NULL;
