-- Ids are (event id << 20) + n. See compiles.sql for the rules.
CREATE TABLE d_spans (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    changed_id INTEGER NOT NULL,
    compile_id TEXT,
    compile_row_id INTEGER,
    thread INTEGER,
    parent_id INTEGER,
    depth INTEGER NOT NULL,
    start_us INTEGER,
    duration_us INTEGER,
    self_us INTEGER,
    name TEXT,
    detail TEXT
);
CREATE INDEX d_spans_by_run ON d_spans (run_id);
CREATE INDEX d_spans_by_change ON d_spans (changed_id);
