-- One row per instruction that Dynamo traced. Needs `run --verbose-trace` or a TORCH_LOGS text.
CREATE VIEW traced_bytecode AS
SELECT
    b.id, -- The id of its event. Rises in the order of tracing.
    b.run_id, -- Its run.
    b.process_id, -- Its process.
    b.compile_id, -- As in compiles.
    b.attempt, -- From 0. After a graph break Dynamo traces the frame again.
    b.op, -- The opcode, such as LOAD_FAST.
    -- Its argument, then Dynamo's stack.
    (SELECT substr(e.payload, length(b.op) + 8) FROM events AS e WHERE e.id = b.id) AS detail,
    b.line_id, -- The row of traced_lines that began last before it.
    t.file, -- That row's file.
    t.line, -- That row's line.
    t.function, -- That row's function.
    t.source, -- That row's text.
    t.compile_row_id -- That row's compile.
FROM d_traced_bytecode AS b
LEFT JOIN traced_lines AS t ON t.id = b.line_id;
