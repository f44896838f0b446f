-- From torch.compile() to the end of the first compile, in the process where that took longest.
-- The imports come before any span, so only the hook times them, and no total has them.
-- title: First call, up to the end of its first compile
-- columns: duration_us time Time, text text Part
-- shown: 8
-- minor: yes
WITH imports AS MATERIALIZED (
    SELECT * FROM d_imports WHERE run_id = :run AND in_scope(process_id, time_us, id >> 20)
), first AS MATERIALIZED (
    SELECT c.id, c.process_id, coalesce(s.name, c.name) AS name, c.duration_us,
        max(c.duration_us + i.us) AS whole_us
    FROM (SELECT process_id, total(duration_us) AS us FROM imports GROUP BY process_id) AS i
    CROSS JOIN d_compiles AS c ON c.id = (
        SELECT min(id) FROM d_compiles
        WHERE run_id = :run AND process_id = i.process_id AND source = 'torch'
    )
    LEFT JOIN d_subjects AS s ON s.id = c.id AND s.is_wrapper
    HAVING whole_us IS NOT NULL
)
SELECT depth, text, CAST(us AS INTEGER) AS duration_us, (SELECT id FROM first) AS compile_row_id
FROM (
    SELECT 0 AS place, 0 AS depth, 'in all, for ' || named(name) AS text, whole_us AS us FROM first
    UNION ALL
    SELECT 1, 1, 'importing ' || i.module, i.duration_us FROM imports AS i JOIN first USING (process_id)
    UNION ALL
    SELECT 2, 1, 'the compile', duration_us FROM first
    UNION ALL
    SELECT 3, 2, 'building ' || coalesce(n.what, 'C++'), total(n.duration_us)
    FROM first
    CROSS JOIN d_cpp_builds AS n ON n.run_id = :run AND n.compile_row_id = first.id
    GROUP BY n.what
)
ORDER BY place, us DESC;
