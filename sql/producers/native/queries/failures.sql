-- A run's native steps that failed or never ended, the earliest first.
SELECT s.id, s.action, s.name, coalesce(s.file, s.output) AS file, s.status, s.fail_type,
    s.fail_reason, s.peak_memory_bytes, p.state = 'connected' AS running,
    r.file AS error_file, r.line AS error_line
FROM (
    SELECT * FROM build_steps
    WHERE run_id = :run AND status <> 'ok' AND action <> 'probe'
    ORDER BY start_us, id
    LIMIT :limit
) AS s
LEFT JOIN processes AS p ON p.id = s.process_id
LEFT JOIN errors AS r ON r.id = (
    SELECT min(id) FROM errors
    WHERE run_id = :run AND process_id = s.process_id AND severity = 'error'
)
ORDER BY s.start_us, s.id;
