-- The record :id without its text, and where it belongs. :id may be a JSON array of several.
SELECT
    e.id, e.run_id, r.name AS run_name, e.time_us, e.kind, e.source, e.origin, e.flaw,
    e.payload_blob IS NOT NULL OR e.payload IS NOT NULL AS has_payload,
    e.data IS NOT NULL AS has_data,
    coalesce(a.name, e.kind) AS title, a.stage, a.compile_row_id, c.name, c.compile_id, c.phase
FROM raw_events AS e
JOIN runs AS r ON r.id = e.run_id
LEFT JOIN artifacts AS a ON a.event_id = e.id
LEFT JOIN compiles AS c ON c.id = a.compile_row_id
WHERE e.id IN (SELECT value FROM json_each(:id));
