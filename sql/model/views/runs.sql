-- One row per job or build.
CREATE VIEW runs AS
SELECT
    id, -- Names the run in commands. Never reused.
    name, -- From --name, else from the command. Not unique.
    key, -- What its processes share, as in COMPILOG_RUN.
    uid, -- Its owner, as the kernel reported it.
    host, -- Where it was first seen.
    command, -- What `compilog run` ran, quoted for a shell.
    directory, -- The working directory of that command.
    git_commit, -- The commit checked out in that directory.
    labels, -- A JSON object, from --label.
    started_us, -- The start of its earliest process.
    -- The end of its latest process; NULL while one is connected.
    CASE WHEN NOT EXISTS (
        SELECT 1 FROM raw_streams AS s WHERE s.run_id = raw_runs.id AND s.state = 'connected'
    ) THEN ended_us END AS ended_us,
    exit_code, -- The command's status: 128 + N after signal N.
    pinned, -- 1 if retention must keep it.
    event_count, -- Its rows in events.
    -- About how much it takes on disk, with its derived rows.
    stored_bytes + ifnull((SELECT sum(bytes) FROM d_run_bytes WHERE run_id = raw_runs.id), 0)
        AS stored_bytes,
    -- Its oldest records, which retention has removed. Other views may still count them.
    ifnull((SELECT count FROM raw_trims WHERE run_id = raw_runs.id AND part = 'raw_events'), 0)
        AS trimmed_count
FROM raw_runs
WHERE key IS NOT NULL;
