-- One row per source line that Dynamo traced. Needs `run --verbose-trace` or a TORCH_LOGS text.
CREATE VIEW traced_lines AS
SELECT
    t.id, -- The id of its event. Rises in the order of tracing.
    t.run_id, -- Its run.
    t.process_id, -- Its process.
    t.compile_id, -- As in compiles.
    t.attempt, -- From 0. After a graph break Dynamo traces the frame again.
    t.file, -- Its source file.
    t.line, -- Its line.
    t.function, -- The function that holds it.
    t.depth, -- How many calls were inlined to reach it.
    t.source, -- Its text.
    -- The id of its row in compiles.
    coalesce((
        SELECT c.id FROM d_compiles AS c
        WHERE (c.run_id, c.process_id, c.compile_id) = (t.run_id, t.process_id, t.compile_id)
            AND c.phase = 'forward' AND c.start_us <= t.time_us + 1000
        ORDER BY c.start_us DESC
    ), (
        SELECT min(c.id) FROM d_compiles AS c
        WHERE (c.run_id, c.process_id, c.compile_id) = (t.run_id, t.process_id, t.compile_id)
            AND c.phase = 'forward' AND c.trust IN (2, 3)
    )) AS compile_row_id
FROM d_traced_lines AS t;
