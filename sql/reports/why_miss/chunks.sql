-- The components in each chunk of the JSON array :ids. The next miss and its forerunner mostly need
-- those that were stored next, so :ahead more follow the first and the last.
WITH wanted AS MATERIALIZED (SELECT value AS id FROM json_each(:ids))
SELECT id, items AS items_json FROM d_chunks
WHERE id IN wanted
    OR id BETWEEN (SELECT min(id) FROM wanted) AND (SELECT min(id) + :ahead FROM wanted)
    OR id BETWEEN (SELECT max(id) FROM wanted) AND (SELECT max(id) + :ahead FROM wanted);
