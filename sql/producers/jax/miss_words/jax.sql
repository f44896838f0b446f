-- For its cache on disk.
SELECT 'jax' AS source, column1 AS topic, column2 AS title, column3 AS advice
FROM (VALUES
    ('same_key', 'The same key missed again: it was never stored, or the cache was emptied',
        'JAX stores only what took jax_persistent_cache_min_compile_time_secs to compile. Set that to '
        || '0 to store all, and keep jax_compilation_cache_dir the same.')
);
