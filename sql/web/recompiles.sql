-- A run's first :limit recompiles, in order.
SELECT r.name, r.file, r.line, r.compile_id, r.compile_row_id, r.reason, r.guard_source, p.rank
FROM recompiles AS r
JOIN processes AS p ON p.id = r.process_id
WHERE r.run_id = :run
ORDER BY r.id
LIMIT :limit;
