-- Graphs, code and guards in log messages.

-- Messages take the names that the trace gives the same things. Forward and inference graphs have
-- one title, but are logged from different files.
INSERT INTO d_artifacts
SELECT
    id, run_id, process_id, iif(name = 'compiled_autograd_verbose', 1, 2), compile_id,
    compile_row_id,
    CASE what
        WHEN 'dynamo' THEN 'dynamo_output_graph'
        WHEN 'post_grad' THEN 'inductor_post_grad_graph'
        WHEN 'output_code' THEN 'inductor_output_code'
        WHEN 'guards' THEN 'dynamo_cpp_guards_str'
        WHEN 'metadata' THEN 'aot_forward_graph_fw_metadata'
        ELSE what || '_graph'
    END,
    iif(what IN ('guards', 'metadata'), NULL, what)
FROM (
    SELECT id, run_id, process_id, compile_id, compile_row_id, name, CASE
        WHEN name = 'graph_code' AND message REGEXP '^TRACED GRAPH\s+=+ __compiled_fn' THEN 'dynamo'
        WHEN name GLOB 'aot_*' THEN CASE regexp_extract(
            message, '^(?:TRACED GRAPH\s+=+ )?(Joint|Forward|Backward) graph|^(aot_config) id'
        )
            WHEN 'Joint' THEN 'aot_joint'
            WHEN 'Backward' THEN 'aot_backward'
            WHEN 'aot_config' THEN 'metadata'
            WHEN 'Forward' THEN iif(
                origin REGEXP '(?:graph_capture|dispatch_and_compile_graph)\.py',
                'aot_inference', 'aot_forward'
            )
        END
        WHEN name GLOB 'compiled_autograd*' AND message GLOB 'TRACED GRAPH*'
            THEN 'compiled_autograd'
        WHEN name = 'post_grad_graphs' AND message GLOB 'TRACED GRAPH*' THEN 'post_grad'
        WHEN name = 'output_code' AND message GLOB 'Output code:*' THEN 'output_code'
        WHEN name = 'guards' AND instr(message, 'TREE_GUARD_MANAGER') THEN 'guards'
    END AS what
    FROM torch_records
    WHERE kind = 'log'
    LIMIT -1 OFFSET 0
)
WHERE what IS NOT NULL;

-- A cache hit logs both from one place, and logs a joint graph first if there is a backward.
UPDATE d_artifacts
SET stage = 'aot_inference', name = 'aot_inference_graph'
WHERE id IN (SELECT id FROM torch_events WHERE message GLOB 'Forward graph (from cache)*')
    AND NOT EXISTS (
        SELECT 1 FROM d_artifacts AS j
        WHERE j.run_id = d_artifacts.run_id AND j.process_id = d_artifacts.process_id
            AND j.compile_id IS d_artifacts.compile_id AND j.stage = 'aot_joint'
            AND (j.id < d_artifacts.id OR j.trust = 3)
    );
