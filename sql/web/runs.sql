-- The newest :limit runs in a :state that have each of the :words, a JSON array. '' is any state.
SELECT
    r.*,
    (SELECT count(*) FROM errors WHERE run_id = r.id AND severity = 'error') AS errors
FROM runs AS r
WHERE CASE :state
        WHEN 'running' THEN r.ended_us IS NULL
        WHEN 'failed' THEN r.exit_code != 0
            OR EXISTS (SELECT 1 FROM errors WHERE run_id = r.id AND severity = 'error')
        WHEN 'pinned' THEN r.pinned
        ELSE 1
    END
    AND NOT EXISTS (
        SELECT 1 FROM json_each(:words) AS w
        WHERE w.value != CAST(r.id AS TEXT) AND NOT instr(lower(printf(
            '%s %s %s %s %s', r.name, r.command, r.host, r.git_commit,
            (SELECT group_concat(l.key || '=' || l.value, ' ') FROM json_each(r.labels) AS l)
        )), lower(w.value))
    )
ORDER BY r.started_us DESC, r.id DESC
LIMIT :limit;
