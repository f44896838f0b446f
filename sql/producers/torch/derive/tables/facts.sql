-- What PyTorch tells of a compile, besides the model's rows. Where a view has a table's name, it
-- describes the columns. The model's compiles.sql has the rules for ids and trust.

CREATE TABLE d_specializations (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    trust INTEGER NOT NULL DEFAULT 3,
    compile_id TEXT,
    compile_row_id INTEGER,
    time_us INTEGER,
    symbol TEXT,
    value TEXT,
    sources TEXT,
    reason TEXT,
    file TEXT,
    line INTEGER
);
CREATE INDEX d_specializations_by_run ON d_specializations (run_id, process_id, compile_id, trust);

CREATE TABLE d_cudagraph_skips (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    trust INTEGER NOT NULL DEFAULT 3,
    compile_id TEXT,
    compile_row_id INTEGER,
    time_us INTEGER,
    cause TEXT,
    reason TEXT,
    file TEXT,
    line INTEGER
);
CREATE INDEX d_cudagraph_skips_by_run ON d_cudagraph_skips (run_id, process_id, compile_id, trust);

CREATE TABLE d_cudagraphs (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    trust INTEGER NOT NULL DEFAULT 3,
    compile_id TEXT,
    compile_row_id INTEGER,
    time_us INTEGER,
    activity TEXT,
    why TEXT, -- the hook's word for the reason of a recording
    duration_us INTEGER,
    partitions INTEGER,
    reason TEXT,
    file TEXT,
    line INTEGER
);
CREATE INDEX d_cudagraphs_by_run ON d_cudagraphs (run_id, process_id, compile_id);

CREATE VIEW d_real_cudagraphs AS
SELECT * FROM d_cudagraphs AS n
-- Inductor also logs partitions that have nothing to do with CUDA graphs.
WHERE activity NOT IN ('partitioned', 'split') OR NOT EXISTS (
    SELECT 1 FROM d_cudagraphs AS o
    WHERE (o.run_id, o.process_id) = (n.run_id, n.process_id) AND o.compile_id IS n.compile_id
        AND o.compile_row_id IS n.compile_row_id AND o.reason GLOB 'partition includes all ops*'
);

-- The partitions in a graph's code. It has none unless it asked for CUDA graphs.
CREATE TABLE d_torch_partitions (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    time_us INTEGER,
    partitions INTEGER,
    operation TEXT, -- the first that runs outside them
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

CREATE TABLE d_collectives (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_id TEXT,
    compile_row_id INTEGER,
    op TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

CREATE TABLE d_traced_lines (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_id TEXT,
    attempt INTEGER,
    depth INTEGER,
    file TEXT,
    line INTEGER,
    function TEXT,
    source TEXT,
    time_us INTEGER
);
CREATE INDEX d_traced_lines_by_run ON d_traced_lines (run_id, process_id, compile_id);

CREATE TABLE d_traced_bytecode (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_id TEXT,
    attempt INTEGER,
    line_id INTEGER,
    op TEXT
);
CREATE INDEX d_traced_bytecode_by_run ON d_traced_bytecode (run_id, process_id, compile_id);

-- Why compiled autograd's cache missed.
CREATE TABLE d_capture_reasons (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    trust INTEGER NOT NULL,
    compile_id TEXT,
    reason TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- What torch.compiler.set_stance() did: recompile_refused, or eager_stance.
CREATE TABLE d_stances (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    time_us INTEGER,
    kind TEXT,
    name TEXT,
    file TEXT,
    line INTEGER,
    reason TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- What PyTorch got over by itself. `kind` is the artifact's name.
CREATE TABLE d_incidents (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    time_us INTEGER,
    kind TEXT,
    pid TEXT, -- of a compile worker
    elapsed_us INTEGER,
    reason TEXT,
    field TEXT, -- that could not be pickled
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- The times in a compile's metrics, from a millisecond.
CREATE TABLE d_costs (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    time_us INTEGER,
    name TEXT,
    duration_us INTEGER,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- What one record says that another must hold: recompiles, graph_breaks, compile_id, a miss in
-- aot_autograd or fx_graph, or a lookup in `cache`.
CREATE TABLE d_expected (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    what TEXT,
    cache TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- The parts of PyTorch that a first compile had to import.
CREATE TABLE d_imports (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    time_us INTEGER,
    module TEXT,
    duration_us INTEGER,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- Runs of the C++ compiler, and the hook's word on what the one that has just begun is for.
CREATE TABLE d_cpp_builds (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    time_us INTEGER,
    what TEXT,
    duration_us INTEGER,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

CREATE TABLE d_torch_build_notices (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    stream_id INTEGER NOT NULL,
    thread INTEGER,
    what TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- The compiling of a template's choices, which belongs to the round that times them.
CREATE TABLE d_torch_precompiles (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_id TEXT,
    template TEXT,
    duration_us INTEGER,
    end_us INTEGER,
    failures INTEGER,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- Inputs that Dynamo made dynamic, and the lists of them in the profiles that it loaded.
CREATE TABLE d_dynamic_inputs (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    time_us INTEGER,
    input TEXT,
    dimension TEXT,
    change TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

CREATE TABLE d_profiles (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    time_us INTEGER,
    sources TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- The line that made a size from data.
CREATE TABLE d_unbacked_sizes (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_row_id INTEGER,
    symbol TEXT,
    file TEXT,
    line INTEGER,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- A traceback's innermost frame outside PyTorch, and the user's. It `is_traced` if these are the
-- frames that Dynamo was tracing, and not those of the exception.
CREATE TABLE d_torch_tracebacks (
    run_id INTEGER NOT NULL,
    event_id INTEGER NOT NULL,
    is_traced INTEGER NOT NULL,
    file TEXT,
    line INTEGER,
    function TEXT,
    user_file TEXT,
    user_line INTEGER,
    PRIMARY KEY (run_id, event_id)
) WITHOUT ROWID;
