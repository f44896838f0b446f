-- The names in the JSON object :settings that no process of the run applied.
SELECT key AS name FROM json_each(:settings)
EXCEPT
SELECT json_extract(data, '$.name') FROM raw_events
WHERE run_id = :run AND source = 'compilog' AND kind = 'setting';
