-- A run's compiles, in the order in which a saved page keeps them: those that a finding leads to,
-- and then the longest.
WITH found AS MATERIALIZED (
    SELECT coalesce(compile_row_id, event_id) AS id FROM findings WHERE run_id = :run
)
SELECT id FROM d_compiles
WHERE run_id = :run
ORDER BY coalesce(id IN found, 0) DESC, duration_us DESC, id;
