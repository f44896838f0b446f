-- One row per refused record, up to 1,000 a run. Further ones are counted in losses.
CREATE VIEW rejects AS
SELECT
    id, -- Rises in the order of refusal.
    run_id, -- The sender's run.
    stream_id AS process_id, -- The sender.
    seq, -- The record's seq, if that much could be read.
    time_us, -- When it was refused.
    reason, -- What was wrong.
    excerpt -- Up to its first 256 bytes.
FROM raw_rejects;
