-- Where steps spent their time. The sender has nested the spans, and sends parents first.
UPDATE d_native_steps AS s SET
    frontend_us = json_extract(r.data, '$.frontend_us'),
    backend_us = json_extract(r.data, '$.backend_us'),
    -- A command that compiles several files has a report for each.
    passes = nullif((
        SELECT json_group_object(name, total_us) FROM (
            SELECT json_extract(value, '$[0]') AS name, sum(json_extract(value, '$[1]')) AS total_us
            FROM json_each(r.data, '$.passes') GROUP BY 1 ORDER BY 2 DESC, 1
        )
    ), '{}')
FROM (
    SELECT step_id, max(id), data FROM native_records WHERE kind = 'profile' GROUP BY step_id
) AS r
WHERE s.id = r.step_id AND s.id IN (SELECT step_id FROM native_records);

INSERT OR IGNORE INTO d_native_chunks (run_id, step_id, chunk, event_id)
SELECT run_id, step_id, json_extract(data, '$.first') / 128, id
FROM native_records WHERE kind = 'spans'
ORDER BY id;

INSERT INTO native_span_input
SELECT (r.id << 20) + j.key, r.run_id, r.process_id, r.step_id,
    json_extract(j.value, '$[0]'),
    json_extract(j.value, '$[1]'),
    r.time_us + json_extract(j.value, '$[2]'),
    json_extract(j.value, '$[3]'),
    json_extract(j.value, '$[4]'),
    json_extract(j.value, '$[5]'),
    json_extract(j.value, '$[6]'),
    json_extract(j.value, '$[7]'),
    json_extract(j.value, '$[8]'),
    json_extract(j.value, '$[9]'),
    json_extract(j.value, '$[10]')
FROM native_records AS r
CROSS JOIN raw_events AS e ON e.id = r.id
CROSS JOIN json_each(whole_payload(e.payload, e.payload_blob)) AS j
WHERE r.kind = 'spans' AND j.key < 128;
