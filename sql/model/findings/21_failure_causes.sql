-- Failures by cause: those of one type that say the same are one finding, whichever rank or
-- function had them. One that ended a process speaks for the others. An exception that has
-- nothing to do with compiling is no failure, and matters only if it cut a process short.
WITH causes AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY position) AS position, cause, pattern, remedy, text FROM d_causes
    WHERE run_id = :run AND instr(topics, 'failure')
), remedies AS MATERIALIZED (
    SELECT cause, text, setting_text, settings FROM d_remedies WHERE run_id = :run
), clues AS MATERIALIZED (
    SELECT error_id, facts, file, line, notes, command FROM d_clues WHERE run_id = :run
), each AS (
    SELECT
        r.id, r.process_id, r.stage, r.type, r.uncaught IS 1 AS uncaught, r.file, r.line,
        r.uncaught IS 1 AND r.in_thread IS NOT 1 AS stopped, r.is_unrelated IS 1 AS is_unrelated,
        coalesce(json_extract(r.clues, '$.reason'), r.gist, without_addresses(gist(r.message))) AS gist,
        c.status,
        coalesce(s.name, c.name, nullif(coalesce(json_extract(r.clues, '$.compiled'), r.function), '')) AS name,
        c.eager AND r.stage = 'compile' AS eager,
        iif(r.stage = 'compile', c.duration_us, NULL) AS cost_us, (
            SELECT t.name FROM d_tests AS t
            WHERE t.run_id = :run AND t.process_id = r.process_id AND t.id < r.id >> 20
            ORDER BY t.id DESC
        ) AS test
    FROM d_failures AS r
    LEFT JOIN d_compiles AS c ON c.id = r.compile_row_id
    LEFT JOIN d_subjects AS s ON s.id = c.id
    WHERE r.run_id = :run AND in_scope(r.process_id, r.time_us, r.id >> 20)
        AND (r.is_unrelated AND r.in_thread) IS NOT 1
    ORDER BY r.id
), alike AS MATERIALIZED (
    SELECT
        coalesce(min(id) FILTER (WHERE stopped), min(id) FILTER (WHERE uncaught), min(id)) AS id,
        gist, test, count(*) AS count, is_unrelated, max(stopped) AS ended_process,
        max(uncaught) AS stopped, eager, CAST(total(cost_us) AS INTEGER) AS cost_us,
        count(DISTINCT name) AS functions, listed(json_group_array(name), 8) AS names,
        count(DISTINCT json_array(file, line)) AS places,
        listed(json_group_array(file || ':' || line), 4) AS places_text,
        json_group_array(DISTINCT process_id) AS process_ids
    FROM each
    GROUP BY stage, type, gist, is_unrelated, eager IS 1, test, iif(status = 'limit', name, NULL)
), placed AS MATERIALIZED (
    -- A line of the compiler's own tells the user nothing.
    SELECT
        a.*, r.stage, r.type, r.message, r.hint, r.link, r.compile_row_id, c.status, k.notes, k.command,
        coalesce(k.facts, r.clues, '{}') AS facts,
        coalesce(k.file, r.file) AS inner_file, iif(k.file IS NULL, r.line, k.line) AS inner_line,
        CASE
            WHEN is_users(k.file) THEN k.file
            ELSE coalesce(r.user_file, iif(is_users(r.file), r.file, s.user_file))
        END AS user_file,
        CASE
            WHEN is_users(k.file) THEN k.line
            ELSE coalesce(r.user_line, iif(is_users(r.file), r.line, s.user_line))
        END AS user_line
    FROM alike AS a
    CROSS JOIN d_errors AS r ON r.id = a.id
    LEFT JOIN clues AS k ON k.error_id = a.id
    LEFT JOIN d_compiles AS c ON c.id = r.compile_row_id
    LEFT JOIN d_subjects AS s ON s.id = c.id
), matched AS MATERIALIZED (
    SELECT *, file_owner(inner_file) = 'framework' AND user_file IS NOT NULL AS moves, (
        SELECT k.position FROM causes AS k
        WHERE coalesce(type || ': ', '') || coalesce(gist, '') || char(10)
            || regexp_replace(substr(coalesce(message, ''), 1, 4000), '(?m)^ *+Hint: .*', '') REGEXP k.pattern
        ORDER BY k.position
    ) AS matched_position
    FROM placed
), judged AS MATERIALIZED (
    -- That a backend raised is the least that can be said.
    SELECT m.*, iif(moves, user_file, inner_file) AS file, iif(moves, user_line, inner_line) AS line,
        iif(is_unrelated, NULL, coalesce(
            json_extract(facts, '$.cause'), nullif(k.cause, 'backend_error'),
            json_extract(facts, '$.otherwise'), k.cause
        )) AS cause
    FROM matched AS m
    LEFT JOIN causes AS k ON k.position = m.matched_position
), advised AS (
    SELECT j.*, (
        SELECT filled(k.text, j.facts) FROM causes AS k
        WHERE k.cause = j.cause AND (k.position = j.matched_position OR k.pattern IS NULL)
            AND filled(k.text, j.facts) IS NOT NULL
        ORDER BY k.position
    ) AS meaning, (
        SELECT json_object('text', advice, 'settings', json(settings)) FROM (
            SELECT m.settings, coalesce(
                iif(is_users(j.file), filled(m.text, j.facts), NULL), filled(m.setting_text, j.facts)
            ) AS advice
            FROM remedies AS m
            WHERE m.cause = coalesce(
                (SELECT remedy FROM causes WHERE position = j.matched_position AND cause = j.cause), j.cause
            )
        )
        WHERE advice IS NOT NULL
    ) AS remedy
    FROM judged AS j
)
SELECT
    iif(is_unrelated, 'exception', 'failure') AS kind, 0 AS urgency, stopped,
    CASE
        WHEN NOT stopped THEN ''
        WHEN NOT ended_process THEN 'A thread stopped: '
        WHEN (SELECT exit_code FROM runs WHERE id = :run) = 0 THEN 'A process stopped: '
        ELSE 'The program stopped: '
    END || CASE
        WHEN is_unrelated THEN 'exception outside compiled code'
        WHEN cause = 'recompile_limit' THEN
            named(names) || ' hit the recompile limit, which is fatal under fullgraph=True'
        WHEN cause = 'error_on_recompile' THEN
            iif(stopped, 'a', 'A') || ' recompile of ' || named(names) || ' was refused'
        WHEN cause = 'gpu_fault' THEN iif(stopped, 'a', 'A') || ' GPU kernel faulted'
        WHEN stage = 'run' AND cause IN ('toolchain', 'cpp_build') THEN iif(stopped, 'a', 'A') || ' compile failed'
        WHEN stage = 'run' THEN iif(stopped, 'exception', 'Exception') || ' at run time'
        WHEN stage = 'export' THEN iif(stopped, 'export', 'Export') || ' or tracing failed'
        WHEN functions > 1 THEN functions || ' functions failed with one error'
        WHEN compile_row_id IS NULL AND NOT stopped AND names IS NULL THEN 'Error'
        WHEN status IN ('ok', 'unfinished') AND NOT stopped THEN 'Error in ' || named(names)
        WHEN names IS NULL THEN iif(stopped, 'a', 'A') || ' compile failed'
        ELSE named(names) || ' failed to compile'
    END || iif(eager, ' and fell back to eager' || coalesce(', unless ' || json_extract(facts, '$.eager_unless'), ''), '')
        || coalesce(': ' || type, '') AS title,
    gist || coalesce(char(10) || meaning, '') || coalesce(char(10) || notes, '')
        || iif(functions > 1, char(10) || 'In ' || names, '')
        || iif(places > 1 AND functions < 2, char(10) || 'At ' || places_text, '') AS detail,
    -- The hint would blame the program, and a script shows no fault of the machine or the data.
    iif(cause = 'symbolic_float', NULL, hint) AS hint,
    iif(cause IN (
        'toolchain', 'cache_damaged', 'cache_folder', 'cached_code', 'out_of_memory', 'index_out_of_range',
        'cudagraph_overwritten'
    ), NULL, command) AS command,
    remedy, cause, link, names AS subject, file, line, user_file, user_line, count,
    cost_us, id >> 20 AS event_id, compile_row_id, process_ids, test
FROM advised
ORDER BY cost_us DESC, id;
