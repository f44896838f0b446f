-- Working tables for recompiles and their subjects.

CREATE TEMP TABLE torch_recompiles (
    id INTEGER PRIMARY KEY,
    trust INTEGER,
    name TEXT,
    file TEXT,
    line INTEGER,
    tag TEXT,
    frame TEXT, -- tells its function from the process's others
    entries TEXT -- a JSON array: why each cached entry failed, the most recently used first
);

CREATE TEMP TABLE torch_failed_guards (
    id INTEGER,
    position INTEGER,
    text TEXT,
    guard TEXT,
    rule INTEGER,
    cause TEXT,
    input TEXT,
    is_closest INTEGER,
    place TEXT,
    PRIMARY KEY (id, position)
) WITHOUT ROWID;

-- The records that name a compile's subject.
CREATE TEMP TABLE torch_namings (
    id INTEGER PRIMARY KEY,
    compile_row_id INTEGER,
    name TEXT,
    is_wrapper INTEGER
);

-- Recompiles whose reasons or new guards are in the slice, with their closest entry's compile.
CREATE TEMP TABLE torch_closest (
    note_id INTEGER,
    event_id INTEGER,
    cause TEXT,
    source TEXT,
    dimension TEXT,
    entry_id INTEGER
);

CREATE TEMP TABLE torch_repeats (id INTEGER PRIMARY KEY, kept_id INTEGER);
