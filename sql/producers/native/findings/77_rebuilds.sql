-- Why compiles ran again: all that differs from the last compile of the same output. A compile
-- counts under each of its causes.
-- only if: SELECT 1 FROM d_native_steps WHERE run_id = :run;
WITH pairs AS MATERIALIZED (
    SELECT
        s.id, s.duration_us, s.had_output, o.run_id AS old_run_id,
        s.compiler_stamp IS NOT o.compiler_stamp AS is_new_compiler,
        (SELECT command FROM d_compiles WHERE id = s.id)
            <> (SELECT command FROM d_compiles WHERE id = o.id) AS is_new_command,
        iif(s.inputs_digest = o.inputs_digest, '{}', listing_changes(
            (SELECT payload FROM events WHERE id = o.inputs_id),
            (SELECT payload FROM events WHERE id = s.inputs_id)
        )) AS changes
    FROM d_native_repeats AS s
    CROSS JOIN d_native_steps AS o ON o.id = s.old_id
    WHERE s.run_id = :run AND s.status = 'ok' AND o.status = 'ok' AND in_scope(s.process_id, s.start_us, s.id)
        AND s.id NOT IN (SELECT id FROM d_native_hosted WHERE run_id = :run)
), judged AS MATERIALIZED (
    SELECT *, is_new_compiler OR is_new_command OR instr(changes, '":"changed"') AS has_cause FROM pairs
), reasons AS MATERIALIZED (
    -- A header comes or goes when another changes, and a fresh checkout touches every file.
    SELECT
        p.id, duration_us, old_run_id, c.key AS file,
        iif(c.value = 'touched', 'input_touched', 'input_changed') AS cause,
        CASE c.value WHEN 'touched' THEN 'was touched' WHEN 'changed' THEN 'changed' ELSE 'is a new input' END AS verb
    FROM judged AS p, json_each(p.changes) AS c
    WHERE c.value = 'changed' OR NOT has_cause AND (c.value = 'added' OR c.value = 'touched' AND had_output)
    UNION ALL
    SELECT id, duration_us, old_run_id, NULL, 'compiler_changed', 'The compiler changed'
    FROM pairs WHERE is_new_compiler
    UNION ALL
    SELECT id, duration_us, old_run_id, NULL, 'command_changed', 'The command changed'
    FROM pairs WHERE is_new_command
), ranked AS (
    SELECT
        cause, file, verb, count(*) AS count, sum(duration_us) AS cost_us, min(id) AS id,
        max(old_run_id) AS old_run_id, count(*) OVER (PARTITION BY cause) AS files,
        row_number() OVER (PARTITION BY cause ORDER BY sum(duration_us) DESC, file) AS nth
    FROM reasons
    GROUP BY cause, file, verb
)
SELECT
    'rebuild' AS kind, cause, file, base_name(file) AS name, count, cost_us, id AS compile_row_id,
    printf('%s%s: %s', base_name(file) || ' ', verb, counted(count, 'compile')) AS title,
    nullif(trim(
        iif(cause = 'input_touched', 'Its time is new, and its content is the same. ', '')
        || iif(nth = 10 AND files > 10, printf('The same holds for %s.', counted(files - 10, 'more file')), '')
    ), '') AS detail,
    iif(file IS NULL AND old_run_id <> :run, printf('diff id:%d id:%d', old_run_id, :run), NULL) AS command,
    NULL AS expected
FROM ranked
WHERE nth <= 10
UNION ALL
SELECT
    'rebuild', 'inputs_unchanged', NULL, NULL, count(*), sum(duration_us), min(id),
    counted(count(*), 'compile') || ' with no changed input', NULL, NULL,
    counted(count(*), 'compile') || ' ran again with the same command, and with the same content in each listed file.'
FROM judged
WHERE changes IS NOT NULL AND NOT instr(changes, '":"removed"') AND id NOT IN (SELECT id FROM reasons)
GROUP BY ''
ORDER BY cost_us DESC;
