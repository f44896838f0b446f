-- Records that never reached the views. Trimmed ones did, and have a gap of their own.
SELECT
    gap, printf('%,d of this run''s records %s.', count, fate) AS text, 'all' AS hides,
    1 AS incomplete
FROM (
    SELECT 'lost' AS gap,
        CAST(total(count) AS INTEGER) - (SELECT trimmed_count FROM runs WHERE id = :run) AS count,
        'were lost; the view losses says why' AS fate
    FROM losses WHERE run_id = :run
    UNION ALL
    SELECT 'refused', count(*), 'were refused; the view rejects says why'
    FROM rejects WHERE run_id = :run
    UNION ALL
    SELECT 'unread', count(*), 'could not be read; the table raw_derive_failures says why'
    FROM raw_derive_failures WHERE run_id = :run
)
WHERE count > 0;
