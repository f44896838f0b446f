-- The rank that a process's records give it. A rank in its hello comes first.
CREATE TABLE d_ranks (
    process_id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    rank INTEGER NOT NULL
);
