-- Notes which messages a text log has, and whether Ray has folded some away.

INSERT OR IGNORE INTO d_torch_log_facts
SELECT e.run_id, e.stream_id, CASE
    WHEN e.name = 'graph_breaks' THEN e.name
    WHEN e.name GLOB 'recompiles*' THEN 'recompiles'
    ELSE 'starts'
END
FROM torch_events AS e
WHERE e.kind = 'log' AND (
    e.name IN ('graph_breaks', 'recompiles', 'recompiles_verbose')
    OR e.message GLOB 'torchdynamo start compiling *'
);

INSERT OR IGNORE INTO d_torch_log_facts
SELECT e.run_id, e.stream_id, 'folded'
FROM torch_events AS e
CROSS JOIN raw_events AS r ON r.id = e.id
WHERE e.kind IN ('log', 'exception', 'autotune') AND instr(r.data, '"repeated":');
