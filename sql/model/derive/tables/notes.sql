-- Short facts about a compile. `kind` names the view that shows the row, and that view says what
-- the other columns hold. Ids are (event id << 20) + n.
CREATE TABLE d_notes (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    trust INTEGER NOT NULL,
    compile_id TEXT,
    compile_row_id INTEGER,
    time_us INTEGER,
    kind TEXT NOT NULL,
    name TEXT,
    file TEXT,
    line INTEGER,
    tag TEXT,
    amount INTEGER,
    reason TEXT,
    detail TEXT,
    facts TEXT -- a JSON object, for what else the kind has
);
CREATE INDEX d_notes_by_run ON d_notes (run_id, kind, process_id, compile_id);
CREATE INDEX d_notes_by_compile ON d_notes (compile_row_id, kind);
