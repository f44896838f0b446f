-- Whether a table is not yet replicated, and whether one that was not still waits to be copied.
SELECT
    countIf(name = '{table}_rows' AND engine NOT LIKE 'Replicated%') > 0 AS is_plain,
    countIf(name = '{table}_plain') > 0 AS has_plain
FROM system.tables
WHERE database = '{db}'
GROUP BY database
FORMAT JSONEachRow
