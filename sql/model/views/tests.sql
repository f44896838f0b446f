-- One row per pytest test during which its process recorded something, fixtures included.
CREATE VIEW tests AS
SELECT
    t.id, -- The id of its first event.
    t.run_id, -- Its run.
    t.process_id, -- Its process.
    t.name, -- pytest's id for it.
    t.time_us AS start_us, -- When it first recorded something.
    count(c.id) AS compiles, -- Those that began in it.
    -- Those of them that were recompiles.
    count(c.id) FILTER (WHERE c.id IN (
        SELECT r.compile_row_id FROM recompiles AS r
        WHERE (r.run_id, r.process_id, r.compile_id) = (c.run_id, c.process_id, c.compile_id)
    )) AS recompiles,
    CAST(total(c.duration_us) AS INTEGER) AS compile_us -- Their time.
FROM d_tests AS t
LEFT JOIN d_compiles AS c
    ON c.id > t.id AND +c.process_id = t.process_id AND c.parent_id IS NULL AND c.phase != 'runtime'
        AND c.id <= coalesce((
            SELECT min(n.id) FROM d_tests AS n
            WHERE n.run_id = t.run_id AND n.process_id = t.process_id AND n.id > t.id
        ), (SELECT r.last_event_id FROM raw_runs AS r WHERE r.id = t.run_id))
WHERE t.name IS NOT NULL
GROUP BY t.run_id, t.id;
