-- Failed compiles, failed exports, and the exceptions that were seen.

-- rule: explanation
-- keep: message gist hint link symbol clues

-- Writes an error whole. Dynamo gives the innermost frame that it traced, which may be PyTorch's own.
-- rule: error
SELECT coalesce(t.user_file, :user_file) AS user_file, coalesce(t.user_line, :user_line) AS user_line,
    t.file IS NOT NULL AND (
        file_owner(:file) = 'framework' OR :type = 'ConstraintViolationError' OR :has_no_frame AND t.is_traced
    ) AS moves,
    nullif(json_patch(coalesce((
        SELECT clues FROM d_torch_traceback_clues WHERE (run_id, event_id) = (:run_id, :traceback_id)
    ), '{}'), coalesce(:clues, '{}')), '{}') AS clues,
    t.file AS outer_file, t.line AS outer_line, t.function AS outer_function,
    :gist || coalesce((
        SELECT ', where ' || symbol || ' comes from ' || file || ':' || line FROM d_unbacked_sizes
        WHERE run_id = :run_id AND id > :compile_row_id << 20 AND compile_row_id = :compile_row_id AND symbol = :symbol
    ), '') AS gist
FROM (SELECT 1)
LEFT JOIN d_torch_tracebacks AS t ON (t.run_id, t.event_id) = (:run_id, coalesce(:traceback_id, :id >> 20))
    AND (t.is_traced OR :uncaught IS NOT NULL AND :compile_row_id IS NULL);
-- An export names the size. Its trace has the line that fixed that size.
SELECT
    coalesce(s.file, iif(:moves, :outer_file, :file)) AS file,
    iif(s.id, s.line, iif(:moves, :outer_line, :line)) AS line,
    iif(s.id, NULL, iif(:moves, :outer_function, :function)) AS function,
    iif(s.id, iif(is_users(s.file), s.file, NULL), :user_file) AS user_file,
    iif(s.id, iif(is_users(s.file), s.line, NULL), :user_line) AS user_line
FROM (SELECT 1)
LEFT JOIN d_specializations AS s ON s.id = (
    SELECT min(id) FROM d_specializations
    WHERE :stage = 'export' AND :message GLOB 'Constraints violated*' AND id > :compile_row_id << 20
        AND compile_row_id = :compile_row_id AND file IS NOT NULL
);
-- then: d_errors
-- Whether its function ran uncompiled follows from what the error turned out to be.
SELECT c.id AS compile, r.severity = 'warning' AS new_eager, NULL AS new_fail_reason
FROM d_errors AS r
CROSS JOIN d_compiles AS c ON c.id = r.compile_row_id
WHERE r.id = :id AND r.stage != 'run'
    AND (r.severity = 'warning' AND r.trust = 3 AND NOT c.eager OR r.uncaught AND c.eager);
-- then: compile_change

-- rule: fullgraph
SELECT 1 WHERE :compile_row_id IS NOT NULL;
-- then: d_torch_fullgraphs

-- rule: failure
SELECT c.id AS compile, 0 AS new_eager, NULL AS new_fail_reason FROM d_compiles AS c
CROSS JOIN d_torch_fullgraphs AS f ON (f.run_id, f.compile_row_id) = (:run_id, c.id) AND f.is_fullgraph
WHERE c.id = :step_row_id AND c.status = 'failed' AND c.eager;
-- then: compile_change

-- PyTorch 2.5 logs a frame that it skips as it logs one that fails under fullgraph=True.
-- rule: failure
SELECT compile_id, iif(eager AND :type = 'Unsupported', 'warning', 'error') AS severity,
    coalesce(:file, file) AS file, iif(:file IS NULL, line, :line) AS line, iif(:file IS NULL, name, NULL) AS function,
    :file IS NULL AS has_no_frame, nullif(:type = 'Unsupported' AND :may_be_skip AND NOT eager, 0) AS in_doubt, (
        SELECT max(a.id) FROM d_artifacts AS a
        WHERE (a.run_id, a.process_id, a.trust) = (c.run_id, c.process_id, 3) AND a.compile_id IS c.compile_id
            AND a.id > c.id AND a.name = 'dynamo_error'
    ) AS traceback_id
FROM d_compiles AS c WHERE id = :step_row_id AND (status = 'failed' OR status = 'limit' AND NOT eager);
-- then: error

-- A process that went on to compile did not stop there.
-- rule: subject
SELECT :changed_id AS next_id, * FROM d_errors
WHERE id = (SELECT max(id) FROM d_errors WHERE run_id = :run_id AND process_id = :process_id AND in_doubt);
SELECT 'warning' AS severity, NULL AS in_doubt, :next_id AS changed_id;
-- then: error

-- rule: refusal
SELECT 2 AS trust, :event_id AS traceback_id, :step_row_id AS compile_row_id, :step_row_id AS compile,
    (SELECT compile_id FROM d_compiles WHERE id = :step_row_id) AS compile_id, :type AS new_fail_type;
-- then: compile_change error

-- Within torch.compile, some of these records tell of a failure that the metrics have too.
-- rule: export_error
SELECT 'export' AS stage, :frame_file AS file, :frame_line AS line, :frame_function AS function
WHERE :may_be_dynamos IS NOT 1 OR :compile_id IS NULL
    OR coalesce((SELECT entry IS 'export' FROM d_compiles WHERE id = :compile_row_id), 1);
-- then: error

-- rule: exception
SELECT id AS compile, 'failed' AS new_status, :type AS new_fail_type, :reason AS new_fail_reason
FROM d_compiles WHERE :inside = 'torch.export' AND id = :compile_row_id AND entry = 'export';
-- then: compile_change

-- A [0/0] in a message counts only if the process had such a compile. The exception at the recompile
-- limit names none, and belongs to the last that was refused.
-- rule: exception
SELECT c.id AS compile_row_id, coalesce(c.compile_id, :compile_id) AS compile_id, :event_id AS traceback_id,
    coalesce(:stage, iif(c.entry = 'export', 'export', 'run')) AS stage,
    iif(c.status = 'limit', c.file, :file) AS file, iif(c.status = 'limit', c.line, :line) AS line,
    iif(c.status = 'limit', c.name, :function) AS function
FROM (SELECT 1)
LEFT JOIN d_compiles AS c ON c.id = CASE
    WHEN :inside = 'torch.export' THEN :compile_row_id
    WHEN :at_limit THEN (
        SELECT max(id) FROM d_compiles WHERE (run_id, process_id) = (:run_id, :process_id) AND status = 'limit'
    )
    ELSE (
        SELECT max(id) FROM d_compiles
        WHERE (run_id, process_id, compile_id, phase, trust) = (:run_id, :process_id, :named, 'forward', 3)
    )
END;
-- It is often the failure that was logged just before it, on its way up the stack. A text log's
-- exception comes after its whole trace, where later errors may follow that failure.
SELECT max(id) AS same_id FROM (
    SELECT id, uncaught, type, message FROM d_errors
    WHERE (run_id, process_id, trust) = (:run_id, :process_id, 3)
    ORDER BY id DESC LIMIT iif(:stage = 'compile', 16, 1)
)
WHERE (uncaught IS NULL OR uncaught < :uncaught) AND (
    type = :type AND instr(substr(:message, 1, 65536), substr(message, 1, 200))
    OR type = 'TracingFailed' AND :while_tracing
);
-- then: exception_joins
-- A GPU's late report may be of any kernel that ran before, and so of a compiled one.
SELECT :seems_unrelated AND :compile_row_id IS NULL AND NOT (
    :is_late AND EXISTS (SELECT 1 FROM d_compiles WHERE (run_id, process_id) = (:run_id, :process_id))
) AS is_unrelated
WHERE :same_id IS NULL;
-- then: error

-- The exception completes the error :same_id, and makes no row of its own.
-- rule: exception_joins
SELECT id, compile_id, compile_row_id, time_us, stage, coalesce(user_file, caller_file) AS user_file,
    iif(user_file IS NULL, caller_line, user_line) AS user_line,
    max(coalesce(uncaught, 0), :uncaught) AS uncaught, iif(:uncaught, 'error', severity) AS severity,
    coalesce(traceback_id, :traceback_id) AS traceback_id, coalesce(file, :file) AS file,
    iif(file IS NULL, :line, line) AS line, iif(file IS NULL, :function, function) AS function,
    iif(is_vague, :message, message) AS message, iif(is_vague, :gist, gist) AS gist,
    json_patch(coalesce(clues, '{}'), coalesce(:clues, '{}')) AS clues,
    iif(is_vague, :symbol, NULL) AS symbol, iif(is_vague, :hint, hint) AS hint, iif(is_vague, :link, link) AS link
FROM (SELECT *, type = 'TracingFailed' AS is_vague FROM d_errors WHERE id = :same_id)
LEFT JOIN (
    SELECT user_file AS caller_file, user_line AS caller_line FROM d_torch_tracebacks
    WHERE (run_id, event_id) = (:run_id, :traceback_id)
) ON NOT is_users(file);
-- then: error

-- A text log has no message for a compile that raised, but for the traceback that follows it. A
-- start of vLLM lasted until then.
-- rule: exception
SELECT 1 WHERE :stage = 'compile';
-- then: vllm_starts
SELECT id AS compile, :event_id AS new_event_id, 'failed' AS new_status, 0 AS new_eager, :type AS new_fail_type,
    :reason AS new_fail_reason, iif(entry IS NULL, NULL, max(0, :time_us - start_us)) AS new_duration_us
FROM (
    SELECT * FROM d_compiles WHERE process_id = :process_id AND status = 'unfinished'
    ORDER BY start_us DESC, id DESC LIMIT 1
) AS c
WHERE trust = 2 AND NOT EXISTS (SELECT 1 FROM d_compiles WHERE id > c.id AND +process_id = :process_id);
-- then: compile_change
