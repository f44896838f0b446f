-- Cache lookups, with their keys' components.

INSERT INTO d_cache_lookups (
    id, run_id, process_id, compile_id, compile_row_id, time_us, cache, state, name, base_name, key,
    reason, chunks
)
SELECT
    e.id, e.run_id, e.process_id, own.compile_id, own.id, e.time_us, json_extract(e.data, '$.cache'),
    json_extract(e.data, '$.state'), ifnull(substr(own.name, 1, 1024), ''),
    ifnull(regexp_extract(substr(own.file, -255), '(?<![^/])[^/]*$'), ''),
    nullif(json_extract(e.data, '$.key'), ''), json_extract(e.data, '$.reason'),
    store_key(e.run_id, (
        SELECT json_group_array('' || json_array(c.key, iif(
            c.type IN ('true', 'false'), c.type, CAST(c.value AS TEXT)
        )))
        FROM json_each(e.data, '$.components') AS c
        WHERE c.type != 'null'
    ))
FROM neutral_records AS e
LEFT JOIN d_compiles AS own ON own.id = e.row_id
WHERE e.kind = 'cache_lookup' AND e.fault IS NULL;
