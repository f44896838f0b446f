-- A run's compiles in order, or those with one :compile_id, or of one :rank.
SELECT id, process_id, rank, compile_id, phase, status, duration_us, name, file, line, wraps
FROM compiles
WHERE run_id = :run AND (:compile_id IS NULL OR compile_id = :compile_id)
    AND (:rank IS NULL OR rank = :rank)
ORDER BY rank, process_id, id;
