-- For its cache on disk.
SELECT 'triton' AS source, column1 AS topic, column2 AS title, column3 AS advice
FROM (VALUES
    ('same_key', 'The same key missed again: the cache was empty or the entry was evicted',
        'Check that TRITON_CACHE_DIR is the same and outlives the job.')
);
