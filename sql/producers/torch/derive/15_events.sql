-- Reads the slice into torch_marks and torch_events, with ranks, interned file names and users'
-- frames.

DELETE FROM torch_compile_steps;

DELETE FROM torch_lookups;

DELETE FROM torch_marks;

INSERT INTO torch_marks
SELECT
    e.id, e.run_id, e.stream_id, s.process_id, e.time_us, coalesce(e.thread, 0), m.name,
    coalesce(
        coalesce('!' || d.compiled_autograd_id || '/', '')
            || d.frame_id || '/' || d.frame_compile_id,
        '!' || d.compiled_autograd_id,
        nullif(m.args_compile_id, 'None')
    ),
    d.rank,
    CASE WHEN m.name_json GLOB '"*' AND m.ts BETWEEN 0 AND 1e17 THEN m.ph END,
    CAST(m.ts AS INTEGER),
    coalesce(m.args_kernel_name, m.args_autotune_shape, m.args_co_name),
    m.args_is_backward IS 0
FROM raw_events AS e
CROSS JOIN d_torch_streams AS s ON s.id = e.stream_id
CROSS JOIN torch_envelope(e.data) AS d
CROSS JOIN torch_mark_fields(whole_payload(e.payload, e.payload_blob)) AS m
WHERE e.id BETWEEN :first AND :last AND e.source = 'torch' AND e.kind = 'chromium_event';

DELETE FROM torch_events;

INSERT INTO torch_events (
    id, run_id, stream_id, process_id, time_us, thread, kind, name, compile_id, attempt, rank, message
)
SELECT
    e.id, e.run_id, e.stream_id, s.process_id, e.time_us, coalesce(e.thread, 0), e.kind,
    CASE e.kind
        WHEN 'artifact' THEN coalesce(d.artifact_name, e.kind)
        WHEN 'log' THEN d.artifact
        ELSE e.kind
    END,
    CASE WHEN e.kind IN ('log', 'exception') THEN d.compile_id ELSE coalesce(
        coalesce('!' || d.compiled_autograd_id || '/', '')
            || d.frame_id || '/' || d.frame_compile_id,
        '!' || d.compiled_autograd_id
    ) END,
    CASE e.kind WHEN 'log' THEN coalesce(d.attempt, 0) END,
    d.rank,
    CASE e.kind WHEN 'log' THEN whole_payload(e.payload, e.payload_blob) END
FROM raw_events AS e
CROSS JOIN d_torch_streams AS s ON s.id = e.stream_id
CROSS JOIN torch_envelope(e.data) AS d
WHERE e.id BETWEEN :first AND :last AND e.source = 'torch' AND e.kind NOT IN (
    'chromium_event', 'describe_source', 'describe_storage', 'describe_tensor', 'create_symbol',
    'guard_added_fast'
);

-- A record has no rank before init_process_group, so the first one that does speaks for all.
INSERT OR IGNORE INTO d_ranks (process_id, run_id, rank)
SELECT stream_id, run_id, rank
FROM (
    SELECT id, stream_id, run_id, rank FROM torch_marks WHERE typeof(rank) = 'integer'
    UNION ALL
    SELECT id, stream_id, run_id, rank FROM torch_events WHERE typeof(rank) = 'integer'
)
ORDER BY id;

UPDATE d_torch_streams SET has_logs = 1
WHERE id IN (SELECT process_id FROM torch_events WHERE kind = 'log') AND NOT has_logs;

INSERT OR IGNORE INTO d_torch_names
SELECT run_id, stream_id, 'str ' || json_extract(data, '$.str[1]'), id, json_extract(data, '$.str[0]')
FROM torch_records
WHERE kind = 'str'
UNION ALL
SELECT
    e.run_id, e.stream_id, 'str ' || json_extract(s.value, '$[1]'), e.id,
    json_extract(s.value, '$[0]')
FROM torch_records AS e
CROSS JOIN json_each(e.data, '$.strings') AS s
WHERE e.kind = 'str_table' AND s.type = 'array';

-- The user's frame is the last of a stack. A forked child's file names may be its parent's.
UPDATE torch_events
SET (file, line, function) = (
    SELECT
        CASE json_type(frame, '$.filename') WHEN 'text' THEN json_extract(frame, '$.filename') ELSE
            coalesce((
                SELECT n.text FROM d_torch_names AS n
                WHERE n.run_id = torch_events.run_id AND n.stream_id = torch_events.stream_id
                    AND n.name = 'str ' || json_extract(frame, '$.filename')
                    AND n.event_id < torch_events.id
                ORDER BY n.event_id DESC
            ), (
                SELECT n.text
                FROM d_torch_streams AS child
                CROSS JOIN d_torch_streams AS parent
                    ON parent.run_id = child.run_id AND parent.pid = child.parent_pid
                CROSS JOIN d_torch_names AS n
                    ON n.run_id = parent.run_id AND n.stream_id = parent.id
                WHERE child.id = torch_events.stream_id
                    AND n.name = 'str ' || json_extract(frame, '$.filename')
                    AND n.event_id < torch_events.id
                ORDER BY n.event_id DESC
            ))
        END,
        json_extract(frame, '$.line'),
        json_extract(frame, '$.name')
    FROM (
        SELECT json_quote(json_extract(
            whole_data(r.data, r.lifts),
            '$.' || r.kind || iif(r.kind = 'dynamo_start', '.stack', '.user_stack') || '[#-1]'
        )) AS frame
        FROM raw_events AS r
        WHERE r.id = torch_events.id
        LIMIT -1 OFFSET 0
    )
)
WHERE kind IN (
    'dynamo_start', 'symbolic_shape_specialization', 'propagate_real_tensors_provenance',
    'guard_on_data_dependent_error', 'create_unbacked_symbol'
);
