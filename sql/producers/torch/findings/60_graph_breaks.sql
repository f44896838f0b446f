-- Graph breaks by source line. Where the log has no line, a break is known by the function that was
-- being compiled.
--
-- A break costs the compiles of the code that resumes at its line. One inside a call also makes
-- Dynamo compile each function on the way by itself: those are `split`, and their compiles count.
WITH causes AS MATERIALIZED (
    SELECT position, cause, pattern, remedy, text FROM d_causes
    WHERE run_id = :run AND instr(topics, 'graph_break')
    ORDER BY position
), remedies AS MATERIALIZED (
    SELECT cause, text, setting_text, settings FROM d_remedies WHERE run_id = :run
), continuations AS MATERIALIZED (
    SELECT name, function, line FROM d_continuations WHERE run_id = :run
), ran AS MATERIALIZED (
    SELECT file, line, runs FROM d_break_runs WHERE run_id = :run
), resumed AS MATERIALIZED (
    SELECT c.file, p.line, total(c.us) AS cost_us
    FROM (SELECT name, file, total(duration_us) AS us FROM compiles WHERE run_id = :run GROUP BY 1, 2) AS c
    JOIN continuations AS p USING (name)
    GROUP BY 1, 2
), met AS MATERIALIZED (
    SELECT
        coalesce(b.file, c.file) AS file, b.line, coalesce(b.function, c.name) AS name, b.reason,
        b.type, b.context, b.compile_row_id, min(b.event_id) AS event_id, count(*) AS count, b.id,
        iif(b.line IS NULL, json_array(c.name, c.line, b.reason), NULL) AS stand_in,
        c.name AS met_by, c.file AS met_in, total(c.duration_us) AS met_us,
        group_concat(DISTINCT b.process_id) AS process_ids
    FROM graph_breaks AS b
    LEFT JOIN compiles AS c ON c.id = b.compile_row_id
    WHERE b.run_id = :run AND in_scope(b.process_id, b.time_us, b.id >> 20)
    GROUP BY 1, b.line, stand_in, c.name, c.file, c.line
), judged AS (
    SELECT *, CASE WHEN event_id > first_id THEN instr(
        regexp_extract(
            (SELECT payload FROM events WHERE id = first_id),
            '(?:User code traceback|from user code at):\n((?:[ =].*+\n?|\n)*+)'
        ),
        ', in ' || met_by || char(10)
    ) > 0 END AS is_split
    FROM (SELECT *, min(event_id) OVER (PARTITION BY file, line, stand_in) AS first_id FROM met)
), lines AS MATERIALIZED (
    SELECT
        (SELECT b.sign FROM d_break_signs AS b WHERE b.id = judged.id) AS sign,
        id, file, line, name, reason, type, context, compile_row_id, min(event_id) AS event_id,
        sum(count) AS count, count(*) FILTER (WHERE is_split) AS split,
        total(met_us) FILTER (WHERE is_split) AS split_us,
        total(met_in IS NULL OR is_users(met_in)) > 0 AS in_users_code,
        '[' || group_concat(process_ids) || ']' AS process_ids
    FROM judged
    GROUP BY file, line, stand_in
), caused AS MATERIALIZED (
    SELECT
        l.*, n.hint, n.link, coalesce(p.function, iif(is_users(l.file), NULL, n.own_function)) AS function,
        s.name AS subject,
        l.file IS NULL OR is_users(l.file) OR n.own_function IS NOT NULL AS is_own,
        CASE WHEN NOT is_users(l.file) THEN coalesce(n.user_file, s.user_file)
        END AS user_file,
        coalesce(n.user_line, s.user_line) AS user_line,
        nullif(CAST(coalesce(r.cost_us, 0) + split_us AS INTEGER), 0) AS cost_us,
        (SELECT k.position FROM causes AS k WHERE l.sign REGEXP k.pattern) AS position
    FROM lines AS l
    CROSS JOIN d_graph_breaks AS n ON n.id = l.id
    LEFT JOIN d_subjects AS s ON s.id = l.compile_row_id
    LEFT JOIN continuations AS p ON p.name = l.name
    LEFT JOIN resumed AS r ON r.file = l.file AND r.line = l.line
), advised AS (
    SELECT
        c.*, k.cause, k.text AS sentence, m.settings, iif(is_own, m.text, m.setting_text) AS advice,
        CASE WHEN k.cause IN ('optimizer_step', 'distributed_hook') THEN 'PyTorch'
        WHEN NOT is_own AND NOT in_users_code AND m.setting_text IS NULL THEN coalesce(
            nullif(regexp_extract(file, '-packages[/\\](\w+)'), 'torch'), 'PyTorch'
        ) END AS library
    FROM caused AS c
    LEFT JOIN causes AS k USING (position)
    LEFT JOIN remedies AS m ON m.cause = coalesce(k.remedy, k.cause)
)
SELECT
    'graph_break' AS kind, iif(library IS NULL, 2, 3) AS urgency, process_ids,
    'Graph break' || coalesce(
        ' inside ' || library || ', which only ' || library || ' can change',
        ' in ' || coalesce(function, name),
        ''
    ) || iif(split > 1 AND library IS NULL, ', which split ' || split || ' functions', '') AS title,
    coalesce(sentence, reason || coalesce(': ' || context, '')) AS detail,
    CASE WHEN cause IN ('optimizer_step', 'distributed_hook') THEN sentence
    WHEN cause IN ('explicit_break', 'disabled_function') AND library = 'PyTorch' THEN
        'PyTorch breaks the graph in its own code by design.'
    END AS expected,
    cause, subject, user_file, user_line,
    iif(advice IS NULL, NULL, json_object('text', advice, 'settings', json(settings))) AS remedy,
    hint, link, (SELECT runs FROM ran WHERE (ran.file, ran.line) = (advised.file, advised.line)) AS runs,
    file, line, name, compile_row_id, event_id, count, cost_us, 'graph_breaks' AS list,
    json_object('reason', reason, 'type', type, 'context', context, 'split', split) AS list_fields
FROM advised
ORDER BY cost_us DESC, event_id;
