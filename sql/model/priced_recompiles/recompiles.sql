-- A logged recompile also stands for those that a log only implies, and costs its backward too.
WITH followers AS (
    -- Compile ids repeat, so a backward belongs to the last forward before it.
    SELECT phase, parent_id, duration_us, max(iif(phase = 'forward', id, NULL)) OVER (
        PARTITION BY process_id, compile_id, trust ORDER BY id
    ) AS forward_id
    FROM d_compiles
    WHERE run_id = :run AND source NOT IN d_builders AND compile_id IS NOT NULL
), amounts AS (
    SELECT id, sum(count) AS count, total(us) AS backward_us FROM (
        SELECT id, 1 AS count, 0 AS us FROM recompiles WHERE run_id = :run
        UNION ALL
        SELECT note_id, recompiles, 0 FROM d_unlogged WHERE run_id = :run
        UNION ALL
        SELECT r.id, 0, f.duration_us
        FROM followers AS f CROSS JOIN recompiles AS r ON r.compile_row_id = f.forward_id
        WHERE f.phase IN ('backward', 'runtime') AND f.parent_id IS NULL
    )
    GROUP BY id
)
SELECT
    r.id, r.compile_row_id, r.process_id, r.name, r.hit_limit, r.reason, k.facts, a.count,
    (SELECT group_concat(facts) FROM d_differences WHERE (run_id, recompile_id) = (:run, r.id)) AS others,
    coalesce(c.duration_us, 0) + a.backward_us AS cost_us,
    json_array(r.name, r.file, r.line, (
        SELECT t.name FROM d_tests AS t
        WHERE t.run_id = :run AND t.process_id = r.process_id AND t.id < r.event_id
        ORDER BY t.id DESC
    )) AS finding
FROM amounts AS a
CROSS JOIN recompiles AS r ON r.id = a.id
CROSS JOIN d_recompiles AS k ON k.id = a.id
LEFT JOIN d_compiles AS c ON c.id = r.compile_row_id
WHERE in_scope(r.process_id, r.time_us, r.id >> 20);
