-- The top bars of a run's timeline: its compiles, and the other steps of a build.
SELECT
    id, id AS compile_row_id, process_id, compile_id, phase, name, file, line, status, start_us,
    duration_us, 0 AS is_step
FROM compiles
WHERE run_id = :run AND source NOT IN d_builders AND start_us IS NOT NULL
    AND (duration_us IS NOT NULL OR status = 'unfinished')
UNION ALL
SELECT
    id, compile_row_id, process_id, NULL, NULL,
    iif(action IN ('compile', 'other'), name, printf('%s %s', action, name)), coalesce(file, output), NULL,
    status, start_us, duration_us, 1
FROM build_steps
WHERE run_id = :run AND start_us IS NOT NULL;
