-- One row per process and cause of records that are known to be missing.
CREATE VIEW losses AS
SELECT
    id, -- Rises in the order of discovery.
    run_id, -- The run that lacks them; NULL when a whole run was dropped.
    stream_id AS process_id, -- The process that sent them.
    time_us, -- When the first was noticed.
    reason, -- Why they are missing.
    count -- How many.
FROM raw_losses;
