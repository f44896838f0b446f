-- The compile :id, and which of its sections have anything. The row changes whenever they may have.
-- Its kin are its phases. Compile ids repeat, so they end where the next first phase begins.
WITH namesakes AS NOT MATERIALIZED (
    -- With each trust named, the index leads straight to a range of ids.
    SELECT o.id, o.phase, o.guard_count FROM d_compiles AS c
    CROSS JOIN d_compiles AS o USING (run_id, process_id, compile_id)
    WHERE c.id = :id AND o.trust IN (2, 3)
), round AS MATERIALIZED (
    SELECT
        coalesce((SELECT max(id) FROM namesakes WHERE phase = 'forward' AND id <= :id), 0) AS first,
        coalesce((SELECT min(id) FROM namesakes WHERE phase = 'forward' AND id > :id), 1 << 62) AS next
), kin AS MATERIALIZED (
    SELECT n.* FROM round CROSS JOIN namesakes AS n
    WHERE n.phase IN ('forward', 'backward', 'runtime') AND n.id >= first AND n.id < next
    UNION
    SELECT id, phase, guard_count FROM d_compiles WHERE id = :id
    ORDER BY id
)
SELECT
    c.*, r.name AS run_name,
    (SELECT ended_us FROM processes WHERE id = c.process_id) AS process_ended_us,
    CASE WHEN c.status = 'unfinished' THEN min(
        (SELECT max(id) FROM raw_events WHERE run_id = r.id),
        (SELECT value FROM raw_meta WHERE name = 'derived_event_id')
    ) END AS derived_id,
    (SELECT count(*) FROM artifacts WHERE compile_row_id IN (SELECT id FROM kin))
        + (SELECT count(*) FROM d_captured_graphs WHERE id = c.id AND owner_id IS NOT c.id) AS artifacts,
    (SELECT trust FROM d_compiles WHERE id = c.id) AS trust,
    EXISTS (SELECT 1 FROM d_recompiles WHERE compile_row_id = c.id) AS is_recompile,
    -- A refused compile has no graph, so its page leads to the last of its function's that have.
    CASE WHEN c.status = 'limit' THEN (
        SELECT json_group_array(json_array(id, compile_id)) FROM (
            SELECT o.id, o.compile_id FROM d_compiles AS o
            WHERE (o.run_id, o.process_id, o.phase) = (c.run_id, c.process_id, 'forward') AND o.id < c.id
                AND rtrim(o.compile_id, '0123456789') = rtrim(c.compile_id, '0123456789')
                AND EXISTS (SELECT 1 FROM graphs WHERE compile_row_id = o.id)
            ORDER BY o.id DESC
            LIMIT 16
        )
    ) END AS forerunners,
    (SELECT count(guard_count) FROM kin) AS has_guards,
    EXISTS (
        SELECT 1 FROM traced_lines
        WHERE run_id = c.run_id AND process_id = c.process_id AND compile_id = c.compile_id
    ) AS has_traced,
    (SELECT json_group_object(id, phase) FROM kin) AS kin
FROM compiles AS c
JOIN runs AS r ON r.id = c.run_id
WHERE c.id = :id;
