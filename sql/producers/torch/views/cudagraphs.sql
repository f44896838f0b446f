-- One row per thing that PyTorch did towards CUDA graphs. What it refused is in cudagraph_skips.
CREATE VIEW cudagraphs AS
SELECT
    n.run_id, -- Its run.
    n.process_id, -- Its process.
    n.compile_id, -- As in compiles.
    n.compile_row_id, -- The id of its row in compiles.
    -- asked (for a graph), partitioned, split (by an operation), recorded, or why it will record:
    -- new size, or again (under `compilog run` or TORCH_LOGS=cudagraphs).
    n.activity,
    n.duration_us, -- The time of a recording.
    n.partitions, -- Those that can be recorded.
    n.reason, -- Why, where that is logged.
    n.file, -- The user's file, if the reason names one.
    n.line, -- The line in that file.
    n.id >> 20 AS event_id -- The record that reported it.
FROM d_real_cudagraphs AS n;
