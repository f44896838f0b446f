-- What retention needs to trim a run, and to know a live one.

-- 1 once its records are no longer whole: payloads have expired, or old records were trimmed.
-- A rebuild could not make its derived rows again, and keeps them.
ALTER TABLE raw_runs ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;

-- A new record reset payload_state. Payloads expire together, so the oldest ones show it.
UPDATE raw_runs SET partial = 1
WHERE payload_state > 0 OR EXISTS (
    SELECT 1 FROM (
        SELECT payload_blob FROM raw_events
        WHERE run_id = raw_runs.id AND payload_blob IS NOT NULL ORDER BY id LIMIT 16
    )
    WHERE NOT EXISTS (
        SELECT 1 FROM raw_blob_uses
        WHERE run_id = raw_runs.id AND is_payload = 1 AND blob_id = payload_blob
    )
);

-- The oldest rows that a run has given up, from raw_events or from a derived table.
CREATE TABLE raw_trims (
    run_id INTEGER NOT NULL,
    part TEXT NOT NULL,
    count INTEGER NOT NULL,
    last_id INTEGER NOT NULL, -- the rowid that trimming has reached, or 0
    PRIMARY KEY (run_id, part)
) WITHOUT ROWID;

-- No later event of the run needs the blob.
ALTER TABLE raw_blob_uses ADD COLUMN last_event_id INTEGER NOT NULL DEFAULT 0;
UPDATE raw_blob_uses
SET last_event_id = ifnull((SELECT r.last_event_id FROM raw_runs AS r WHERE r.id = run_id), 0);
CREATE INDEX raw_blob_uses_by_age ON raw_blob_uses (run_id, last_event_id);

-- The process behind the connection, as daemon/base/process.h names it. Empty if only `pid` tells.
ALTER TABLE raw_streams ADD COLUMN sender TEXT;

-- 1 if it was cut off from the collector, and its sender may still live.
ALTER TABLE raw_streams ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;
CREATE INDEX raw_streams_awaited ON raw_streams (run_id) WHERE awaited;

-- The last daemon took half a minute at most to stop, and called those that it cut off lost.
UPDATE raw_streams SET sender = '', awaited = 1
WHERE NOT imported AND (
    state = 'connected'
    OR state = 'lost' AND ended_us > (SELECT max(touched_us) FROM raw_runs) - 30000000
);
