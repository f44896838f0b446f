-- One row per graph or piece of generated code. A cache hit logs its graphs again.
CREATE VIEW graphs AS
SELECT
    a.id AS event_id, -- The record whose payload it is.
    a.run_id, -- Its run.
    a.process_id, -- Its process.
    a.compile_id, -- As in compiles; NULL outside a compile.
    a.compile_row_id, -- The id of its row in compiles.
    -- dynamo, aot_joint, aot_forward, aot_backward, aot_inference, compiled_autograd, post_grad
    -- or output_code.
    a.stage,
    (SELECT e.payload FROM events AS e WHERE e.id = a.id) AS text -- The graph or the code.
FROM d_artifacts AS a
WHERE a.stage IS NOT NULL;
