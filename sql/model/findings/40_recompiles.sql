-- One finding for each function that recompiled, or one for each test in which it did. Its
-- recompiles are grouped by the input that changed, worded, and then grouped by cause.
--
-- A producer says what it knows of each difference in `facts`:
--   cause, guard, place, hint   the cause, the guard that failed with its place, and the compiler's advice
--   input, dimension, was, now  what differed. `property` says of what kind, and `owner` is the class
--                               whose attribute the input is.
--   alike, follows              another layer's says the same; it came about only because of another
--   remedy                      the row of d_remedies that serves in place of the cause's own
--   asked_by                    the option that asks for a compile for each of its values
-- and with the main one, where the function is at or near a limit: limit_name, limit, used,
-- is_endless if its values seem never to repeat, and is_open if they are of a kind that need not.
--
-- This takes longer to prepare than all the other findings together.
-- only if: SELECT 1 FROM d_recompiles WHERE run_id = :run AND in_scope(process_id, time_us, id >> 20);
WITH causes AS MATERIALIZED (
    SELECT position, cause, pattern, text FROM d_causes WHERE run_id = :run AND topics = 'recompile'
), remedies AS MATERIALIZED (
    SELECT cause, text, setting_text, alternative, settings FROM d_remedies WHERE run_id = :run
), packages AS MATERIALIZED (
    -- Those that are known to be installed, and not the user's own.
    SELECT column1 FROM (VALUES ('torch'), ('transformers'), ('diffusers'), ('peft'), ('timm'))
    UNION
    SELECT regexp_extract(file, '-packages/(\w+)/') FROM (SELECT DISTINCT file FROM d_compiles WHERE run_id = :run)
    WHERE file_owner(file) = 'library'
), each AS MATERIALIZED (
    SELECT * FROM d_priced_recompiles WHERE run_id = :run
),

-- How often, and in whose code.
by_process AS (
    SELECT
        finding, process_id, sum(count) AS count, count(*) AS logged, sum(hit_limit) AS limit_hits,
        total(cost_us) AS cost_us, min(id) AS first_id, max(id) AS last_id
    FROM each
    GROUP BY finding, process_id
), totals AS MATERIALIZED (
    SELECT
        finding, json_remove(finding, '$[3]') AS function, json_extract(finding, '$[3]') AS test,
        sum(count) AS count, min(count) AS least, max(count) AS most, sum(logged) AS logged,
        sum(limit_hits) AS limit_hits, CAST(total(cost_us) AS INTEGER) AS cost_us,
        count(*) AS processes, json_group_array(process_id) AS process_ids,
        min(first_id) AS first_id, max(last_id) AS last_id
    FROM by_process
    GROUP BY finding
), by_subject AS (
    -- From all of a function's compiles, since one that was refused has no subject.
    SELECT
        json_array(c.name, c.file, c.line) AS function, min(s.id) AS id, s.piece, s.user_file,
        s.user_line, nullif(s.name, s.function) AS name, total(s.is_direct) AS direct_calls
    FROM d_subjects AS s
    CROSS JOIN d_compiles AS c ON c.id = s.id
    WHERE s.run_id = :run
    GROUP BY c.name, c.file, c.line, s.name
    ORDER BY id
), subjects AS MATERIALIZED (
    SELECT
        function, min(id), piece, user_file, user_line, count(name) AS count,
        listed(json_group_array(name), 6) AS names, total(direct_calls) > 0 AS is_direct
    FROM by_subject
    GROUP BY function
),

-- Why. Beside a min(id), the other columns are those of the first recompile of a group.
by_facts AS MATERIALIZED (
    SELECT finding, min(id) AS id, count(*) AS count, name, reason, hit_limit, facts, others
    FROM each
    GROUP BY finding, coalesce(facts, reason), others
), differences AS MATERIALIZED (
    SELECT
        f.finding, f.id, f.count, f.name, f.reason, f.hit_limit, d.value AS facts,
        row_number() OVER (ORDER BY f.id, d.key) AS nth,
        coalesce(json_extract(d.value, '$.cause'), 'unknown') AS cause,
        json_extract(d.value, '$.input') AS input, json_extract(d.value, '$.dimension') AS dimension,
        json_extract(d.value, '$.was') AS was, json_extract(d.value, '$.now') AS now,
        json_extract(d.value, '$.alike') AS is_alike, json_extract(d.value, '$.follows') AS follows
    FROM by_facts AS f
    CROSS JOIN json_each('[' || coalesce(f.facts, '{}') || coalesce(',' || f.others, '') || ']') AS d
), listed_differences AS MATERIALIZED (
    SELECT finding, json_group_array(json(item)) AS differences
    FROM (
        SELECT *, row_number() OVER (PARTITION BY finding ORDER BY first) AS place
        FROM (
            SELECT finding, min(nth) AS first, json_object(
                'input', input, 'was', was, 'now', now, 'property', json_extract(facts, '$.property'),
                'dimension', dimension + 0, 'cause', cause
            ) AS item
            FROM differences WHERE input IS NOT NULL
            GROUP BY finding, item
        )
    )
    WHERE place <= 256
    GROUP BY finding
), by_input AS MATERIALIZED (
    SELECT
        finding, min(nth) AS nth, sum(count) AS count, cause, reason, input, dimension,
        sum(is_alike IS NULL) > 0 AS is_worded, json_extract(facts, '$.guard') AS guard,
        json_patch(facts, json_object(
            'function', name, 'values', listed(json_group_array(json_array(was, now)), 6)
        )) AS facts
    FROM differences
    WHERE follows IS NULL
    GROUP BY
        finding, cause, input, dimension,
        iif(cause = 'unknown', coalesce(json_extract(facts, '$.guard'), reason), NULL)
), by_values AS (
    -- Inputs that changed alike share a sentence.
    SELECT
        finding, min(nth) AS nth, sum(count) AS count, cause, facts, guard, reason,
        input || ' at index ' || dimension AS indexed_input, json_group_array(input) AS inputs
    FROM (SELECT * FROM by_input WHERE is_worded ORDER BY nth)
    GROUP BY
        finding, cause, dimension, json_extract(facts, '$.values'),
        iif(json_extract(facts, '$.property') IS NULL, nth, NULL)
), by_sentence AS (
    SELECT
        finding, min(nth) AS first, sum(count) AS count, cause, facts, coalesce((
            SELECT filled(k.text, i.facts) || coalesce(iif(
                instr(k.text, '{input}'), ' (likewise ' || listed(json_remove(i.inputs, '$[0]'), 3) || ')', ''
            ), '')
            FROM causes AS k
            WHERE k.cause = i.cause AND filled(k.text, i.facts) IS NOT NULL
                AND (k.pattern IS NULL OR substr(i.indexed_input, -400) REGEXP k.pattern)
            ORDER BY k.position
        ), 'guard: ' || guard, reason, 'The reason was not logged') AS text
    FROM by_values AS i
    GROUP BY finding, cause, text
), involved AS MATERIALIZED (
    SELECT finding, cause, id, count, hit_limit, count(json_extract(facts, '$.property')) > 0 AS is_compared
    FROM differences GROUP BY id, cause
), by_cause AS MATERIALIZED (
    -- Its three commonest sentences, the facts of the commonest, and all its inputs.
    SELECT w.*, n.count, i.inputs
    FROM (
        SELECT
            finding, cause, min(first) AS first, max(facts) FILTER (WHERE nth = 1) AS facts,
            group_concat(text, '. ') FILTER (WHERE nth <= 3)
                || iif(count(*) > 3, '. And ' || (count(*) - 3) || ' more of the kind', '') AS text
        FROM (
            SELECT *, row_number() OVER (PARTITION BY finding, cause ORDER BY count DESC, first) AS nth
            FROM by_sentence
        )
        GROUP BY finding, cause
    ) AS w
    JOIN (SELECT finding, cause, sum(count) AS count FROM involved GROUP BY finding, cause) AS n
        USING (finding, cause)
    JOIN (
        SELECT finding, cause, json_group_array(json_array(input, dimension)) AS inputs
        FROM (SELECT * FROM by_input ORDER BY nth)
        GROUP BY finding, cause
    ) AS i USING (finding, cause)
),

-- What to do. The user cannot edit a call that a library makes, nor an attribute of a library's
-- object, and there gets the settings alone. What a library has its own cure for counts as a setting.
remedied AS MATERIALIZED (
    SELECT
        finding, cause, count, total, first, text, facts, settings, setting_text, is_cure,
        iif(can_edit, filled(edit, facts), NULL) AS edit,
        iif(can_edit, filled(alternative, facts), NULL) AS alternative
    FROM (
        SELECT
            c.finding, c.cause, c.count, t.count AS total, c.first, c.text, m.settings, m.setting_text,
            m.settings = '{}' AND m.setting_text IS NOT NULL AS is_cure,
            -- The tag of the edit's kind is its last words.
            regexp_replace(m.text, ' (?=\[[a-z ]+\]$)', '{likewise} ') AS edit,
            regexp_replace(m.alternative, ' (?=\[[a-z ]+\]$)', '{likewise} ') AS alternative,
            json_patch(c.facts, json_object('likewise', coalesce((
                SELECT ' Do the same for ' || listed(json_group_array(
                    json_extract(value, '$[0]')
                    || iif(instr(m.text, '{dimension}'), ' at index ' || json_extract(value, '$[1]'), '')
                ), 6) || '.'
                FROM json_each(c.inputs)
                WHERE instr(m.text, '{input}') AND (
                    json_extract(value, '$[0]') != json_extract(c.facts, '$.input') OR instr(m.text, '{dimension}')
                        AND json_extract(value, '$[1]') != json_extract(c.facts, '$.dimension')
                )
            ), ''))) AS facts,
            s.is_direct IS NOT 0 AND NOT coalesce(instr(m.text, '{input}') AND CASE
                WHEN json_extract(c.facts, '$.owner') IS NOT NULL
                    THEN regexp_extract(json_extract(c.facts, '$.owner'), '^\w+') IN packages
                ELSE instr(json_extract(c.facts, '$.input'), '.')
                    AND file_owner(json_extract(c.facts, '$.place')) = 'library'
            END, 0) AS can_edit
        FROM by_cause AS c
        JOIN totals AS t USING (finding)
        LEFT JOIN subjects AS s USING (function)
        LEFT JOIN remedies AS m ON m.cause = coalesce(json_extract(c.facts, '$.remedy'), c.cause)
    )
), judged AS MATERIALIZED (
    -- A remedy saves a compile only if all that compile's other differences have one too. A refused
    -- call shows just one of its differences, and so counts only where no compile shows more.
    SELECT
        finding, cause, id, i.count,
        min(coalesce(r.edit, r.setting_text) IS NOT NULL) OVER (PARTITION BY id)
            AND NOT (i.hit_limit AND max(i.is_compared) OVER (PARTITION BY finding)) AS is_saved
    FROM involved AS i JOIN remedied AS r USING (finding, cause)
), saving AS MATERIALIZED (
    SELECT finding, cause, max(is_saved) AS saves FROM judged GROUP BY finding, cause
), unsaved AS MATERIALIZED (
    SELECT finding, sum(count) AS count
    FROM (SELECT finding, count FROM judged WHERE NOT is_saved GROUP BY id)
    GROUP BY finding
), advised AS MATERIALIZED (
    SELECT
        *, row_number() OVER (PARTITION BY finding ORDER BY is_cure IS 1 DESC, count DESC, first) AS nth,
        settings != '{}' AND 1 < row_number() OVER (
            PARTITION BY finding, settings ORDER BY count DESC, first
        ) AS repeats_settings
    FROM (
        SELECT
            r.finding, r.cause, r.count, r.first, r.text, r.is_cure, r.alternative,
            json_extract(r.facts, '$.asked_by') AS asked_by,
            r.text || iif(r.count < r.total, ' (' || r.count || ' of ' || r.total || ')', '') AS line,
            iif(v.saves OR r.is_cure, coalesce(r.edit, r.setting_text), NULL) AS advice,
            iif(v.saves OR r.is_cure, r.settings, NULL) AS settings,
            iif(v.saves OR r.settings IS NULL, json_extract(r.facts, '$.hint'), NULL) AS hint
        FROM remedied AS r
        JOIN saving AS v USING (finding, cause)
    )
    ORDER BY finding, nth
), explained AS (
    -- All causes: those with a library's cure, and then the commonest first. The first gives the
    -- finding its cause and hint.
    SELECT
        finding, min(nth), cause, hint, count(*) AS causes, group_concat(line, char(10)) AS lines,
        count(asked_by) = count(*) AS is_all_asked, group_concat(DISTINCT asked_by) AS options,
        json_group_array(json_object(
            'cause', cause, 'text', text, 'count', count, 'hint', hint,
            'remedy', json(iif(advice IS NULL, NULL, json_object('text', advice, 'settings', json(settings))))
        )) AS reasons,
        group_concat(iif(repeats_settings, alternative, advice), char(10)) AS advice,
        -- The members of all their objects, each once.
        json_patch('{}', printf('{%s}', group_concat(
            substr(settings, 2, length(settings) - 2)
        ) FILTER (WHERE settings != '{}'))) AS settings
    FROM advised
    GROUP BY finding
), unrepeated AS MATERIALIZED (
    -- At the limit, and no graph was used twice.
    SELECT finding FROM (
        SELECT finding, (SELECT calls FROM compiles WHERE id = compile_row_id) AS calls
        FROM each WHERE NOT hit_limit AND finding IN (SELECT finding FROM totals WHERE limit_hits)
    )
    GROUP BY finding HAVING count(calls) = count(*) AND max(calls) = 1
), limits AS MATERIALIZED (
    -- Of the process that is nearest to one.
    SELECT
        finding, max(hit_limit * 2 + 1.0 * json_extract(facts, '$.used') / json_extract(facts, '$.limit')),
        json_extract(facts, '$.limit_name') AS name, json_extract(facts, '$.limit') AS size,
        json_extract(facts, '$.used') AS used, coalesce(
            json_extract(facts, '$.is_endless'), iif(finding IN unrepeated, json_extract(facts, '$.is_open'), NULL)
        ) AS is_endless
    FROM by_facts
    WHERE json_extract(facts, '$.limit_name') IS NOT NULL
    GROUP BY finding
), named AS (
    SELECT
        t.*, CASE
            WHEN s.count > 1 THEN named(last.name) || ', the code of ' || s.names || ','
            ELSE coalesce(s.names, named(last.name)) || coalesce(', ' || s.piece || ',', '')
        END AS who,
        -- So many would be no buckets, and after a mark none is meant.
        NOT t.limit_hits AND t.finding NOT IN (SELECT finding FROM limits) AND t.most < 32 AND NOT scoped()
            AS are_few
    FROM totals AS t
    CROSS JOIN recompiles AS last ON last.id = t.last_id
    LEFT JOIN subjects AS s ON s.function = t.function
)
SELECT
    iif(t.limit_hits, 'limit', 'recompile') AS kind, iif(t.limit_hits, 1, 2) AS urgency,
    t.who || ' recompiled ' || iif(t.least < t.most, t.least || ' to ', '') || counted(t.most, 'time')
        || iif(t.processes > 1, ' in each of ' || counted(t.processes, 'process', 'processes'), '')
        || CASE
            WHEN t.limit_hits THEN ' and hit the recompile limit'
            WHEN l.name IS NOT NULL THEN ' and is near the recompile limit'
            ELSE ''
        END AS title,
    CASE WHEN e.is_all_asked AND t.are_few THEN
        t.who || ' recompiled for ' || counted(t.most, 'new shape') || ', as ' || e.options || ' asks.'
    END AS expected,
    e.lines
        || coalesce(char(10) || 'Under ' || e.options || ', each shape gets a graph of its own', '')
        || coalesce(char(10) || iif(
            t.limit_hits, 'The limit is ' || l.name || ' = ' || l.size,
            'It has used ' || l.used || ' of the ' || l.size || ' compiles that ' || l.name
                || ' allows. Past that, a call that no graph fits runs uncompiled'
        ) || iif(l.is_endless, '. The values do not seem to repeat, so a higher limit would only compile more', ''), '')
        || iif(t.logged < t.count, char(10) || 'The log gives no reason for the others', '')
        -- A lone unknown cause is already worded as its guard.
        || coalesce(CASE WHEN last.cause != 'unknown' OR e.causes > 1
            THEN char(10) || 'last guard: ' || json_extract(known.facts, '$.guard')
        END, '') || coalesce(' (' || json_extract(known.facts, '$.place') || ')', '') AS detail,
    -- A higher limit only compiles more, so it is for when no setting would save most compiles.
    CASE
        WHEN e.is_all_asked AND t.are_few THEN NULL
        WHEN (e.settings = '{}' OR 2 * u.count > t.count) AND l.is_endless IS NULL AND m.setting_text IS NOT NULL
        THEN json_object(
            'text', coalesce(e.advice || char(10), '') || m.setting_text,
            'settings', json_patch(e.settings, m.settings)
        )
        WHEN e.advice IS NOT NULL THEN json_object('text', e.advice, 'settings', json(e.settings))
    END AS remedy,
    e.cause, e.reasons, coalesce(d.differences, '[]') AS differences,
    e.hint, s.names AS subject, s.user_file, s.user_line, t.count, t.cost_us,
    t.process_ids, t.test, last.name, last.file, last.line, last.event_id, last.compile_row_id,
    'recompiles' AS list, json_object(
        'limit_hits', t.limit_hits, 'processes', t.processes, 'reason', last.reason,
        'guard_source', last.guard_source,
        -- The first guard that failed, if more than its values tell it from the last.
        'first_reason', iif(
            regexp_replace(first.reason, '\d+|== .*', '') != regexp_replace(last.reason, '\d+|== .*', ''),
            first.reason, NULL
        )
    ) AS list_fields
FROM named AS t
CROSS JOIN recompiles AS first ON first.id = t.first_id
CROSS JOIN recompiles AS last ON last.id = t.last_id
CROSS JOIN d_recompiles AS known ON known.id = t.last_id
JOIN explained AS e ON e.finding = t.finding
LEFT JOIN subjects AS s ON s.function = t.function
LEFT JOIN listed_differences AS d ON d.finding = t.finding
LEFT JOIN unsaved AS u ON u.finding = t.finding
LEFT JOIN limits AS l ON l.finding = t.finding
LEFT JOIN remedies AS m ON m.cause = replace(l.name, 'cache_size', 'recompile')
ORDER BY t.cost_us DESC, last.name, t.finding;
