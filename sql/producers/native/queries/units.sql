-- A run's slowest compiles and links. One that ran several times shows its slowest.
SELECT id, action, name, coalesce(file, output, name) AS file, output, max(duration_us) AS duration_us,
    count(*) AS count, frontend_us, backend_us, peak_memory_bytes
FROM build_steps
WHERE run_id = :run AND action IN ('compile', 'link', 'other') AND duration_us IS NOT NULL
GROUP BY directory, build_steps.file, output, name
ORDER BY 6 DESC, id
LIMIT :limit;
