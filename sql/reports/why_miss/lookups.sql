-- The run's PyTorch lookups that did not hit. A family is a forward compile with its backward, and
-- its leading lookup comes first. These queries read the private tables, whose chunks let two keys
-- be compared without expanding either.
SELECT
    l.id, l.compile_id, l.compile_row_id, l.cache, l.direction, l.state, l.key, l.reason,
    c.name, c.file, c.line,
    (SELECT p.rank FROM processes AS p WHERE p.id = l.process_id) AS rank,
    coalesce(c.backend_us, c.duration_us) AS cost_us,
    row_number() OVER (PARTITION BY l.process_id, l.key ORDER BY l.id) AS nth,
    coalesce((
        SELECT max(f.id) FROM d_compiles AS f
        WHERE f.run_id = l.run_id AND f.process_id = l.process_id AND f.compile_id = l.compile_id
            AND f.phase = 'forward' AND f.id <= l.compile_row_id
    ), l.id) AS family,
    l.chunks AS chunks_json
FROM d_cache_lookups AS l
LEFT JOIN d_compiles AS c ON c.id = l.compile_row_id
WHERE l.run_id = :run AND l.state IN ('miss', 'bypass') AND l.cache NOT IN d_build_caches
ORDER BY family, l.cache, l.id;
