-- The members that only the importer of text logs writes.
CREATE VIRTUAL TABLE temp.torch_log_fields USING json_fields(
    replaces, op, shapes, benchmark_us, precompile_us, prescreen_us, choices, winner, winner_ms
);

-- Records with which an import ended, and that a later one found to go on.
CREATE TEMP TABLE torch_log_replaced (id INTEGER PRIMARY KEY, run_id INTEGER, by_id INTEGER);
