-- Whether a compile asked for CUDA graphs, what it got, and why not.

-- The metrics and the messages have one text.
INSERT INTO torch_skips (id, trust, text)
SELECT id, 3, cudagraph_skip_reason FROM torch_metrics WHERE cudagraph_skip_reason IS NOT NULL;

INSERT OR IGNORE INTO torch_skips (id, trust, text)
SELECT id, 2, message FROM torch_events WHERE name = 'cudagraphs' AND message GLOB '*ing cudagraph*due to *'
    AND message REGEXP '^(?:skipp|disabl)ing cudagraphs? (?:for backward )?due to ';

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, file, line, reason, tag
)
SELECT
    (e.id << 20) + 1024, e.run_id, e.process_id, s.trust, e.compile_id, e.compile_row_id, e.time_us,
    'cudagraph_skips',
    regexp_extract(s.text, '(?s)^.*File "([^\n]*)", line'),
    regexp_extract(s.text, '(?s)^.*File "[^\n]*", line (\d+)'),
    s.reason,
    CASE
        WHEN s.reason GLOB '*re-recording*' THEN 'rerecord_limit'
        WHEN s.reason GLOB '*mutat*' THEN 'mutated_inputs'
        WHEN s.reason GLOB 'cpu device*' THEN 'cpu_tensor'
        WHEN s.reason GLOB 'multiple devices*' THEN 'several_devices'
        WHEN s.reason GLOB '*symbolic shape*' THEN 'dynamic_shapes'
        WHEN s.reason GLOB '*incompatible op*' THEN 'incompatible_op'
        WHEN s.reason GLOB '*cpp wrapper*' THEN 'cpp_wrapper'
        ELSE 'unknown'
    END
FROM (
    SELECT *, without_addresses(regexp_extract(
        text, '^(?:skipping cudagraphs? due to )*(.*?)(?:\.? Found from|\.?(?:\n|\z))'
    )) AS reason
    FROM torch_skips
    LIMIT -1 OFFSET 0
) AS s
CROSS JOIN torch_events AS e ON e.id = s.id;

DELETE FROM torch_skips;

-- mode="reduce-overhead" is in force only within the backend, so only the cache key shows it.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, tag, reason
)
SELECT
    e.id << 20, e.run_id, e.process_id, l.trust, e.compile_id, e.compile_row_id, e.time_us,
    'cudagraphs', 'asked',
    iif(l.has_gpu_input, NULL, 'none of its inputs is on a GPU')
FROM torch_lookups AS l
CROSS JOIN torch_events AS e ON e.id = l.id
WHERE l.has_gpu_input IS NOT NULL;

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, tag, amount
)
SELECT
    id, run_id, process_id, 3, compile_id, compile_row_id, time_us, 'cudagraphs', 'recorded',
    duration_us
FROM torch_ended_spans
WHERE name = 'CUDAGraphNode.record';

-- At run time a message has its compile's id in its text.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, tag, amount, reason,
    file, line
)
SELECT
    id << 20, run_id, process_id, 2, named_id,
    coalesce(compile_row_id, (
        SELECT max(c.id) FROM d_compiles AS c
        WHERE (c.run_id, c.process_id, c.compile_id) = (m.run_id, m.process_id, m.named_id)
            AND c.phase = 'forward' AND c.trust IN (2, 3) AND c.id < m.id
    )),
    time_us, 'cudagraphs', tag,
    regexp_extract(message, '^Created \d+ graph partitions: (\d+) cudagraphable'),
    without_addresses(CASE tag
        WHEN 'new size' THEN 'a new input size'
        WHEN 'split' THEN regexp_extract(message, ': reason=(.*?), ir=')
        WHEN 'again' THEN regexp_extract(message, ', reason=([^.\n]*)')
    END),
    regexp_extract(message, '(?s)^.*File "([^\n]*)", line'),
    regexp_extract(message, '(?s)^.*File "[^\n]*", line (\d+)')
FROM (
    SELECT *, coalesce(compile_id, regexp_extract(message, '^\[([!\d/]+)\] ')) AS named_id, CASE
        WHEN message GLOB 'Created * graph partitions: *' THEN 'partitioned'
        WHEN message REGEXP '^ *\w+: reason=' THEN 'split'
        WHEN message GLOB '*Recording cudagraph tree for symint key*' THEN 'new size'
        WHEN message GLOB '*Re-recording function=*' THEN 'again'
    END AS tag
    FROM torch_events
    WHERE name = 'cudagraphs'
    LIMIT -1 OFFSET 0
) AS m
WHERE tag IS NOT NULL;

-- The stack of an operation that splits the graph follows it, a message for each line.
UPDATE d_notes
SET file = regexp_extract(f.message, 'File "(.*)", line'),
    line = regexp_extract(f.message, '", line (\d+)')
FROM (
    SELECT max(e.id), e.message, (
        SELECT max(n.id) FROM d_notes AS n
        WHERE (n.run_id, n.kind, n.process_id) = (e.run_id, 'cudagraphs', e.process_id)
            AND n.compile_id IS e.compile_id AND n.id < e.id << 20
    ) AS note_id
    FROM torch_events AS e
    WHERE e.name = 'cudagraphs' AND e.message REGEXP '^ *File "'
    GROUP BY note_id
) AS f
WHERE d_notes.id = f.note_id AND d_notes.tag = 'split';
