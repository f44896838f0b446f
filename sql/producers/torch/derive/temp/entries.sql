-- Working tables for the compiles that take another path than torch.compile's.

-- The stacks of a few of the slice's records, the outermost frame first.
CREATE TEMP TABLE torch_stack_frames (
    id INTEGER,
    position INTEGER,
    file TEXT,
    line INTEGER,
    function TEXT,
    PRIMARY KEY (id, position)
) WITHOUT ROWID;

-- Records that name their compile. One that is a guess names only a compile that has no file yet.
CREATE TEMP TABLE torch_subjects (
    id INTEGER PRIMARY KEY,
    compile_row_id INTEGER,
    is_guess INTEGER,
    name TEXT,
    file TEXT,
    line INTEGER
);

CREATE TEMP TABLE torch_vllm_processes (process_id INTEGER PRIMARY KEY, run_id INTEGER);

-- Their starts, as far as they were known.
CREATE TEMP VIEW torch_vllm_stored AS
SELECT n.*
FROM torch_vllm_processes AS p
CROSS JOIN d_notes AS n ON (n.run_id, n.kind, n.process_id) = (p.run_id, 'vllm_starts', p.process_id);

-- What the trace (trust 3) and the messages (2) each say of a process's nth start.
CREATE TEMP TABLE torch_vllm_accounts (
    run_id INTEGER,
    process_id INTEGER,
    nth INTEGER,
    trust INTEGER,
    id INTEGER,
    compile_row_id INTEGER,
    time_us INTEGER,
    duration_us INTEGER,
    part TEXT,
    state TEXT,
    key TEXT,
    failure TEXT,
    failed_load_id INTEGER,
    pieces INTEGER,
    settings TEXT,
    PRIMARY KEY (run_id, process_id, nth, trust)
) WITHOUT ROWID;

-- The two together.
CREATE TEMP TABLE torch_vllm_starts (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    process_id INTEGER,
    compile_row_id INTEGER,
    is_text INTEGER, -- nothing but messages tell of it
    time_us INTEGER,
    duration_us INTEGER,
    architecture TEXT,
    part TEXT,
    state TEXT,
    key TEXT,
    failure TEXT,
    failed_load_id INTEGER,
    pieces INTEGER,
    settings TEXT,
    chunks TEXT
);
