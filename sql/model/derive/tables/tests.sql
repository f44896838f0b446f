-- Each moment at which a process was found in another test, or with a NULL name in none.
CREATE TABLE d_tests (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    time_us INTEGER,
    name TEXT
);
CREATE INDEX d_tests_by_run ON d_tests (run_id, process_id);
