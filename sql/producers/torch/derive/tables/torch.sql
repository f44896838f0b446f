-- The tables that only PyTorch's records fill. The model's compiles.sql gives the rules for ids
-- and trust.

INSERT INTO d_sources (source, hosts_builds) VALUES ('torch', 1);

-- Each stream of PyTorch records.
CREATE TABLE d_torch_streams (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    first_event_id INTEGER NOT NULL,
    pid INTEGER,
    rank INTEGER,
    is_text INTEGER NOT NULL,
    process_id INTEGER NOT NULL, -- whose answers it gives: its own id, or a text log's trace
    parent_pid INTEGER,
    served_pid INTEGER, -- for a compile worker, the process that it compiles for
    has_logs INTEGER NOT NULL DEFAULT 0 -- some of its answers may come from log messages
);
CREATE INDEX d_torch_streams_by_run ON d_torch_streams (run_id, pid);
CREATE INDEX d_torch_streams_unlinked ON d_torch_streams (run_id) WHERE is_text AND process_id = id;
CREATE INDEX d_torch_streams_linked ON d_torch_streams (process_id) WHERE process_id != id;

-- Records that later ones refer to by name: 'str N' for an interned file name, 'key K' for the
-- message that lists a cache key's components.
CREATE TABLE d_torch_names (
    run_id INTEGER NOT NULL,
    stream_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    event_id INTEGER NOT NULL,
    text TEXT, -- the file name
    PRIMARY KEY (run_id, stream_id, name, event_id)
) WITHOUT ROWID;

-- The compiles of one frame, whose ids differ in their last number.
CREATE INDEX d_compiles_by_frame
ON d_compiles (run_id, process_id, trust, rtrim(compile_id, '0123456789'))
WHERE compile_id IS NOT NULL AND name IS NOT NULL;

-- A text log's rows find their trace's compile by time.
CREATE INDEX d_compiles_by_time ON d_compiles (run_id, process_id, compile_id, start_us)
WHERE phase = 'forward';

-- The rows that another may supersede, without the many that a repeated compile id has.
CREATE INDEX d_compiles_in_doubt ON d_compiles (run_id, process_id, compile_id) WHERE trust < 3;
CREATE INDEX d_artifacts_in_doubt ON d_artifacts (run_id, process_id, compile_id, trust)
WHERE trust < 3;
CREATE INDEX d_notes_in_doubt ON d_notes (run_id, process_id, compile_id) WHERE trust < 3;
CREATE INDEX d_notes_by_trust ON d_notes (run_id, process_id, compile_id, kind, trust)
WHERE kind IN ('graph_breaks', 'recompiles', 'specializations', 'cudagraph_skips');
CREATE INDEX d_cache_lookups_in_doubt ON d_cache_lookups (run_id, process_id, compile_id)
WHERE trust < 3;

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

-- The times in which a compile waited for a worker process to generate its code.
CREATE TABLE d_torch_waits (
    run_id INTEGER NOT NULL,
    start_us INTEGER NOT NULL,
    end_id INTEGER PRIMARY KEY,
    end_us INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    compile_id TEXT,
    compile_row_id INTEGER NOT NULL
);
CREATE INDEX d_torch_waits_by_run ON d_torch_waits (run_id, end_us);
CREATE INDEX d_spans_unowned ON d_spans (run_id, start_us) WHERE compile_row_id IS NULL;

-- What to take out of a graph's text before comparing ranks.
CREATE TABLE d_torch_graph_noise (id INTEGER PRIMARY KEY, pattern TEXT NOT NULL);
INSERT INTO d_torch_graph_noise
VALUES (1, '(?m)^ *#.*\n|(?<=cuda|xpu|hpu|npu|mtia):\d+|, index ?= ?\d+(?=\))');

-- How many records a run has of each kind or artifact that we do not know.
CREATE TABLE d_torch_unknown (
    run_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

-- A report looks for these few among all of a run's artifacts.
CREATE INDEX d_artifacts_captured ON d_artifacts (run_id) WHERE stage = 'compiled_autograd';
CREATE INDEX d_artifacts_failed ON d_artifacts (run_id, compile_row_id) WHERE name = 'dynamo_error';
CREATE INDEX d_artifacts_exported ON d_artifacts (run_id)
WHERE name IN ('exported_program', 'make_fx_fail_partial');

CREATE INDEX d_artifacts_of_captures ON d_artifacts (run_id, process_id, compile_id)
WHERE compile_row_id IS NULL AND compile_id GLOB '!*';

CREATE INDEX d_notes_of_vllm ON d_notes (run_id, time_us, tag) WHERE kind = 'vllm' AND trust = 2;
CREATE INDEX d_notes_of_rounds ON d_notes (run_id, name, detail, trust)
WHERE kind = 'kernels' AND tag = 'autotune';
