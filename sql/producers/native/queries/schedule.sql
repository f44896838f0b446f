-- The finished steps of a run's largest build, by start. A ninja log says which build a step is
-- of. Other steps belong together until nothing has run for a minute.
WITH steps AS (
    SELECT id, name, action, start_us, duration_us,
        iif(origin = 'ninja_log', process_id, 0) AS ninja_build
    FROM build_steps
    WHERE run_id = :run AND duration_us IS NOT NULL
), gaps AS (
    SELECT *, start_us - max(start_us + duration_us) OVER (
        PARTITION BY ninja_build ORDER BY start_us, id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS idle_us
    FROM steps
), builds AS MATERIALIZED (
    SELECT *, total(ninja_build = 0 AND idle_us > 60000000) OVER (
        PARTITION BY ninja_build ORDER BY start_us, id ROWS UNBOUNDED PRECEDING
    ) AS burst
    FROM gaps
)
SELECT id, name, action, start_us, duration_us
FROM builds
WHERE (ninja_build, burst) = (
    SELECT ninja_build, burst FROM builds GROUP BY 1, 2 ORDER BY total(duration_us) DESC LIMIT 1
)
ORDER BY start_us, id;
