-- The fleet's tables, on every server. `compilog-forward --init` fills in the names in braces.
--
-- A row is known by its sorting key, and the highest version of it stands, so sending it again
-- changes nothing. `store` is the id of a node's database and `node` is its host. Other columns
-- mean what they do in the node's views. A rebuild on a node starts a new generation of its derived
-- rows, which the views show once the run's own row names it.

CREATE DATABASE IF NOT EXISTS {db};

-- Each forwarder's cursor.
CREATE TABLE IF NOT EXISTS {db}.nodes_rows (
    store String, node String, generation UInt32, version UInt64,
    event_id Int64, revision Int64, resume_event_id Int64, forwarded_us Int64
) ENGINE = {engine} ORDER BY store;

CREATE TABLE IF NOT EXISTS {db}.runs_rows (
    store String, node String, generation UInt32, version UInt64, run_id Int64,
    key String, name String, uid Int64, host Nullable(String), command Nullable(String),
    directory Nullable(String), git_commit Nullable(String), labels String,
    started_us Int64, ended_us Nullable(Int64), exit_code Nullable(Int64), event_count Int64
) ENGINE = {engine} ORDER BY (store, run_id);

CREATE TABLE IF NOT EXISTS {db}.processes_rows (
    store String, node String, generation UInt32, version UInt64, run_id Int64, process_id Int64,
    pid Nullable(Int64), uid Int64, host Nullable(String), rank Nullable(Int64), state String,
    started_us Int64, ended_us Nullable(Int64), event_count Int64
) ENGINE = {engine} ORDER BY (store, run_id, process_id);

CREATE TABLE IF NOT EXISTS {db}.compiles_rows (
    {identity},
    source String, phase String, name Nullable(String), file Nullable(String),
    line Nullable(Int64), status String, start_us Nullable(Int64), duration_us Nullable(Int64),
    fail_type Nullable(String), fail_reason Nullable(String), backend_us Nullable(Int64),
    inductor_us Nullable(Int64), cpu_us Nullable(Int64), peak_memory_bytes Nullable(Int64)
) ENGINE = {engine} ORDER BY (store, run_id, generation, id);

CREATE TABLE IF NOT EXISTS {db}.spans_rows (
    {identity},
    compile_row_id Nullable(Int64), parent_id Nullable(Int64), depth Int64, name Nullable(String),
    detail Nullable(String), start_us Nullable(Int64), duration_us Nullable(Int64),
    self_us Nullable(Int64)
) ENGINE = {engine} ORDER BY (store, run_id, generation, id);

CREATE TABLE IF NOT EXISTS {db}.cache_lookups_rows (
    {identity},
    compile_row_id Nullable(Int64), time_us Nullable(Int64), cache String, state Nullable(String),
    key Nullable(String), reason Nullable(String), saved_us Nullable(Int64), nested UInt8,
    direction Nullable(String), tier Nullable(String)
) ENGINE = {engine} ORDER BY (store, run_id, generation, id);

CREATE TABLE IF NOT EXISTS {db}.graph_breaks_rows (
    {identity},
    compile_row_id Nullable(Int64), time_us Nullable(Int64), file Nullable(String),
    line Nullable(Int64), function Nullable(String), reason Nullable(String), type Nullable(String)
) ENGINE = {engine} ORDER BY (store, run_id, generation, id);

CREATE TABLE IF NOT EXISTS {db}.recompiles_rows (
    {identity},
    compile_row_id Nullable(Int64), time_us Nullable(Int64), name Nullable(String),
    file Nullable(String), line Nullable(Int64), reason Nullable(String), hit_limit UInt8
) ENGINE = {engine} ORDER BY (store, run_id, generation, id);

CREATE TABLE IF NOT EXISTS {db}.errors_rows (
    {identity},
    compile_row_id Nullable(Int64), time_us Nullable(Int64), stage String, severity String,
    type Nullable(String), message Nullable(String), file Nullable(String), line Nullable(Int64)
) ENGINE = {engine} ORDER BY (store, run_id, generation, id);

-- All the findings of a run are sent together, after a row with `deleted` that stands for none.
CREATE TABLE IF NOT EXISTS {db}.findings_rows (
    store String, node String, generation UInt32, version UInt64, run_id Int64, id Int64,
    deleted UInt8, kind String, cause String, urgency Int64, title String, detail Nullable(String),
    subject Nullable(String), file Nullable(String), line Nullable(Int64),
    user_file Nullable(String), user_line Nullable(Int64), count Nullable(Int64),
    cost_us Nullable(Int64), remedy Nullable(String), event_id Nullable(Int64)
) ENGINE = {engine} ORDER BY (store, run_id, id);
