-- The schema's version and cluster, whether it has findings, and which of the newer settings the server knows.
SELECT
    schema_version, cluster_name,
    (SELECT count() FROM system.tables WHERE database = '{db}' AND name = 'findings') > 0 AS has_findings,
    (SELECT count() FROM system.settings WHERE name = 'wait_for_async_insert') > 0 AS has_async,
    (SELECT count() FROM system.settings WHERE name = 'deduplicate_insert') > 0 AS has_deduplicate
FROM {db}.layout
FORMAT JSONEachRow
