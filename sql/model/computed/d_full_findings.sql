-- d_findings, with what a finding's file may leave out.
CREATE TEMP VIEW d_full_findings AS SELECT
    run_id, list, list_fields, kind, coalesce(urgency, 2) AS urgency,
    detail, name, file, line, test, differences, expected, runs,
    title || coalesce(' in ' || test, '') AS title,
    nullif(cost_us, 0) AS cost_us, -- a sum of no times
    count, compile_row_id, event_id, hint, link,
    -- A remedy can have several parts, and its kind is that of the riskiest.
    json_set(remedy, '$.kind', (
        SELECT k.kind FROM d_remedy_kinds AS k WHERE instr(f.remedy, k.tag) ORDER BY k.risk DESC
    )) AS remedy,
    CASE WHEN reasons IS NOT NULL THEN (
        SELECT json_group_array(json_set(r.value, '$.remedy.kind', (
            SELECT k.kind FROM d_remedy_kinds AS k
            WHERE instr(json_extract(r.value, '$.remedy.text'), k.tag)
            ORDER BY k.risk DESC
        )))
        FROM json_each(f.reasons) AS r
    ) END AS reasons,
    coalesce(stopped, 0) AS stopped,
    coalesce(command, 'show ' || coalesce(compile_row_id, event_id)) AS command,
    coalesce(cause, 'unknown') AS cause,
    coalesce(subject, (SELECT s.name FROM d_subjects AS s WHERE s.id = compile_row_id AND s.is_wrapper), name) AS subject,
    CASE
        WHEN user_file IS NOT NULL THEN user_file
        WHEN is_users(file) THEN file
        ELSE (SELECT s.user_file FROM d_subjects AS s WHERE s.id = compile_row_id)
    END AS user_file,
    CASE
        WHEN user_file IS NOT NULL THEN user_line
        WHEN is_users(file) THEN line
        ELSE (SELECT s.user_line FROM d_subjects AS s WHERE s.id = compile_row_id)
    END AS user_line,
    (
        SELECT json_group_array(rank) FROM (
            SELECT DISTINCT p.rank
            FROM json_each(f.process_ids) AS j CROSS JOIN processes AS p ON p.id = j.value
            WHERE typeof(p.rank) = 'integer'
            ORDER BY 1
        )
    ) AS ranks
FROM d_findings AS f;
