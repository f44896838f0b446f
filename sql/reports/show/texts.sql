-- A run's graphs of one :stage or artifacts of one :name, within a :process, a :compile_id and the
-- compile :id if given. If there is none, one row with no event_id names those that there are.
WITH here AS MATERIALIZED (
    SELECT id, process_id, compile_id, name, stage, stage = :stage OR name = :name AS wanted
    FROM d_artifacts AS a
    WHERE run_id = :run AND (:process IS NULL OR process_id = :process)
        AND (:compile_id IS NULL OR compile_id = :compile_id)
        AND (:id IS NULL OR :compile_id IS NOT NULL OR compile_row_id = :id)
        -- A backward shares its forward's texts, but a compile id may be used again.
        AND NOT EXISTS (
            SELECT 1 FROM d_compiles AS f
            WHERE (f.run_id, f.process_id, f.compile_id) = (:run, :process, :compile_id)
                AND f.phase = 'forward' AND f.id > min(:id, a.compile_row_id)
                AND f.id <= max(:id, a.compile_row_id)
        )
)
SELECT h.id AS event_id, h.process_id, h.compile_id, h.name, h.stage, a.text
FROM here AS h
JOIN artifacts AS a ON a.event_id = h.id
WHERE h.wanted
UNION ALL
SELECT NULL, NULL, NULL, (
    SELECT coalesce(group_concat(name, ', '), 'none')
    FROM (SELECT DISTINCT iif(:stage IS NULL, name, stage) AS name FROM here ORDER BY 1 LIMIT 60)
), NULL, NULL
WHERE NOT EXISTS (SELECT 1 FROM here WHERE wanted)
ORDER BY 2, 1;
