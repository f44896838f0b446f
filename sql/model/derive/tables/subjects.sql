-- Whose code a compile is for, where its producer can tell more than d_compiles does.
CREATE TABLE d_subjects (
    id INTEGER PRIMARY KEY, -- the compile's
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    function TEXT, -- the compiled code's own name
    name TEXT, -- what the user compiled
    is_wrapper INTEGER, -- 1 if that code only hands on to it
    piece TEXT, -- words for the part of it that was compiled, if not all
    user_file TEXT, -- the innermost of the user's frames that led to it
    user_line INTEGER,
    is_direct INTEGER -- 0 if a library makes the call, so that the user cannot change its arguments
);
CREATE INDEX d_subjects_by_name ON d_subjects (run_id, process_id, function, name);
CREATE INDEX d_subjects_by_function ON d_subjects (run_id, process_id, function);

-- The sources whose reason for a recompile is a guard that failed.
CREATE TABLE d_guarding_sources (source TEXT PRIMARY KEY) WITHOUT ROWID;
