-- A run's first marks, each until the next. One that several ranks make in a row is shown once.
SELECT id, name, time_us, lead(time_us) OVER (ORDER BY time_us, id) AS until_us
FROM (
    SELECT id, name, time_us, lag(name) OVER (ORDER BY time_us, id) AS earlier
    FROM marks WHERE run_id = :run
)
WHERE name IS NOT earlier
ORDER BY time_us, id
LIMIT 1000;
