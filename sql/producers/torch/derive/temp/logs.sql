-- The members that only the importer of text logs writes.
CREATE VIRTUAL TABLE temp.torch_log_fields USING json_fields(
    replaces, op, shapes, benchmark_us, precompile_us, prescreen_us, choices, winner, winner_ms
);

-- Records with which an import ended, and that a later one found to go on.
CREATE TEMP TABLE torch_log_replaced (id INTEGER PRIMARY KEY, run_id INTEGER, by_id INTEGER);

-- Warnings of the recompile limit that have no compile id, and the note that stays for each.
CREATE TEMP TABLE torch_log_limits (id INTEGER, compile_row_id INTEGER, size INTEGER, kept_id INTEGER);
