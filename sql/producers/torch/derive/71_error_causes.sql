-- The cause of each new or changed error in one line, and the user's frame.

-- Dynamo gives the innermost frame that it traced, which may be PyTorch's own.
UPDATE d_errors AS r
SET user_file = regexp_extract(f.own, '^(.*)", line'),
    user_line = regexp_extract(f.own, '", line (\d+)'),
    file = iif(f.moves, regexp_extract(f.outside, '^(.*)", line'), r.file),
    line = iif(f.moves, regexp_extract(f.outside, '", line (\d+)'), r.line),
    function = iif(f.moves, regexp_extract(f.outside, '", line \d+, in (.*)'), r.function)
FROM (
    SELECT *, outside IS NOT NULL AND (file GLOB '*/torch/*' AND NOT is_users(file) OR is_guess) AS moves
    FROM (
        SELECT
            id, file, is_guess,
            (SELECT value FROM json_each(frames) WHERE is_users(value) ORDER BY key DESC) AS own,
            (
                SELECT value FROM json_each(frames) WHERE is_users(value) OR value NOT GLOB '*/torch/*'
                ORDER BY key DESC
            ) AS outside
        FROM (
            SELECT id, file, is_guess, regexp_all(
                coalesce(
                    regexp_extract(text, 'from user code: *+\n((?: .*+\n?)*+)'),
                    regexp_extract(text, 'User stack: *+\n((?: .*+\n?)*+)'),
                    iif(is_exception, text, NULL)
                ),
                '(?m)^ ++File "(.*)'
            ) AS frames
            FROM (
                SELECT
                    r.id, r.file, r.uncaught IS NOT NULL AND r.compile_row_id IS NULL AS is_exception,
                    r.type = 'ConstraintViolationError' AS is_guess,
                    coalesce(whole_payload(e.payload, e.payload_blob), r.message) AS text
                FROM d_errors AS r
                LEFT JOIN raw_events AS e ON e.id = r.traceback_id
                WHERE r.changed_id IN (SELECT id FROM torch_events)
                LIMIT -1 OFFSET 0
            )
            LIMIT -1 OFFSET 0
        )
        LIMIT -1 OFFSET 0
    )
) AS f
WHERE r.id = f.id AND f.outside IS NOT NULL;

-- An export names the size. Its trace has the line that made that size, or fixed it.
UPDATE d_errors AS r
SET file = s.file, line = s.line, function = NULL, user_file = iif(is_users(s.file), s.file, NULL),
    user_line = iif(is_users(s.file), s.line, NULL)
FROM d_notes AS s
WHERE r.changed_id IN (SELECT id FROM torch_events) AND r.stage = 'export'
    AND r.message GLOB 'Constraints violated*' AND s.id = (
        SELECT min(id) FROM d_notes
        WHERE compile_row_id = r.compile_row_id AND kind = 'specializations' AND file IS NOT NULL
            AND id < r.changed_id << 20
    );

UPDATE d_errors AS r
SET gist = regexp_replace(without_addresses(coalesce(
        -- The operator's own complaint ends a long account of its arguments.
        regexp_extract(m.text, '\): got (*COMMIT)\w+\([''"](.*)[''"]\)'),
        regexp_extract(m.text, 'Failed running call_(*COMMIT).*:\n(.+)'),
        regexp_extract(m.text, 'Command ''\[''(?:[^'']*/)?([^''/]+)''') || ' returned exit status '
            || regexp_extract(m.text, 'non-zero exit status (\d+)')
            || coalesce(' building ' || regexp_extract(m.text, '''-o'', ''(?:[^'']*/)?([^''./]+)'), ''),
        'C++ compile error: '
            || regexp_extract(m.text, '(?s)C\+\+ compile error(*COMMIT).*?\nOutput:(*COMMIT).*?error: ([^\n]*)'),
        regexp_extract(m.text, '(Could not (?:guard on|extract) (*COMMIT).*?)(?: \(unhinted|\.\s|\n|\z)'),
        'this guard failed: ' || regexp_extract(
            m.text, 'guard failure\(s\):\s++- (?:[\d/]++: )?(*COMMIT)(.*?)(?:  |\n|\z)'
        ),
        regexp_extract(m.text, '(?m)^  - (.*?)(?:\. [A-Z]|$)'),
        'Tracing stopped just after it ' || regexp_extract(m.text, 'It had just (reached (*COMMIT).*?)\. The graph')
    )), '/tmp/[^/\s]++|(?<=cuda):\d+', '') || coalesce((
        SELECT ', where ' || n.name || ' comes from ' || n.file || ':' || n.line FROM d_notes AS n
        WHERE n.compile_row_id = r.compile_row_id AND n.kind = 'unbacked_sizes'
            AND n.id < r.changed_id << 20 AND n.name = regexp_extract(m.text, '\bu\d+\b')
    ), ''),
    hint = regexp_extract(m.text, 'Hint: (.{1,400})'),
    link = regexp_extract(m.text, 'please visit: (https://\S{1,400})')
FROM (
    -- The cause is near one end, and a bound on the text bounds the work.
    SELECT id, iif(
        length(message) > 8000, substr(message, 1, 4000) || substr(message, -4000), message
    ) AS text
    FROM d_errors
    WHERE changed_id IN (SELECT id FROM torch_events)
    LIMIT -1 OFFSET 0
) AS m
WHERE r.id = m.id;
