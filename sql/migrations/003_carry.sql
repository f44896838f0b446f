-- Runs whose derived rows were carried over a rebuild. Their events up to event_id are never
-- derived again.
CREATE TABLE raw_carried_runs (
    run_id INTEGER PRIMARY KEY,
    event_id INTEGER NOT NULL
);

-- The counted work of all that was derived, and how many worker processes it took.
INSERT INTO raw_meta VALUES ('derive_work', 0), ('derive_workers', 0);
