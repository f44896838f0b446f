-- Failed compiles, failed exports, and the exceptions that the hook saw.

INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, severity,
    traceback_id, type, file, line, function, message
)
SELECT
    m.id << 20, c.run_id, c.process_id, m.id, c.compile_id, c.id, e.time_us,
    iif(c.eager AND m.fail_type = 'Unsupported', 'warning', 'error'),
    (
        SELECT max(a.id) FROM d_artifacts AS a
        WHERE a.run_id = c.run_id AND a.process_id = c.process_id AND a.compile_id IS c.compile_id
            AND a.id BETWEEN c.id AND m.id AND a.name = 'dynamo_error'
    ),
    m.fail_type, coalesce(m.fail_file, c.file), iif(m.fail_file IS NULL, c.line, m.fail_line),
    iif(m.fail_file IS NULL, c.name, NULL), m.fail_reason
FROM torch_metrics AS m
CROSS JOIN torch_events AS e ON e.id = m.id
CROSS JOIN d_compiles AS c ON c.id = m.compile_row_id
WHERE c.status = 'failed';

-- A text log has the traceback of a failure that PyTorch ran on after.
INSERT INTO d_errors (
    id, run_id, process_id, changed_id, trust, compile_id, compile_row_id, time_us, severity,
    traceback_id, type, file, line, function, message
)
SELECT
    e.id << 20, e.run_id, e.process_id, e.id, 2, c.compile_id, c.id, e.time_us,
    iif(e.raised REGEXP '^[\w.]*Unsupported:', 'warning', 'error'), e.id,
    regexp_extract(e.raised, '(\w+):'),
    regexp_extract(e.message, '^\S+ \S+ \S+ (.*) line \d+'),
    regexp_extract(e.message, '^.* line (\d+)'),
    regexp_extract(e.message, '^\S+ \S+ (\S+)'),
    regexp_extract(e.raised, '(?s): (.*)')
FROM (
    SELECT t.*, coalesce(
        regexp_extract(t.message, '(?ms)^(torch\.[\w.]+: .*?)(?:\n\n[^ \n]|\s*\z)'),
        regexp_extract(t.message, '(?ms)^(\w[\w.]*(?:Error|Exception): .*?)(?:\n\n[^ \n]|\s*\z)')
    ) AS raised
    FROM torch_events AS t
    CROSS JOIN d_torch_streams AS s ON s.id = t.stream_id
    WHERE t.message GLOB 'WON''T CONVERT *' AND s.is_text
    LIMIT -1 OFFSET 0
) AS e
LEFT JOIN d_compiles AS c ON c.changed_id = e.id AND c.event_id = e.id
WHERE (e.raised REGEXP '^[\w.]*Limit|^\S+ (?:Dynamo recompile limit|\w+_limit reached)') IS NOT 1;

UPDATE d_compiles
SET (fail_type, fail_reason) = (
    SELECT r.type, without_addresses(r.message) FROM d_errors AS r
    WHERE r.id = d_compiles.event_id << 20
)
WHERE id IN (
    SELECT compile_row_id FROM d_errors
    WHERE id BETWEEN :first << 20 AND :last << 20 AND trust = 2
);

-- Outside torch.compile there are no metrics. Draft export logs what it had to guess, and any
-- other tracing that fails leaves only its partial graph, whose last comment is the user's line.
INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, stage, type, file,
    line, function, message
)
SELECT
    id << 20, run_id, process_id, id, compile_id, compile_row_id, time_us, 'export',
    iif(kind GLOB '*fake_kernel', kind, 'data_dependent_error'), file, line, function,
    CASE WHEN kind GLOB '*fake_kernel'
        THEN json_extract(data, '$.' || kind || '.op') || ': '
            || coalesce(json_extract(data, '$.' || kind || '.reason'), 'no fake kernel')
        ELSE 'Could not guard on the data-dependent expression '
            || json_extract(data, '$.' || kind || '.expr')
    END
FROM torch_records
WHERE kind IN ('missing_fake_kernel', 'mismatched_fake_kernel', 'propagate_real_tensors_provenance')
    OR kind = 'guard_on_data_dependent_error' AND compile_id IS NULL
UNION ALL
SELECT
    id << 20, run_id, process_id, id, NULL, NULL, time_us, 'export', 'TracingFailed',
    regexp_extract(payload, '(?s).*# File: ([^\n]*?):\d+ in '),
    regexp_extract(payload, '(?s).*# File: [^\n]*?:(\d+) in '),
    regexp_extract(payload, '(?s).*# File: [^\n]*?:\d+ in ([^,\n]*)'),
    'Tracing stopped at an exception that the log does not hold. '
        || 'The graph so far is the artifact make_fx_fail_partial.'
FROM torch_records
WHERE kind = 'artifact' AND name = 'make_fx_fail_partial' AND compile_id IS NULL;

-- A [0/0] in a message counts only if the process had such a compile.
INSERT INTO torch_exception_steps
SELECT
    e.id, e.run_id, e.process_id, e.time_us, coalesce(c.compile_id, e.compile_id), c.id,
    json_extract(e.data, '$.uncaught') IS 1, json_extract(e.data, '$.type'),
    json_extract(e.data, '$.message'), json_extract(e.data, '$.file'),
    json_extract(e.data, '$.line'), json_extract(e.data, '$.function'),
    instr(e.payload, 'proxy_tensor.py')
FROM torch_records AS e
LEFT JOIN d_compiles AS c ON c.id = (
    SELECT max(k.id) FROM d_compiles AS k
    WHERE k.run_id = e.run_id AND k.process_id = e.process_id AND k.id < e.id AND k.trust = 3
        AND k.phase = 'forward' AND k.compile_id = coalesce(e.compile_id, regexp_extract(
            json_extract(e.data, '$.message'), '\[(!?\d+(?:/\d+){1,2})(?:_\d+)?\]'
        ))
)
WHERE e.kind = 'exception'
ORDER BY e.id;
