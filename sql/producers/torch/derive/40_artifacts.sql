-- Lists the records whose point is their payload, and gives graphs their stage.

INSERT INTO d_artifacts
SELECT
    e.id, e.run_id, e.process_id, 3, e.compile_id, e.compile_row_id,
    coalesce(CASE WHEN e.kind IN ('graph_dump', 'dump_file')
        THEN e.kind || ':' || json_extract(r.data, '$.' || e.kind || '.name')
    END, e.name),
    CASE e.name
        WHEN 'dynamo_output_graph' THEN 'dynamo'
        WHEN 'aot_joint_graph' THEN 'aot_joint'
        WHEN 'aot_forward_graph' THEN 'aot_forward'
        WHEN 'aot_backward_graph' THEN 'aot_backward'
        WHEN 'aot_inference_graph' THEN 'aot_inference'
        WHEN 'compiled_autograd_graph' THEN 'compiled_autograd'
        WHEN 'inductor_post_grad_graph' THEN 'post_grad'
        WHEN 'after_post_grad_graph' THEN 'post_grad'
        WHEN 'inductor_output_code' THEN 'output_code'
    END
FROM torch_events AS e
CROSS JOIN raw_events AS r ON r.id = e.id
WHERE e.kind NOT IN ('log', 'exception', 'autotune')
    AND (e.kind = 'artifact' OR r.payload_blob IS NOT NULL OR r.payload IS NOT NULL);

-- Compiled autograd logs what it captured before the compile of that capture begins.
UPDATE d_artifacts
SET compile_row_id = own.compile_row_id
FROM (
    SELECT a.id, min(e.compile_row_id) AS compile_row_id
    FROM torch_events AS e
    CROSS JOIN d_artifacts AS a INDEXED BY d_artifacts_of_captures
        ON a.run_id = e.run_id AND a.process_id = e.process_id
            AND a.compile_id = substr(e.compile_id, 1, instr(e.compile_id, '/') - 1)
    WHERE e.kind = 'dynamo_start' AND e.compile_id GLOB '!*' AND a.id < e.id
        AND a.compile_row_id IS NULL AND a.compile_id GLOB '!*'
    GROUP BY a.id
) AS own
WHERE d_artifacts.id = own.id;
