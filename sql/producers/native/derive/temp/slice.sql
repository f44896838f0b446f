-- The slice's native records, each with the step that it belongs to.
CREATE TEMP TABLE native_records (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    process_id INTEGER,
    step_id INTEGER,
    time_us INTEGER,
    kind TEXT,
    data TEXT
);

-- The ninja steps and time traces that this slice brought together.
CREATE TEMP TABLE native_pairs (
    step_id INTEGER,
    trace_id INTEGER,
    run_id INTEGER
);

-- One chunk's spans go to four tables as they are read. The last four columns depend on the name:
--   Source                                 path, self_us, the includer's place, depth
--   InstantiateClass, InstantiateFunction  set, self_us, whether it is within its own set
--   OptFunction                            set, demangled name
CREATE TEMP VIEW native_span_input (
    id, run_id, process_id, step_id, parent, depth, start_us, duration_us, self_us, name, detail,
    label, a, b, c
) AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL;

CREATE TEMP TRIGGER native_span_insert INSTEAD OF INSERT ON native_span_input
BEGIN
    INSERT INTO d_spans (
        id, run_id, process_id, changed_id, compile_id, compile_row_id, parent_id, depth, start_us,
        duration_us, self_us, name, detail
    ) VALUES (
        NEW.id, NEW.run_id, NEW.process_id, NEW.id >> 20, NEW.step_id, NEW.step_id,
        (
            SELECT (event_id << 20) + NEW.parent % 128 FROM d_native_chunks
            WHERE run_id = NEW.run_id AND step_id = NEW.step_id AND chunk = NEW.parent / 128
                AND NEW.parent >= 0 AND event_id <= NEW.id >> 20
        ),
        NEW.depth, NEW.start_us, NEW.duration_us, NEW.self_us, NEW.name, NEW.detail
    );

    INSERT INTO d_native_headers (run_id, id, parent_id, depth, duration_us, self_us, file)
    SELECT NEW.run_id, NEW.id,
        (
            SELECT (event_id << 20) + NEW.b % 128 FROM d_native_chunks
            WHERE run_id = NEW.run_id AND step_id = NEW.step_id AND chunk = NEW.b / 128
                AND NEW.b >= 0 AND event_id <= NEW.id >> 20
        ),
        NEW.c, NEW.duration_us, NEW.a, NEW.label
    WHERE NEW.name = 'Source';

    INSERT INTO d_native_templates (run_id, id, self_us, recursive, template_set)
    SELECT NEW.run_id, NEW.id, NEW.a, NEW.b, NEW.label
    WHERE NEW.name IN ('InstantiateClass', 'InstantiateFunction');

    INSERT INTO d_native_functions (run_id, id, function_set, name)
    SELECT NEW.run_id, NEW.id, NEW.label, NEW.a
    WHERE NEW.name = 'OptFunction';
END;
