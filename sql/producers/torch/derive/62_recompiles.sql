-- Recompiles. Each lists a failed guard for every cached entry, and its cause is that of the
-- closest: see tables/causes.sql.

DELETE FROM torch_recompiles;

-- From 2.13 a single reason is bare text, although it is labelled as JSON.
WITH found (id, trust, name, file, line, tag, entries) AS MATERIALIZED (
    SELECT id, 3, NULL, NULL, NULL, NULL, coalesce(
        CASE WHEN payload GLOB '[[]*' THEN json_repair(payload) END, json_array(payload || '')
    )
    FROM (
        SELECT id, payload FROM torch_records
        WHERE kind = 'artifact' AND name = 'recompile_reasons'
        LIMIT -1 OFFSET 0
    )
    UNION ALL
    SELECT
        id, 2,
        regexp_extract(message, '^Recompiling function (<[^>\n]*>|\S+)'),
        regexp_extract(message, '(?m)\A\S+ \S+ (?:<[^>\n]*>|\S+) in (.*?)(?::\d+)?$'),
        regexp_extract(message, '(?m)\A.*:(\d+)$'),
        NULL,
        regexp_all(message, '\n *+- (?! |User stack)(.*+(?:\n(?! *+- (?! |User stack)).*+)*+)')
    FROM torch_events
    WHERE message GLOB 'Recompiling function *'
    UNION ALL
    SELECT
        id, 1,
        regexp_extract(message, 'function: (*COMMIT)''(.*?)'''),
        regexp_extract(message, 'function: (*COMMIT).*? \((*COMMIT)(.*):\d+\)'),
        regexp_extract(message, 'function: (*COMMIT).*:(\d+)\)'),
        'limit',
        regexp_all(message, 'last reason: (.*+(?:\n(?!To log all).*+)*+)')
    FROM torch_events
    WHERE message GLOB 'torch._dynamo hit config.*'
)
INSERT INTO torch_recompiles
SELECT
    f.id, f.trust, coalesce(f.name, first.name), coalesce(f.file, first.file),
    coalesce(f.line, first.line), f.tag,
    coalesce(iif(f.trust = 3, first.id, NULL), rtrim(e.compile_id, '0123456789'), f.name, ''),
    f.entries
FROM found AS f
CROSS JOIN torch_events AS e ON e.id = f.id
LEFT JOIN d_compiles AS first ON first.id = (
    SELECT max(c.id) FROM d_compiles AS c
    WHERE c.run_id = e.run_id AND c.process_id = e.process_id AND c.trust = f.trust
        AND c.compile_id = rtrim(e.compile_id, '0123456789') || '0' AND c.phase = 'forward'
        AND c.id < e.id AND c.event_id < e.id
);

DELETE FROM torch_failed_guards;

-- The rules see a bounded part of a bounded number of entries, which bounds their work.
INSERT INTO torch_failed_guards (id, position, text, guard, rule, cause, input)
SELECT
    g.id, g.position, g.text, g.guard, k.position, coalesce(k.cause, 'unknown'),
    regexp_extract(g.judged, '(?m)\A(?:' || k.pattern || ')')
FROM (
    SELECT *, (
        SELECT k.position FROM d_torch_guard_rules AS k
        WHERE g.judged REGEXP '(?m)\A(?:' || k.pattern || ')'
            AND (k.function IS NULL OR substr(g.name, 1, 100) REGEXP k.function)
        ORDER BY k.position
    ) AS rule
    FROM (
        SELECT *, substr(guard, 1, 400) || char(10) || substr(text, 1, 1000) AS judged
        FROM (
            SELECT
                r.id, r.name, x.key AS position, x.value AS text,
                without_addresses(regexp_extract(
                    x.value, '^\s*+(?:!?[\d/]++: )?(.*?)(?<! )(?: {2,}+#| *+(?:\n|\z))'
                )) AS guard
            FROM torch_recompiles AS r
            CROSS JOIN json_each(r.entries) AS x
            WHERE x.key < 64 AND x.type = 'text'
            LIMIT -1 OFFSET 0
        )
        LIMIT -1 OFFSET 0
    ) AS g
    LIMIT -1 OFFSET 0
) AS g
LEFT JOIN d_torch_guard_rules AS k ON k.position = g.rule;

-- A pattern whose group took no part gives its whole match, which is no input.
UPDATE torch_failed_guards SET input = NULL
WHERE cause IN ('shared_wrapper', 'new_backend', 'autocast', 'grad_mode', 'value_condition')
    OR input GLOB '___*' OR input GLOB 'Duplicate *';

INSERT OR IGNORE INTO d_torch_failed_guards
SELECT e.run_id, e.process_id, r.frame, g.cause || coalesce(g.input, ''), r.id
FROM torch_recompiles AS r
CROSS JOIN torch_events AS e ON e.id = r.id
CROSS JOIN torch_failed_guards AS g ON g.id = r.id
ORDER BY r.id;

-- Of the modes, the entry with the fewest changed is closest. A container is checked before its
-- items, and a tensor's dtype before its sizes. Otherwise the guard that began to fail last is the
-- one that comes later: the entries already differed in the others.
UPDATE torch_failed_guards SET is_closest = 1
WHERE (id, position) IN (
    SELECT r.id, (
        SELECT g.position
        FROM torch_failed_guards AS g
        CROSS JOIN d_torch_failed_guards AS seen
            ON (seen.run_id, seen.process_id, seen.frame) = (e.run_id, e.process_id, r.frame)
                AND seen.guard = g.cause || coalesce(g.input, '')
        LEFT JOIN d_torch_guard_rules AS k ON k.position = g.rule
        WHERE g.id = r.id
        ORDER BY coalesce(k.stage, 2) DESC, iif(k.stage = 1, length(g.guard), 0),
            EXISTS (
                SELECT 1 FROM torch_failed_guards AS h
                WHERE h.id = g.id AND (
                    substr(h.input, 1, length(g.input) + 1) IN (g.input || '[', g.input || '.')
                    OR h.input = g.input AND h.rule < g.rule AND g.cause NOT GLOB 'size_*'
                )
            ),
            seen.event_id DESC, g.rule NULLS LAST, g.position
    )
    FROM torch_recompiles AS r
    CROSS JOIN torch_events AS e ON e.id = r.id
);

-- PyTorch cuts the path in a comment short, even within a name. One that it gave whole may end
-- with it.
UPDATE torch_failed_guards AS g
SET place = coalesce(
    regexp_replace(
        regexp_extract(g.text, '(?s)^.*\n[- ]*+File "([^\n"]*+", line \d+)'), '", line ', ':'
    ),
    (
        SELECT coalesce((
            SELECT n.text FROM d_torch_names AS n
            WHERE n.run_id = e.run_id AND n.stream_id = e.stream_id AND n.event_id < e.id
                AND substr(n.text, -length(cut.file)) = cut.file
        ), iif(substr(r.file, -length(cut.file)) = cut.file, r.file, cut.file))
        FROM (SELECT regexp_extract(g.text, '  # (\S+):\d+ in ') AS file LIMIT -1 OFFSET 0) AS cut
        CROSS JOIN torch_recompiles AS r ON r.id = g.id
        CROSS JOIN torch_events AS e ON e.id = g.id
        WHERE cut.file IS NOT NULL
    ) || regexp_extract(g.text, '  # \S+(:\d+) in ')
)
WHERE position = 0 OR is_closest;

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, file, line,
    tag, reason, detail, facts
)
SELECT
    e.id << 20, e.run_id, e.process_id, r.trust, e.compile_id,
    -- Before 2.6 the reasons come ahead of the compile's first record.
    (
        SELECT c.id FROM d_compiles AS c
        WHERE c.id = e.compile_row_id AND coalesce(c.event_id, e.id) >= e.id
    ),
    e.time_us, 'recompiles', r.name, r.file, r.line, r.tag, latest.guard, latest.place,
    json_patch('{}', json_object(
        'cause', coalesce(g.cause, 'unknown'), 'guard', g.guard, 'place', g.place,
        'entry', regexp_extract(g.text, '^\s*+(!?[\d/]++): '),
        -- The input as the user wrote it, and as PyTorch's settings name it.
        'input', regexp_replace(regexp_replace(coalesce(
            regexp_extract(g.input, '^(?:kwargs|[LG])\[''(\w+)''\]')
                || regexp_extract(g.input, '^\w+\[''\w+''\](.*)'),
            g.input
        ), '(?<=\.)_(?:modules|parameters|buffers)\[''(?=[A-Za-z_]\w*+''\])', ''), '\.\w++\K''\]', ''),
        'source', iif(g.input GLOB '[LG][[]''*', g.input, 'L[''' || regexp_extract(g.input, '^\w+')
            || ''']' || regexp_extract(g.input, '^\w+(.*)')),
        'dimension', regexp_extract(g.guard, ' at index (\d+)|\.s\w+\(\)\[(\d+)\]'),
        'was', regexp_extract(
            substr(g.guard, 1, 400),
            '^tensor .* expected (?|\w+\((\w+)|(\w+),)|(?:to be|type=)\s?<class ''(?!code)([^'']*)'
                || '|^[^(\s]+ == (.{1,60})|^len\(\S+\) [!=]= (\d+)$'
        ),
        'now', regexp_extract(
            substr(g.guard, 1, 400), ', actual (?|\w+\((\w+)|(\w+))| but found <class ''([^'']*)'
        ),
        'hint', regexp_extract(
            substr(g.text, 1, 2000),
            '\(HINT: (?!type )(.*)\)|\((?:user code shown.*?; )(.*)\)|\. (Guard failed on a param.*)'
        )
    ))
FROM torch_recompiles AS r
CROSS JOIN torch_events AS e ON e.id = r.id
LEFT JOIN torch_failed_guards AS latest ON latest.id = r.id AND latest.position = 0
LEFT JOIN torch_failed_guards AS g ON g.id = r.id AND g.is_closest;

UPDATE d_notes
SET compile_row_id = (
    SELECT min(c.id) FROM d_compiles AS c
    WHERE c.run_id = d_notes.run_id AND c.process_id = d_notes.process_id
        AND c.compile_id = d_notes.compile_id AND c.id > d_notes.id >> 20
        AND (c.trust = 3) = (d_notes.trust = 3)
)
WHERE +compile_row_id IS NULL AND id IN (
    SELECT n.id
    FROM d_compiles AS c
    CROSS JOIN d_notes AS n
        ON n.run_id = c.run_id AND n.kind = 'recompiles' AND n.process_id = c.process_id
            AND n.compile_id = c.compile_id AND n.id < c.id << 20 AND n.id >= coalesce((
                SELECT max(k.id) FROM d_compiles AS k
                WHERE k.run_id = c.run_id AND k.process_id = c.process_id
                    AND k.compile_id = c.compile_id AND k.phase = c.phase AND k.trust = c.trust
                    AND k.id < c.id
            ), 0) << 20
    WHERE c.id BETWEEN :first AND :last
);
