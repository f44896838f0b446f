-- Failed compiles, failed exports, and the exceptions that the hook saw.

INSERT INTO d_errors (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, severity,
    traceback_id, type, file, line, function, message, in_doubt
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
    iif(m.fail_file IS NULL, c.name, NULL), m.fail_reason,
    -- PyTorch 2.5 logs a frame that it skips as it logs one that fails under fullgraph=True.
    nullif(m.fail_type = 'Unsupported' AND m.restart_reasons IS NOT NULL AND NOT c.eager, 0)
FROM torch_metrics AS m
CROSS JOIN torch_events AS e ON e.id = m.id
CROSS JOIN d_compiles AS c ON c.id = m.compile_row_id
WHERE c.status = 'failed' OR c.status = 'limit' AND NOT c.eager;

-- A text log has the traceback of a failure that PyTorch ran on after.
INSERT INTO d_errors (
    id, run_id, process_id, changed_id, trust, compile_id, compile_row_id, time_us, severity,
    traceback_id, type, file, line, function, message
)
SELECT
    e.id << 20, e.run_id, e.process_id, e.id, 2, c.compile_id, c.id, e.time_us,
    iif(e.raised REGEXP '^[\w.]*Unsupported:', 'warning', 'error'), e.id,
    regexp_extract(e.raised, '(\w+):'),
    regexp_extract(e.message, '^\S+ \S+ (?:<[^>\n]*>|\S+) (.*) line \d+'),
    regexp_extract(e.message, '^.* line (\d+)'),
    regexp_extract(e.message, '^\S+ \S+ (<[^>\n]*>|\S+)'),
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
WITH outside_dynamo AS (
    SELECT e.id
    FROM torch_events AS e
    LEFT JOIN d_compiles AS c ON c.id = e.compile_row_id
    WHERE e.name IN ('guard_on_data_dependent_error', 'make_fx_fail_partial')
        AND (e.compile_id IS NULL OR c.id IS NULL OR c.entry = 'export')
)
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
    OR kind = 'guard_on_data_dependent_error' AND id IN outside_dynamo
UNION ALL
SELECT
    id << 20, run_id, process_id, id, compile_id, compile_row_id, time_us, 'export',
    'TracingFailed',
    regexp_extract(payload, '(?s).*# File: ([^\n]*?):\d+ in '),
    regexp_extract(payload, '(?s).*# File: [^\n]*?:(\d+) in '),
    regexp_extract(payload, '(?s).*# File: [^\n]*?:\d+ in ([^,\n]*)'),
    'Tracing stopped at an exception that the log does not hold. '
        || coalesce('It had just reached the data-dependent expression ' || regexp_extract(
            substr(payload, -1000), '"Sym\(([^"\n]*\bu\d+\b[^"\n]*)\)" = .*+\s*+\z'
        ) || '. ', '')
        || 'The graph so far is the artifact make_fx_fail_partial.'
FROM torch_records
WHERE kind = 'artifact' AND name = 'make_fx_fail_partial' AND id IN outside_dynamo;

-- A [0/0] in a message counts only if the process had such a compile. The exception at the
-- recompile limit names none, and belongs to the last that was refused.
INSERT INTO torch_exception_steps
SELECT
    e.id, e.run_id, e.process_id, e.time_us, coalesce(c.compile_id, e.compile_id), c.id,
    CASE
        WHEN json_extract(e.data, '$.stage') IN ('compile', 'export') THEN json_extract(e.data, '$.stage')
        WHEN c.entry = 'export' THEN 'export'
        ELSE 'run'
    END,
    json_extract(e.data, '$.uncaught') IS 1, json_extract(e.data, '$.type'),
    json_extract(e.data, '$.message'),
    iif(c.status = 'limit', c.file, json_extract(e.data, '$.file')),
    iif(c.status = 'limit', c.line, json_extract(e.data, '$.line')),
    iif(c.status = 'limit', c.name, json_extract(e.data, '$.function')),
    instr(e.payload, 'proxy_tensor.py')
FROM (SELECT * FROM torch_records WHERE kind = 'exception' LIMIT -1 OFFSET 0) AS e
LEFT JOIN d_compiles AS c ON c.id = CASE
    WHEN e.inside = 'torch.export' THEN e.compile_row_id
    WHEN json_extract(e.data, '$.type') GLOB 'FailOn*LimitHit'
        OR json_extract(e.data, '$.message') REGEXP '^\w+_limit reached' THEN (
        SELECT max(k.id) FROM d_compiles AS k INDEXED BY d_compiles_at_limit
        WHERE k.run_id = e.run_id AND k.process_id = e.process_id AND k.id < e.id
            AND k.status = 'limit'
    )
    ELSE (
        SELECT max(k.id) FROM d_compiles AS k
        WHERE k.run_id = e.run_id AND k.process_id = e.process_id AND k.id < e.id AND k.trust = 3
            AND k.phase = 'forward' AND k.compile_id = coalesce(e.compile_id, regexp_extract(
                json_extract(e.data, '$.message'), '\[(!?\d+(?:/\d+){1,2})(?:_\d+)?\]'
            ))
    )
END
ORDER BY e.id;

-- A process that went on to compile did not stop there.
UPDATE d_errors AS r
SET severity = 'warning', in_doubt = NULL, changed_id = max(changed_id, next.id)
FROM (
    SELECT k.id AS error_id, min(e.id) AS id
    FROM torch_events AS e
    CROSS JOIN d_errors AS k ON k.id = (
        SELECT max(id) FROM d_errors INDEXED BY d_errors_in_doubt
        WHERE run_id = e.run_id AND process_id = e.process_id AND in_doubt AND id < e.id << 20
    )
    WHERE e.kind = 'dynamo_start'
    GROUP BY k.id
) AS next
WHERE r.id = next.error_id;

-- Whether its function ran uncompiled follows from what the error turned out to be.
UPDATE d_compiles AS c
SET eager = r.severity = 'warning', changed_id = max(c.changed_id, r.changed_id)
FROM d_errors AS r
WHERE r.changed_id BETWEEN :first AND :last AND c.id = r.compile_row_id AND r.stage != 'run'
    AND (r.severity = 'warning' AND r.trust = 3 AND NOT c.eager OR r.uncaught AND c.eager);
