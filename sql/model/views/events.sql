-- One row per record.
CREATE VIEW events AS
SELECT
    id, -- Rises in the order of storing. Never reused.
    run_id, -- Its run.
    stream_id AS process_id, -- Its process.
    seq, -- Its place in its process's stream.
    time_us, -- The sender's time, else the time of arrival.
    source, -- The producer, such as torch or native.
    kind, -- What the record is.
    thread, -- The sender's thread.
    origin, -- Where in the producer it was logged.
    flaw, -- What an importer found wrong with it, such as a stale checksum.
    data, -- Strict JSON. Other SQLite tools see {"$blob":N} for values of 4 KiB or more.
    payload, -- Text. Other SQLite tools see NULL from 1 KiB.
    NULL AS original_data, -- The bytes sent, if data needed repair. NULL in other tools.
    NULL AS original_payload -- The bytes sent, if payload needed repair. NULL in other tools.
FROM raw_events;
