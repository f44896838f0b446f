-- Autotuning, where it is a second or more and a tenth of the compile time. A round of Triton's own
-- tuner belongs to no compile, and is placed at its kernel.
SELECT t.*, c.name, c.file, c.line
FROM (
    SELECT
        'autotune' AS kind, 'autotuning' AS cause,
        printf('Autotuning took %s in %s', duration(CAST(total(n.duration_us) AS INTEGER)),
            counted(count(*), 'round')) AS title,
        printf('the slowest was %s%s, at %s', named(n.name),
            iif(n.detail GLOB 'CachingAutotuner.*', '', coalesce('(' || n.detail || ')', '')),
            duration(max(n.duration_us))) AS detail,
        json_group_array(DISTINCT n.process_id) AS process_ids, n.name AS kernel, n.process_id,
        n.compile_row_id, n.id >> 20 AS event_id, count(*) AS count,
        CAST(total(n.duration_us) AS INTEGER) AS cost_us
    FROM d_kernels AS n
    WHERE n.run_id = :run AND n.activity = 'autotune'
        AND in_scope(n.process_id, n.time_us, n.id >> 20)
    GROUP BY n.run_id
    HAVING total(n.duration_us) >= max(1e6, (
        SELECT total(own_us) / 10 FROM d_timed_compiles WHERE run_id = :run AND source NOT IN d_builders
    ))
) AS t
LEFT JOIN d_compiles AS c ON c.id = coalesce(t.compile_row_id, (
    SELECT min(id) FROM d_compiles WHERE (run_id, process_id, name) = (:run, t.process_id, t.kernel)
));
