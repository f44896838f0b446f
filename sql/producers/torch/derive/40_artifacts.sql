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
