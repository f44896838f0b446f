-- The steps of a build that have not ended.
SELECT
    'unfinished' AS kind, 0 AS urgency, iif(running, 'still_compiling', 'stopped') AS cause,
    printf('The %s of %s %s', action, named(name),
        iif(running, 'is still running', 'was cut off with its launcher')) AS title,
    name, file, 1 AS count, compile_row_id, id AS event_id
FROM d_native_work
WHERE run_id = :run AND status = 'unfinished'
    AND EXISTS (SELECT 1 FROM d_read_processes AS p WHERE p.id = process_id)
    AND id NOT IN (SELECT id FROM d_native_hosted WHERE run_id = :run)
ORDER BY start_us, id;
