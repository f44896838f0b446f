-- Takes the exceptions of a slice one at a time.

CREATE TEMP VIEW torch_exception_steps (
    id, run_id, process_id, time_us, compile_id, compile_row_id, stage, uncaught, type, message,
    file, line, function, while_tracing
) AS VALUES (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

-- An exception is often the failure that was logged just before it, on its way up the stack.
-- It then completes that row and makes none of its own.
CREATE TEMP TRIGGER torch_exception INSTEAD OF INSERT ON torch_exception_steps
BEGIN
    UPDATE d_errors
    SET changed_id = NEW.id,
        uncaught = max(coalesce(uncaught, 0), NEW.uncaught),
        traceback_id = coalesce(traceback_id, NEW.id),
        severity = iif(NEW.uncaught, 'error', severity),
        in_doubt = NULL,
        type = NEW.type,
        message = CASE type WHEN 'TracingFailed' THEN NEW.message ELSE message END,
        function = CASE WHEN file IS NULL THEN NEW.function ELSE function END,
        line = CASE WHEN file IS NULL THEN NEW.line ELSE line END,
        file = coalesce(file, NEW.file)
    WHERE id = (
        SELECT id FROM (
            SELECT r.id, r.uncaught, r.type, r.message, row_number() OVER (ORDER BY r.id DESC) AS nth
            FROM (
                SELECT * FROM d_errors
                WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND trust = 3
                    AND id < NEW.id << 20
                ORDER BY id DESC
                LIMIT 16
            ) AS r
        )
        -- A text log's exception comes after its whole trace, where later errors may follow it.
        WHERE (uncaught IS NULL OR uncaught < NEW.uncaught) AND (nth = 1 OR NEW.stage = 'compile')
            AND (
                type = NEW.type AND instr(NEW.message, substr(message, 1, 200))
                OR type = 'TracingFailed' AND NEW.while_tracing
            )
        ORDER BY id DESC
    );

    INSERT INTO d_errors (
        id, run_id, process_id, changed_id, compile_id, compile_row_id, time_us, stage, uncaught,
        traceback_id, type, file, line, function, message
    )
    SELECT
        NEW.id << 20, NEW.run_id, NEW.process_id, NEW.id, NEW.compile_id, NEW.compile_row_id,
        NEW.time_us, NEW.stage, NEW.uncaught, NEW.id, NEW.type, NEW.file, NEW.line, NEW.function,
        NEW.message
    WHERE NOT EXISTS (SELECT 1 FROM d_errors WHERE changed_id = NEW.id);
END;
