-- Failures by type, place and message. A build's own findings cover its commands.
SELECT
    *, 'failure' AS kind, 0 AS urgency, gist(message) AS detail,
    CASE stage
        WHEN 'compile' THEN named(name) || ' failed to compile'
            || iif(eager, ' and fell back to eager', '')
        WHEN 'run' THEN 'Exception at run time'
        ELSE 'Export or tracing failed'
    END || coalesce(': ' || type, '') AS title
FROM (
    SELECT
        r.stage, r.type, without_addresses(r.message) AS message, r.file, r.line,
        coalesce(c.name, r.function) AS name,
        count(*) AS count,
        CAST(total(c.duration_us) FILTER (WHERE r.stage = 'compile') AS INTEGER) AS cost_us,
        min(r.event_id) AS event_id,
        r.compile_row_id,
        c.eager AND r.stage = 'compile' AS eager,
        json_group_array(DISTINCT r.process_id) AS process_ids
    FROM errors AS r
    LEFT JOIN compiles AS c ON c.id = r.compile_row_id
    WHERE r.run_id = :run AND r.severity = 'error' AND in_scope(r.process_id, r.time_us)
        AND coalesce(c.source, (SELECT e.source FROM raw_events AS e WHERE e.id = r.event_id), '')
            NOT IN d_builders
    GROUP BY 1, 2, 3, 4, 5
)
ORDER BY cost_us DESC, event_id;
