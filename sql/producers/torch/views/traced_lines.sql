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
    t.source -- Its text.
FROM d_traced_lines AS t;
