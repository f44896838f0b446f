-- A tail that takes over a tenth of a build. What another producer's compiles ran is no build.
SELECT
    'tail' AS kind, 'long_tail' AS cause,
    printf('Long tail: the last %s (%.0f%%) ran at most half as many jobs', duration(tail_us),
        100.0 * tail_us / wall_us) AS title,
    printf('Against %d at the peak. Longest in that time: ', peak_jobs) || (
        SELECT group_concat(named(json_extract(value, '$.name')), ', ')
        FROM json_each(tail) WHERE key < 3
    ) AS detail,
    json_extract(tail, '$[0].name') AS name, json_extract(tail, '$[0].id') AS event_id,
    tail_us AS cost_us, start_us + wall_us - tail_us AS start_us
FROM d_native_schedule
WHERE run_id = :run AND tail_us > wall_us / 10
    AND NOT EXISTS (SELECT 1 FROM d_native_hosted WHERE run_id = :run);
