-- Graph breaks, from the best source that a version offers.

-- The artifact and the message have one text. From 2.13 the line after the location is often
-- generic, and the real reason is the one above the explanation. A few breaks are warnings, which
-- are printed unasked. A backend's refusal is logged early, and may be logged again as a break.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, file, line,
    tag, reason, detail, facts
)
SELECT
    id << 20, run_id, process_id, trust, compile_id, compile_row_id, time_us, 'graph_breaks',
    CASE WHEN place IS NULL OR place GLOB '*:' || regexp_extract(frame, '", line (\d+)')
        THEN rtrim(regexp_extract(frame, '", line \d+, in (.*)'))
    END,
    coalesce(regexp_extract(place, '^(.*)(?::| line )'), regexp_extract(frame, '^(.*)", line')),
    coalesce(regexp_extract(place, '(?<!\d)\d++$'), regexp_extract(frame, '", line (\d+)')),
    regexp_extract(text, '/(gb\d+)\.html'),
    rtrim(without_addresses(coalesce(
        regexp_extract(text, '^Graph break from `(.*)`'),
        regexp_extract(text, '(?m)^(?:(?:Graph Break )?Reason: )?(.++)\n *+Explanation:'),
        regexp_extract(text, '(?m)^(?:Graph Break )?Reason: (?:.*:\n\n)*(?:Unsupported: )?(.*)'),
        regexp_extract(text, '(?m)^torch\._dynamo\.exc\.\w+: (.*)'),
        regexp_extract(text, '^(?:Graph break (?:due to|for) )?(.*?)(?:\. [A-Z]|\n|\z)')
    ))),
    rtrim(without_addresses(regexp_extract(text, 'Developer debug context: *+(\S.*)'))),
    json_patch('{}', json_object(
        'explanation', without_addresses(regexp_extract(text, 'Explanation: (.{1,400})')),
        'hint', without_addresses(regexp_extract(text, 'Hint: (.{1,400})')),
        'link', regexp_extract(text, 'please visit: (https://\S{1,400})'),
        'user_file', regexp_extract(user_frame, '^(.*)", line'),
        'user_line', CAST(regexp_extract(user_frame, '", line (\d+)') AS INTEGER),
        'early', nullif(text GLOB 'WON''T CONVERT *', 0)
    ))
FROM (
    SELECT
        *, json_extract(frames, '$[#-1]') AS frame,
        (SELECT value FROM json_each(frames) WHERE is_users(value) ORDER BY key DESC) AS user_frame
    FROM (
        SELECT
            *,
            CASE
                WHEN kind = 'log' THEN iif(name IS 'graph_breaks', 2, 1)
                ELSE iif(text GLOB 'WON''T CONVERT *', 2, 3)
            END AS trust,
            regexp_extract(
                text,
                '^Graph break.*? in user code at (*COMMIT)(.*:\d+)|^WON''T CONVERT \S+ (.* line \d+)'
            ) AS place,
            regexp_all(
                coalesce(
                    regexp_extract(
                        text, '(?:User code traceback|from user code at): *+\n((?:[ =].*+\n?|\n)*+)'
                    ),
                    regexp_extract(text, '(?:exception at|  Traceback:) *+\n((?: .*+\n?)*+)')
                ),
                '(?m)^ ++File "(.*)'
            ) AS frames
        FROM (
            SELECT
                id, run_id, process_id, kind, name, compile_id, compile_row_id, time_us,
                iif(kind = 'log', message, payload) AS text
            FROM torch_records
            WHERE kind = 'artifact' AND name = 'dynamo_graph_break_reason'
                OR name = 'graph_breaks' AND message GLOB 'Graph break*'
                OR name IS NULL AND message REGEXP '^(?:Graph break(?::| from| due to| for)'
                    || '|Backend compiler (?:exception|failed with a fake)'
                    || '|Dynamo (?:does not know how to trace the|cannot trace optree))'
            LIMIT -1 OFFSET 0
        )
        LIMIT -1 OFFSET 0
    )
    LIMIT -1 OFFSET 0
);

-- PyTorch 2.5 logs no message for a data-dependent branch, nor for a line that broke before.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, file, line,
    reason
)
SELECT
    id << 20, run_id, process_id, 1, compile_id, compile_row_id, time_us, 'graph_breaks',
    regexp_extract(message, ', line \d+ in (\S+)>\], graph_break'),
    regexp_extract(message, '.*<FrameSummary file (.*), line \d+ in \S+>\], graph_break'),
    regexp_extract(message, ', line (\d+) in \S+>\], graph_break'),
    without_addresses(regexp_extract(message, '\(reason=.(.*?)(?:\\n|., user_stack=)'))
FROM torch_events
WHERE message GLOB 'COMPILING GRAPH due to *graph_break=True)';

-- Its trace has only the reasons for which a compile restarted.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, reason
)
SELECT
    (e.id << 20) + r.key, e.run_id, e.process_id, 0, e.compile_id, m.compile_row_id, e.time_us,
    'graph_breaks', without_addresses(regexp_extract(r.value, '^.*'))
FROM torch_metrics AS m
CROSS JOIN torch_events AS e ON e.id = m.id
CROSS JOIN json_each(m.restart_reasons) AS r
WHERE r.type = 'text' AND r.key < 1024;

-- From 2.13, a break that Dynamo cannot resume from is logged as a failure, yet the program runs.
UPDATE d_compiles
SET eager = 1
WHERE id IN (SELECT compile_row_id FROM torch_metrics WHERE fail_type = 'Unsupported') AND EXISTS (
    SELECT 1 FROM d_notes AS n
    WHERE n.compile_row_id = d_compiles.id AND n.kind = 'graph_breaks'
        AND (n.trust = 3 OR json_extract(n.facts, '$.early'))
);
