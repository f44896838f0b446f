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
    detail TEXT,
    wall_us INTEGER -- NULL where it equals self_us
);
CREATE INDEX d_spans_by_run ON d_spans (run_id);
CREATE INDEX d_spans_by_compile ON d_spans (compile_row_id) WHERE compile_row_id IS NOT NULL;
CREATE INDEX d_spans_by_change ON d_spans (changed_id);
CREATE INDEX d_spans_unended ON d_spans (run_id) WHERE duration_us IS NULL;

-- What spans.c knows of each open span, besides its row above.
CREATE TABLE d_open_spans (
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    adopts INTEGER NOT NULL DEFAULT 0,
    role INTEGER NOT NULL DEFAULT 0,
    self_us INTEGER NOT NULL DEFAULT 0,
    wall_us INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, process_id, id)
) WITHOUT ROWID;
