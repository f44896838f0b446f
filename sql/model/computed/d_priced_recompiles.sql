-- The recompiles in the part of the run that was asked about, as findings/40_recompiles.sql counts them.
-- As a common table of that query, SQLite would prepare this anew for each step that builds on it.
CREATE TABLE d_priced_recompiles (
    run_id, id, compile_row_id, process_id, name, hit_limit, reason, facts,
    others, -- the facts of its further differences, between commas
    count, -- with those that a log only implies
    cost_us, -- with its backward's
    finding -- a JSON array of its function's name, file and line, and its test
)
