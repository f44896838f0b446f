-- Working tables for one slice, and the triggers that take its records one at a time.
-- Nothing here outlives a slice. A step may look at earlier records but never at later ones,
-- which is what makes the rows independent of where slices end.

CREATE VIRTUAL TABLE temp.torch_envelope USING json_fields(
    rank, compiled_autograd_id, frame_id, frame_compile_id, compile_id, attempt, artifact,
    artifact.name
);

CREATE VIRTUAL TABLE temp.torch_mark_fields USING json_fields(
    name, name AS JSON, ts, ph, args.compile_id, args.kernel_name, args.autotune_shape, args.co_name
);

-- The slice's begin and end records of spans. They are most of a trace, and few steps read them.
CREATE TEMP TABLE torch_marks (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    stream_id INTEGER,
    process_id INTEGER,
    time_us INTEGER,
    thread INTEGER,
    name TEXT,
    compile_id TEXT,
    rank INTEGER,
    mark TEXT, -- B or E; anything else is no span
    mark_us INTEGER,
    detail TEXT
);

-- Its other records, with what most steps need of them.
CREATE TEMP TABLE torch_events (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    stream_id INTEGER,
    process_id INTEGER,
    time_us INTEGER,
    thread INTEGER,
    kind TEXT,
    name TEXT, -- of the artifact, else the kind
    compile_id TEXT,
    attempt INTEGER,
    rank INTEGER,
    compile_row_id INTEGER,
    inside TEXT, -- the innermost open span, for a cache lookup
    file TEXT, -- the user's frame, for the kinds that have one
    line INTEGER,
    function TEXT,
    message TEXT -- the payload of a log message
);

-- Text and data are decompressed each time that a step names them. A step that needs one twice
-- reads it in a subquery that ends in LIMIT -1 OFFSET 0, which SQLite does not flatten.
CREATE TEMP VIEW torch_records AS
SELECT
    t.*,
    r.origin,
    whole_data(r.data, r.lifts) AS data,
    whole_payload(r.payload, r.payload_blob) AS payload
FROM torch_events AS t
CROSS JOIN raw_events AS r ON r.id = t.id;

CREATE VIRTUAL TABLE temp.torch_config_fields USING json_fields(
    compiler_config, dynamo_config, inductor_config, functorch_config
);

CREATE VIRTUAL TABLE temp.torch_metric_fields USING json_fields(
    is_runtime, is_forward, co_name, co_filename, co_firstlineno, start_time_us, start_time,
    duration_us, entire_frame_compile_time_s, dynamo_cumulative_compile_time_us,
    backward_cumulative_compile_time_us, inductor_compile_time_s, elapsed_time,
    dynamo_time_before_restart_s, aot_autograd_cumulative_compile_time_us, backend_compile_time_s,
    inductor_cumulative_compile_time_us, guard_count, guard_count AS JSON, graph_op_count,
    has_guarded_code, config_suppress_errors, aotautograd_remote_cache_hit_count,
    aotautograd_remote_cache_hit_count AS JSON, aotautograd_local_cache_hit_count,
    feature_usage.aot_autograd_remote_cache, inductor_fx_remote_cache_hit_count,
    inductor_fx_remote_cache_hit_count AS JSON, inductor_fx_local_cache_hit_count, fail_type,
    fail_reason, fail_user_frame_filename, fail_user_frame_lineno, log_format_version,
    restart_reasons, triton_kernel_compile_times_us, cudagraph_skip_reason, pytorch_version,
    python_version, triton_version, cuda_version
);

CREATE TEMP TABLE torch_metrics (
    id INTEGER PRIMARY KEY,
    phase TEXT,
    compile_row_id INTEGER,
    name TEXT,
    file TEXT,
    line INTEGER,
    start_us INTEGER,
    duration_us INTEGER,
    backend_us INTEGER,
    inductor_us INTEGER,
    guard_count INTEGER,
    op_count INTEGER,
    unguarded INTEGER,
    suppresses_errors INTEGER,
    aot_cache_tier TEXT,
    fx_cache_tier TEXT,
    fail_type TEXT,
    fail_reason TEXT,
    fail_file TEXT,
    fail_line INTEGER,
    restart_reasons TEXT,
    kernel_times TEXT,
    cudagraph_skip_reason TEXT,
    versions TEXT
);

CREATE VIRTUAL TABLE temp.torch_lookup_fields USING json_fields(
    cache_state, key, cache_bypass_reason, cache_status_detailed, time_saved_ns, time_saved_ms,
    components AS JSON
);

CREATE TEMP TABLE torch_lookups (
    id INTEGER PRIMARY KEY,
    trust INTEGER,
    cache TEXT,
    state TEXT,
    key TEXT,
    reason TEXT,
    saved_us INTEGER,
    components TEXT -- from json_chunks()
);

-- Texts that say why CUDA graphs were skipped.
CREATE TEMP TABLE torch_skips (id INTEGER PRIMARY KEY, trust INTEGER, text TEXT);

CREATE TEMP TABLE torch_configs (
    event_id INTEGER,
    run_id INTEGER,
    compile_row_id INTEGER,
    scope TEXT,
    stored TEXT, -- its settings, or the mark that stands for a long value
    digest BLOB
);

-- Those that the store lacks.
CREATE TEMP TABLE torch_new_configs (
    digest BLOB,
    scope TEXT,
    settings TEXT
);

-- Text logs that met their trace in this slice.
CREATE TEMP TABLE torch_links (
    run_id INTEGER,
    text_id INTEGER PRIMARY KEY,
    trace_id INTEGER
);

-- Compiles in which one row may now supersede another.
CREATE TEMP TABLE torch_touched (
    run_id INTEGER,
    process_id INTEGER,
    compile_id TEXT,
    has_twin INTEGER
);

-- Compiles ----------------------------------------------------------------------------------------

CREATE TEMP VIEW torch_compile_steps (
    step, id, run_id, process_id, compile_id, trust, phase, time_us, name, file, line
) AS VALUES (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

-- A compile can announce itself twice, by a span and by dynamo_start, and its metrics may be all
-- that it logs. torch._dynamo.reset() makes compile ids repeat, so only an open row is reused.
CREATE TEMP TRIGGER torch_compile_step INSTEAD OF INSERT ON torch_compile_steps
WHEN NEW.step IN ('span', 'start', 'metrics', 'limit')
BEGIN
    INSERT INTO d_compiles (
        id, run_id, process_id, changed_id, trust, source, compile_id, phase, status, start_us,
        name, file, line
    )
    SELECT
        NEW.id, NEW.run_id, NEW.process_id, NEW.id, NEW.trust, 'torch', NEW.compile_id, NEW.phase,
        'unfinished', NEW.time_us, kin.name, kin.file, kin.line
    FROM (SELECT 1)
    -- Backward and limit rows name no function, so take it from the same frame.
    LEFT JOIN d_compiles AS kin ON kin.id = (
        SELECT k.id FROM d_compiles AS k
        WHERE k.run_id = NEW.run_id AND k.process_id = NEW.process_id AND k.trust = NEW.trust
            AND k.compile_id > rtrim(NEW.compile_id, '0123456789')
            AND k.compile_id < rtrim(NEW.compile_id, '0123456789') || ':'
            AND k.name IS NOT NULL
        ORDER BY k.id DESC
        LIMIT 1
    )
    WHERE NEW.step = 'span' OR NOT EXISTS (
        SELECT 1 FROM d_compiles AS c
        WHERE c.run_id = NEW.run_id AND c.process_id = NEW.process_id
            AND c.compile_id IS NEW.compile_id AND c.phase = NEW.phase AND c.trust = NEW.trust
            AND (c.status = 'unfinished' OR NEW.step = 'metrics' AND c.event_id IS NULL)
    );

    UPDATE d_compiles
    SET changed_id = NEW.id,
        name = coalesce(NEW.name, name),
        file = coalesce(NEW.file, file),
        line = coalesce(NEW.line, line),
        event_id = CASE WHEN NEW.step IN ('metrics', 'limit') THEN NEW.id END,
        status = CASE NEW.step WHEN 'metrics' THEN 'ok' WHEN 'limit' THEN 'limit' ELSE status END,
        eager = CASE NEW.step WHEN 'limit' THEN 1 END
    WHERE NEW.step != 'span' AND id = (
        SELECT max(c.id) FROM d_compiles AS c
        WHERE c.run_id = NEW.run_id AND c.process_id = NEW.process_id
            AND c.compile_id IS NEW.compile_id AND c.phase = NEW.phase AND c.trust = NEW.trust
            AND c.event_id IS NULL
    );
END;

-- Some programs log no metrics, and text logs never do. There, a sign of the end must serve.
CREATE TEMP TRIGGER torch_compile_end INSTEAD OF INSERT ON torch_compile_steps
WHEN NEW.step IN ('end', 'skip')
BEGIN
    UPDATE d_compiles
    SET changed_id = NEW.id,
        status = 'ok',
        eager = NEW.step = 'skip',
        duration_us = CASE WHEN trust = 3 THEN NEW.time_us - start_us END
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND compile_id = NEW.compile_id
        AND phase = NEW.phase AND trust = NEW.trust AND status = 'unfinished';
END;

-- The message that a frame will not be converted has no compile id.
CREATE TEMP TRIGGER torch_compile_refusal INSTEAD OF INSERT ON torch_compile_steps
WHEN NEW.step = 'refusal'
BEGIN
    UPDATE d_compiles
    SET changed_id = NEW.id, event_id = NEW.id, status = 'failed', eager = 1
    WHERE event_id IS NULL AND id = (
        SELECT max(c.id) FROM d_compiles AS c
        WHERE c.run_id = NEW.run_id AND c.process_id = NEW.process_id AND c.trust = NEW.trust
            AND c.name = NEW.name AND c.line = NEW.line
    );
END;

-- Spans -------------------------------------------------------------------------------------------

CREATE TEMP VIEW torch_span_steps (
    mark, id, run_id, process_id, thread, compile_id, compile_row_id, mark_us, name, detail
) AS VALUES (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

CREATE TEMP VIEW torch_span_ends (event_id, run_id, process_id, thread, id, end_us, detail)
AS VALUES (NULL, NULL, NULL, NULL, NULL, NULL, NULL);

CREATE TEMP VIEW torch_span_strays (event_id, run_id, process_id, thread, name, end_us)
AS VALUES (NULL, NULL, NULL, NULL, NULL, NULL);

-- These run for most records of a trace. They insert VALUES, because an INSERT from a SELECT
-- would open a scratch table each time.
CREATE TEMP TRIGGER torch_span_begin INSTEAD OF INSERT ON torch_span_steps
WHEN NEW.mark = 'B'
BEGIN
    INSERT INTO d_spans (
        id, run_id, process_id, changed_id, compile_id, compile_row_id, thread, parent_id, depth,
        start_us, name, detail
    )
    VALUES (
        NEW.id << 20, NEW.run_id, NEW.process_id, NEW.id, NEW.compile_id, NEW.compile_row_id,
        nullif(NEW.thread, 0),
        (
            SELECT max(id) FROM d_open_spans
            WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
        ),
        coalesce((
            SELECT depth + 1 FROM d_open_spans
            WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
            ORDER BY id DESC
        ), 0),
        NEW.mark_us, NEW.name, NEW.detail
    );

    INSERT INTO d_open_spans
    VALUES (
        NEW.run_id, NEW.process_id, NEW.thread, NEW.id << 20,
        (SELECT depth FROM d_spans WHERE id = NEW.id << 20), NEW.mark_us, 0, NEW.name
    );
END;

-- An end closes the innermost span of its name.
CREATE TEMP TRIGGER torch_span_end INSTEAD OF INSERT ON torch_span_steps
WHEN NEW.mark = 'E'
BEGIN
    INSERT INTO torch_span_strays
    VALUES (NEW.id, NEW.run_id, NEW.process_id, NEW.thread, NEW.name, NEW.mark_us);

    INSERT INTO torch_span_ends
    VALUES (
        NEW.id, NEW.run_id, NEW.process_id, NEW.thread,
        (
            SELECT id FROM d_open_spans
            WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
                AND name = NEW.name
            ORDER BY id DESC
        ),
        NEW.mark_us, NEW.detail
    );
END;

-- A root's end first closes whatever is left above it, so that one lost record cannot nest the
-- rest of the process.
CREATE TEMP TRIGGER torch_span_stray INSTEAD OF INSERT ON torch_span_strays
WHEN 0 = (
    SELECT depth FROM d_open_spans
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
        AND name = NEW.name
    ORDER BY id DESC
)
BEGIN
    INSERT INTO torch_span_ends
    SELECT NEW.event_id, run_id, process_id, thread, id, NEW.end_us, NULL
    FROM d_open_spans
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread AND depth > 0
    ORDER BY id DESC;
END;

-- A file does not say which thread logged a span, so one can end while a later one is open. The
-- later one then moves down to its parent and keeps the time that they share.
CREATE TEMP TRIGGER torch_span_close INSTEAD OF INSERT ON torch_span_ends
BEGIN
    UPDATE d_spans
    SET changed_id = NEW.event_id,
        duration_us = NEW.end_us - start_us,
        detail = coalesce(NEW.detail, detail),
        self_us = (
            SELECT coalesce((
                SELECT later.start_us FROM d_open_spans AS later
                WHERE later.run_id = NEW.run_id AND later.process_id = NEW.process_id
                    AND later.thread = NEW.thread AND later.id > NEW.id
                ORDER BY later.id
                LIMIT 1
            ), NEW.end_us) - o.start_us - o.child_us
            FROM d_open_spans AS o
            WHERE o.run_id = NEW.run_id AND o.process_id = NEW.process_id
                AND o.thread = NEW.thread AND o.id = NEW.id
        )
    WHERE id = NEW.id;

    UPDATE d_open_spans
    SET child_us = child_us + (SELECT self_us FROM d_spans WHERE id = NEW.id) + (
        SELECT o.child_us FROM d_open_spans AS o
        WHERE o.run_id = NEW.run_id AND o.process_id = NEW.process_id
            AND o.thread = NEW.thread AND o.id = NEW.id
    )
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
        AND id = (SELECT parent_id FROM d_spans WHERE id = NEW.id);

    DELETE FROM d_open_spans
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
        AND id = NEW.id;
END;

CREATE TEMP TRIGGER torch_span_overlap INSTEAD OF INSERT ON torch_span_ends
WHEN EXISTS (
    SELECT 1 FROM d_open_spans
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
        AND id > NEW.id
)
BEGIN
    UPDATE d_spans
    SET changed_id = NEW.event_id,
        depth = depth - 1,
        parent_id = CASE parent_id
            WHEN NEW.id THEN (SELECT p.parent_id FROM d_spans AS p WHERE p.id = NEW.id)
            ELSE parent_id
        END
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND coalesce(thread, 0) = NEW.thread
        AND id >= (
            SELECT min(o.id) FROM d_open_spans AS o
            WHERE o.run_id = NEW.run_id AND o.process_id = NEW.process_id
                AND o.thread = NEW.thread AND o.id > NEW.id
        );

    UPDATE d_open_spans
    SET depth = depth - 1
    WHERE run_id = NEW.run_id AND process_id = NEW.process_id AND thread = NEW.thread
        AND id > NEW.id;
END;

CREATE TEMP TRIGGER torch_span_probe INSTEAD OF INSERT ON torch_span_steps
WHEN NEW.mark IS NULL
BEGIN
    UPDATE torch_events
    SET inside = (
        SELECT o.name FROM d_open_spans AS o
        WHERE o.run_id = NEW.run_id AND o.process_id = NEW.process_id AND o.thread = NEW.thread
        ORDER BY o.id DESC
        LIMIT 1
    )
    WHERE id = NEW.id;
END;
