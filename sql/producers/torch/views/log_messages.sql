-- One row per TORCH_LOGS message, captured live or imported. Filter on run_id.
CREATE VIEW log_messages AS
SELECT
    e.id, -- The id of its event.
    e.run_id, -- Its run.
    s.process_id, -- Its process: that of the trace, where a process left both.
    json_extract(e.data, '$.compile_id') AS compile_id, -- As in compiles.
    e.time_us, -- When it was logged.
    json_extract(e.data, '$.level') AS level, -- V (debug), I, W, E or C.
    json_extract(e.data, '$.artifact') AS artifact, -- Such as compiled_autograd_verbose.
    e.payload AS message -- All its lines.
FROM events AS e
JOIN d_torch_streams AS s ON s.id = e.process_id
WHERE e.kind = 'log' AND e.source = 'torch';
