-- A run's native steps that took the most memory.
SELECT id, action, name, coalesce(file, output, name) AS file, peak_memory_bytes
FROM build_steps
WHERE run_id = :run AND action IN ('compile', 'link') AND peak_memory_bytes IS NOT NULL
ORDER BY peak_memory_bytes DESC, id
LIMIT :limit;
