-- The derive engine's own statements. Each follows its name.

-- name: shape_columns
SELECT t.name, c.name, c.pk > 0,
    (SELECT count(*) FROM pragma_index_list(t.name, 'main') WHERE origin != 'pk' OR NOT t.wr),
    (SELECT count(*) FROM pragma_index_list(t.name, 'main') AS i
        CROSS JOIN pragma_index_xinfo(i.name, 'main') AS x
        WHERE x.cid = c.cid AND (i.origin != 'pk' OR NOT t.wr))
FROM pragma_table_list AS t
CROSS JOIN pragma_table_info(t.name, 'main') AS c
WHERE t.schema = 'main' AND t.type = 'table' AND t.name GLOB 'd_*'
    AND t.name NOT IN ('d_run_bytes', 'd_pieces');

-- name: run_bytes_add
INSERT INTO d_run_bytes (run_id, bytes) VALUES (?1, max(?2, 0))
ON CONFLICT DO UPDATE SET bytes = max(bytes + ?2, 0);
