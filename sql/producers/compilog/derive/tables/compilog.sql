-- Finds a row of d_spans by the number that libcompilog gave the span in its process.
CREATE TABLE d_span_numbers (
    run_id INTEGER NOT NULL,
    process_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    span_id INTEGER NOT NULL,
    PRIMARY KEY (run_id, process_id, number)
) WITHOUT ROWID;
