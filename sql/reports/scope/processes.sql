-- The run's streams from the process :pid. Where hosts share that number, :host's is meant.
SELECT CAST(id AS TEXT) AS process FROM processes
WHERE run_id = :run AND pid = :pid AND (host = :host OR NOT EXISTS (
    SELECT 1 FROM processes WHERE run_id = :run AND pid = :pid AND host = :host
));
