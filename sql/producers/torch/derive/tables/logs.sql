-- What each text log was seen to have, from which its gaps follow: 'graph_breaks' and 'recompiles'
-- for the parts of TORCH_LOGS, 'starts' for a message at the start of each compile, and 'folded'.
CREATE TABLE d_torch_log_facts (
    run_id INTEGER NOT NULL,
    stream_id INTEGER NOT NULL,
    fact TEXT NOT NULL,
    PRIMARY KEY (run_id, stream_id, fact)
) WITHOUT ROWID;
