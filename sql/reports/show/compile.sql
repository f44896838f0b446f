-- The compile :id. Where a compiler has no other phase, "forward" says nothing.
SELECT
    c.*, r.name AS run_name,
    c.phase != 'forward' OR c.source IN (SELECT source FROM d_sources WHERE hosts_builds) AS has_phases
FROM compiles AS c
JOIN runs AS r ON r.id = c.run_id
WHERE c.id = :id;
