-- How busy a run's largest build kept its jobs, which the report also draws. Its tail is the end in
-- which at most half of the peak number ran, and is a finding if it takes over a tenth.
-- A ninja log says which build a step is of. Other steps belong together until nothing has run for
-- a minute. Times within the build are reals, which no stored value can overflow.
-- only if: SELECT 1 FROM d_native_steps WHERE run_id = :run;
WITH RECURSIVE finished AS (
    SELECT id, name, action, start_us, duration_us,
        iif(origin = 'ninja_log', process_id, 0) AS ninja_build
    FROM build_steps
    WHERE run_id = :run AND duration_us IS NOT NULL AND in_scope(process_id, start_us, id)
), pauses AS (
    SELECT *, start_us - max(start_us + duration_us) OVER (
        PARTITION BY ninja_build ORDER BY start_us, id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS idle_us
    FROM finished
), builds AS MATERIALIZED (
    SELECT *, total(ninja_build = 0 AND idle_us > 60000000) OVER (
        PARTITION BY ninja_build ORDER BY start_us, id ROWS UNBOUNDED PRECEDING
    ) AS burst
    FROM pauses
), largest AS MATERIALIZED (
    SELECT ninja_build, burst, count(*) AS steps, min(start_us) AS start_us,
        1.0 * max(start_us + duration_us) - min(start_us) AS wall_us, total(duration_us) AS busy_us
    FROM builds GROUP BY 1, 2 ORDER BY busy_us DESC LIMIT 1
), steps AS MATERIALIZED (
    SELECT id, name, action, 1.0 * b.start_us - l.start_us AS from_us,
        1.0 * b.start_us - l.start_us + duration_us AS to_us
    FROM largest AS l CROSS JOIN builds AS b USING (ninja_build, burst)
), sixtieths (n) AS (
    SELECT 1 UNION ALL SELECT n + 1 FROM sixtieths WHERE n < 59
), stretches AS MATERIALIZED (
    -- Between two moments, the number of jobs stays the same, and so does the 60th.
    SELECT at_us, lead(at_us) OVER so_far AS to_us, sum(sum(change)) OVER so_far AS jobs,
        sum(sum(border)) OVER so_far AS sixtieth
    FROM (
        SELECT from_us AS at_us, 1 AS change, 0 AS border FROM steps
        UNION ALL SELECT to_us, -1, 0 FROM steps
        UNION ALL SELECT wall_us * n / 60, 0, 1 FROM largest, sixtieths
    )
    GROUP BY at_us
    WINDOW so_far AS (ORDER BY at_us ROWS UNBOUNDED PRECEDING)
), busy AS MATERIALIZED (
    SELECT max(jobs) AS peak_jobs, max(to_us) AS until_us
    FROM stretches WHERE 2 * jobs > (SELECT max(jobs) FROM stretches)
), schedule AS MATERIALIZED (
    SELECT steps, start_us, CAST(wall_us AS INTEGER) AS wall_us, busy_us / wall_us AS mean_jobs,
        peak_jobs, CAST(wall_us - until_us AS INTEGER) AS tail_us,
        (
            SELECT json_group_array(job_us * 60 / wall_us) FROM (
                SELECT total(jobs * (to_us - at_us)) AS job_us
                FROM stretches GROUP BY sixtieth ORDER BY sixtieth
            )
        ) AS jobs_over_time,
        (
            SELECT json_group_array(
                json_object('id', id, 'action', action, 'name', name, 'duration_us', within_us)
            ) FROM (
                SELECT steps.*, CAST(to_us - max(from_us, until_us) AS INTEGER) AS within_us
                FROM steps, busy WHERE within_us > 0 ORDER BY within_us DESC, from_us, id LIMIT 30
            )
        ) AS tail
    FROM largest, busy
    WHERE wall_us BETWEEN 1 AND 1e15 AND peak_jobs > 0
)
SELECT
    'tail' AS kind, 'long_tail' AS cause, tail_us AS cost_us, start_us, wall_us, tail_us,
    -- What another producer's compiles ran is no build.
    CASE WHEN tail_us > wall_us / 10 AND NOT EXISTS (SELECT 1 FROM d_native_hosted WHERE run_id = :run)
        THEN printf('Long tail: the last %s (%.0f%%) ran at most half as many jobs',
            duration(tail_us), 100.0 * tail_us / wall_us)
    END AS title,
    printf('Against %d at the peak. Longest in that time: ', peak_jobs) || (
        SELECT group_concat(named(json_extract(value, '$.name')), ', ')
        FROM json_each(tail) WHERE key < 3
    ) AS detail,
    json_extract(tail, '$[0].name') AS name, json_extract(tail, '$[0].id') AS event_id,
    'native' AS list, json_object(
        'steps', steps, 'start_us', start_us, 'wall_us', wall_us, 'mean_jobs', json(quote(mean_jobs)),
        'peak_jobs', peak_jobs, 'jobs_over_time', json(jobs_over_time), 'tail_us', tail_us,
        'tail', json(tail)
    ) AS list_fields
FROM schedule;
