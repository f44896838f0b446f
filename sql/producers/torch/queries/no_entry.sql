-- Why the lookup :earlier left no entry for :miss to find. :known is what its compile tells.
WITH directories AS MATERIALIZED (
    -- Inductor writes its code to CACHE/xx/KEY.py, for a hit too.
    SELECT l.id, (
        SELECT regexp_extract(
            json_extract(e.data, '$.inductor_output_code.filename'), '^(.+)/\w\w/\w+\.py$'
        )
        FROM d_artifacts AS a
        CROSS JOIN raw_events AS e ON e.id = a.id
        WHERE a.compile_row_id = l.compile_row_id AND a.stage = 'output_code'
    ) AS directory
    FROM d_cache_lookups AS l
    WHERE l.id IN (:earlier, :miss)
)
SELECT coalesce(
    (
        SELECT 'The cache directory changed: ' || old.directory || ' -> ' || new.directory
        FROM directories AS old, directories AS new
        WHERE old.id = :earlier AND new.id = :miss AND old.directory != new.directory
    ),
    :known,
    (
        SELECT 'The earlier process never ran this graph''s backward, and AOTAutograd stores a '
            || 'training graph only then.'
        FROM d_cache_lookups AS o
        CROSS JOIN d_compiles AS c ON c.id = o.compile_row_id AND c.trust = 3
        WHERE o.id = :earlier AND o.state = 'miss' AND o.cache = 'aot_autograd' AND EXISTS (
            SELECT 1 FROM d_artifacts AS a WHERE a.compile_row_id = c.id AND a.stage = 'aot_backward'
        ) AND NOT EXISTS (
            SELECT 1 FROM d_cache_lookups AS b
            WHERE (b.run_id, b.process_id, b.compile_id) = (o.run_id, o.process_id, o.compile_id)
                AND b.direction = 'backward' AND b.id > o.id
        )
    )
) AS reason;
