-- Cache misses by function. Their cost is the backend time of the compiles that had one.
--
-- A miss is expected while nothing shows that the cache should have held the entry: no earlier run
-- or process looked up the function, no earlier compile the key, and the cache had nothing from before.
WITH lookups AS MATERIALIZED (
    SELECT l.id, l.process_id, l.compile_row_id, l.time_us, l.cache, l.state, l.key, l.name, l.base_name
    FROM d_cache_lookups AS l
    WHERE l.run_id = :run AND l.cache NOT IN d_build_caches
), warm AS MATERIALIZED (
    SELECT DISTINCT cache FROM lookups GROUP BY cache, key
    HAVING max(state = 'hit') AND (key IS NULL OR NOT max(state = 'miss'))
), known AS (
    -- Other runs are searched once for a function or a key, however many lookups it has.
    SELECT json_array(name, base_name, cache) FROM (SELECT DISTINCT name, base_name, cache FROM lookups WHERE state = 'miss') AS l
    WHERE EXISTS (
        SELECT 1 FROM d_cache_lookups AS o
        WHERE o.name = l.name AND o.base_name IS l.base_name AND o.cache = l.cache
            AND o.time_us < (SELECT started_us FROM raw_runs WHERE id = :run) AND o.run_id != :run
    )
), repeated AS (
    SELECT json_array(key, cache) FROM (
        SELECT key, cache, max(time_us) AS last_us, count(*) > count(DISTINCT process_id) AS is_in_one_process
        FROM lookups GROUP BY key, cache
    ) AS l
    WHERE is_in_one_process OR EXISTS (
        SELECT 1 FROM d_cache_lookups AS o
        WHERE o.key = l.key AND o.time_us < l.last_us AND o.cache = l.cache AND o.run_id != :run
    )
), latecomers AS (
    SELECT id FROM (
        SELECT l.id, p.started_us, min(iif(p.state != 'connected', p.ended_us, NULL)) OVER (
            PARTITION BY l.name, l.cache
        ) AS first_end_us
        FROM lookups AS l CROSS JOIN raw_streams AS p ON p.id = l.process_id
        WHERE l.name IS NOT NULL
    )
    WHERE first_end_us < started_us
), explained AS MATERIALIZED (
    SELECT compile_row_id FROM d_explained_misses WHERE run_id = :run
), missed AS (
    SELECT l.process_id, l.compile_row_id, count(*) AS misses, max(CASE
        WHEN l.cache IN warm OR json_array(l.name, l.base_name, l.cache) IN known OR l.id IN latecomers THEN 1
        WHEN json_array(l.key, l.cache) IN repeated THEN EXISTS (
            SELECT 1 FROM d_cache_lookups AS o
            WHERE o.key = l.key AND o.time_us < l.time_us AND o.cache = l.cache AND (
                o.run_id != :run OR o.process_id = l.process_id AND o.compile_row_id != l.compile_row_id
            )
        )
    END) AS is_avoidable
    FROM lookups AS l
    WHERE l.state = 'miss' AND in_scope(l.process_id, l.time_us, l.id)
    GROUP BY l.process_id, l.compile_row_id
)
SELECT
    'miss' AS kind, 'misses' AS list, 'why-miss ' || :run AS command,
    -- Where another finding explains them all, the row is for the list alone.
    iif(min(c.id IN explained), NULL, '')
    || counted(sum(l.misses), 'cache miss', 'cache misses') || ' in ' || named(coalesce(s.name, c.name)) || iif(
        count(DISTINCT l.process_id) > 1,
        ', summed over ' || counted(count(DISTINCT l.process_id), 'process', 'processes'), ''
    ) AS title,
    iif(max(l.is_avoidable), NULL, 'first_compile') AS cause,
    iif(max(l.is_avoidable), NULL, 'Cache misses, for code that no earlier run on record compiled.')
        AS expected,
    json_group_array(DISTINCT l.process_id) AS process_ids,
    c.name, c.file, c.line,
    sum(l.misses) AS count,
    CAST(total(coalesce(c.backend_us, c.duration_us)) AS INTEGER) AS cost_us,
    min(c.id) AS compile_row_id
FROM missed AS l
LEFT JOIN d_compiles AS c ON c.id = l.compile_row_id
LEFT JOIN d_subjects AS s ON s.id = (SELECT forward_id FROM d_forwards WHERE id = c.id) AND s.is_wrapper
GROUP BY s.name, c.name, c.file, c.line
ORDER BY cost_us DESC;
