-- The latest earlier lookup of the key that :id missed, or one in the run :against, with why it
-- left no entry if its compile tells. A miss by a process of the same run that ran alongside says
-- nothing: it had not yet stored its result.
SELECT
    o.id, o.run_id, r.name AS run_name, o.compile_id, o.compile_row_id, o.time_us, o.state,
    nullif(op.host, p.host) AS other_host,
    CASE
        WHEN o.state IS NOT 'miss' THEN NULL
        WHEN c.status IN ('failed', 'unfinished') THEN 'The earlier compile failed or never finished.'
        WHEN c.start_us + c.duration_us > l.time_us AND o.time_us <= l.time_us
            THEN 'The earlier compile had not yet finished.'
    END AS reason
FROM d_cache_lookups AS l
CROSS JOIN processes AS p ON p.id = l.process_id
CROSS JOIN d_cache_lookups AS o ON o.key = l.key AND o.cache = l.cache AND o.id != l.id
    AND o.time_us <= iif(coalesce(:against, l.run_id) = l.run_id, l.time_us, 9e18)
CROSS JOIN processes AS op ON op.id = o.process_id
CROSS JOIN runs AS r ON r.id = o.run_id
LEFT JOIN d_compiles AS c ON c.id = o.compile_row_id
WHERE l.id = :id AND o.run_id = coalesce(:against, o.run_id) AND o.state IS NOT 'bypass' AND (
    o.run_id != l.run_id OR o.state = 'hit' OR op.ended_us < p.started_us
    OR o.process_id = l.process_id AND o.id < l.id
        AND (o.compile_row_id IS NULL OR o.compile_row_id IS NOT l.compile_row_id)
)
ORDER BY o.time_us DESC
LIMIT 1;
