-- The steps that began during a compile that runs such commands, as Inductor's does.
SELECT s.id, max(c.id) AS host_id
FROM d_compiles AS c CROSS JOIN d_native_steps AS s
WHERE c.run_id = :run AND s.run_id = :run AND c.parent_id IS NULL
    AND c.source IN (SELECT source FROM d_sources WHERE hosts_builds)
    AND s.start_us BETWEEN c.start_us AND coalesce(
        c.start_us + c.duration_us, (SELECT ended_us FROM processes WHERE id = c.process_id), 1 << 62
    )
GROUP BY s.id;
