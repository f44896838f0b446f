-- Compiles that began or changed. A part of another is withdrawn, so that sums count it once.
SELECT x.changed_id, x.id, json_object(
    'run_id', x.run_id, 'id', x.id, 'event_id', coalesce(x.event_id, x.id),
    'deleted', x.parent_id IS NOT NULL, 'process_id', x.process_id,
    'compile_id', x.compile_id, 'source', x.source, 'phase', x.phase,
    'name', substr(x.name, 1, 4096), 'file', substr(x.file, 1, 4096), 'line', CAST(x.line AS INT),
    'status', x.status, 'start_us', CAST(x.start_us AS INT),
    'duration_us', CAST(x.duration_us AS INT), 'fail_type', substr(x.fail_type, 1, 4096),
    'fail_reason', substr(x.fail_reason, 1, 4096), 'backend_us', CAST(x.backend_us AS INT),
    'inductor_us', CAST(x.inductor_us AS INT), 'cpu_us', CAST(x.cpu_us AS INT),
    'peak_memory_bytes', CAST(x.peak_memory_bytes AS INT)
)
FROM compiles AS x
WHERE x.changed_id BETWEEN max(:after + 1, :major) AND :upto
    AND (x.changed_id > :major OR x.id > :minor)
ORDER BY x.changed_id, x.id LIMIT :limit
