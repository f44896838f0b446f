-- Cache lookups, with their keys' components.

DELETE FROM neutral_keys;

INSERT INTO neutral_keys
SELECT e.id, json_chunks((
    SELECT json_group_array('' || json_array(c.key, iif(
        c.type IN ('true', 'false'), c.type, CAST(c.value AS TEXT)
    )))
    FROM json_each(e.data, '$.components') AS c
    WHERE c.type != 'null'
))
FROM neutral_records AS e
WHERE e.kind = 'cache_lookup' AND e.fault IS NULL;

INSERT OR IGNORE INTO d_chunks (digest, items)
SELECT digest(k.value), k.value FROM neutral_keys AS n CROSS JOIN json_each(n.chunks) AS k;

INSERT INTO d_cache_lookups (
    id, run_id, process_id, compile_id, compile_row_id, time_us, cache, state, name, base_name, key,
    reason, chunks
)
SELECT
    e.id, e.run_id, e.process_id, own.compile_id, own.id, e.time_us, json_extract(e.data, '$.cache'),
    json_extract(e.data, '$.state'), ifnull(substr(own.name, 1, 1024), ''),
    ifnull(regexp_extract(substr(own.file, -255), '(?<![^/])[^/]*$'), ''),
    nullif(json_extract(e.data, '$.key'), ''), json_extract(e.data, '$.reason'),
    (
        SELECT nullif(json_group_array(c.id), '[]')
        FROM json_each(n.chunks) AS k
        CROSS JOIN d_chunks AS c ON c.digest = digest(k.value)
    )
FROM neutral_keys AS n
CROSS JOIN neutral_records AS e ON e.id = n.id
LEFT JOIN d_compiles AS own ON own.id = e.row_id;

INSERT OR IGNORE INTO d_chunk_uses
SELECT l.run_id, k.value
FROM neutral_keys AS n
CROSS JOIN d_cache_lookups AS l ON l.id = n.id
CROSS JOIN json_each(l.chunks) AS k;
