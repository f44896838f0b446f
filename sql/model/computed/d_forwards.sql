-- The compile that has each one's subject and cache entry: for a backward, its forward.
CREATE TEMP VIEW d_forwards AS SELECT id, CASE WHEN phase IS NOT 'backward' THEN id ELSE (
    SELECT max(f.id) FROM d_compiles AS f
    WHERE (f.run_id, f.process_id, f.compile_id, f.phase) = (c.run_id, c.process_id, c.compile_id, 'forward')
        AND f.id < c.id
) END AS forward_id
FROM d_compiles AS c;
