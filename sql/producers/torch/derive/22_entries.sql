-- Names the compiles that were made from a span, and takes in what PyTorch books as their run time.

DELETE FROM torch_stack_frames;

-- A record has a stack where it has no compile id.
INSERT INTO torch_stack_frames
SELECT
    e.id, f.key,
    (
        SELECT n.text FROM d_torch_names AS n
        WHERE n.run_id = e.run_id AND n.stream_id = e.stream_id
            AND n.name = 'str ' || json_extract(f.value, '$.filename') AND n.event_id < e.id
        ORDER BY n.event_id DESC
    ),
    json_extract(f.value, '$.line'), json_extract(f.value, '$.name')
FROM torch_records AS e
CROSS JOIN json_each(
    e.data, iif(e.kind GLOB 'symbolic*', '$.symbolic_shape_specialization.stack', '$.stack')
) AS f
WHERE f.type = 'object' AND typeof(f.key) = 'integer' AND (
    e.compile_id IS NULL AND e.name IN ('dynamo_cpp_guards_str', 'vllm_compilation_config')
    OR e.kind = 'symbolic_shape_specialization' AND e.file IS NULL
);

DELETE FROM torch_subjects;

INSERT INTO torch_subjects
SELECT
    id, compile_row_id, 0, json_extract(data, '$.name'), json_extract(data, '$.file'),
    json_extract(data, '$.line')
FROM torch_records
WHERE kind = 'compile_subject';

-- vLLM's warm start shows only the model's line that calls the compiled part, so that names all.
-- Any other load is named after the line that asked for it.
INSERT OR IGNORE INTO torch_subjects
SELECT
    e.id, e.compile_row_id, 0,
    iif(
        called.file GLOB '*/vllm/*', coalesce(regexp_extract(f.file, '/([^/]*)\.py$') || '.', ''), ''
    ) || f.function,
    f.file, f.line
FROM torch_stack_frames AS called
CROSS JOIN torch_events AS e ON e.id = called.id AND e.kind != 'symbolic_shape_specialization'
CROSS JOIN torch_stack_frames AS f ON f.id = called.id AND f.position = called.position - 1
WHERE called.file GLOB '*/vllm/compilation/decorators.py'
    OR called.function = 'load_compiled_function'
ORDER BY called.id, called.position;

-- A saved trace has only the graph, whose comments give the function of its first operation.
INSERT OR IGNORE INTO torch_subjects
SELECT
    id, compile_row_id, 1, regexp_extract(place, ' in (\S+)$'), regexp_extract(place, '^(.*):\d'),
    regexp_extract(place, '^.*:(\d+) in ')
FROM (
    SELECT e.id, e.compile_row_id,
        regexp_extract(e.payload, '# File: ([^\n]{1,4096}?:\d+ in [^,\s]+)') AS place
    FROM torch_records AS e
    CROSS JOIN d_compiles AS c ON c.id = e.compile_row_id
    WHERE e.name IN ('dynamo_output_graph', 'before_pre_grad_graph', 'aot_inference_graph')
        AND c.entry IS NOT NULL AND c.file IS NULL
    LIMIT -1 OFFSET 0
)
WHERE place IS NOT NULL;

UPDATE d_compiles
SET name = s.name, file = s.file, line = s.line, changed_id = max(changed_id, s.id)
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY compile_row_id ORDER BY is_guess, iif(is_guess, id, -id)
    ) AS place
    FROM torch_subjects
    WHERE name IS NOT NULL
) AS s
WHERE s.place = 1 AND d_compiles.id = s.compile_row_id AND d_compiles.entry IS NOT NULL
    AND (NOT s.is_guess OR d_compiles.file IS NULL);

UPDATE d_cache_lookups AS l
SET name = c.name, base_name = regexp_extract(c.file, '[^/]*$')
FROM (
    SELECT id, name, file FROM d_compiles
    WHERE id < :first AND id IN (SELECT compile_row_id FROM torch_subjects) AND entry IS NOT NULL
    LIMIT -1 OFFSET 0
) AS c
WHERE l.id > c.id AND l.compile_row_id = c.id;

UPDATE d_compiles
SET name = CASE entry
    WHEN 'aoti' THEN 'an AOTInductor graph'
    WHEN 'export' THEN 'an exported module'
    WHEN 'load' THEN 'a saved graph'
    ELSE 'a captured graph'
END
WHERE id BETWEEN :first AND :last AND source = 'torch' AND entry IS NOT NULL AND name IS NULL;

-- A strict export has aot_compile()'s span.
UPDATE d_compiles
SET entry = 'export'
WHERE entry = 'aot_compile' AND id IN (
    SELECT e.compile_row_id
    FROM torch_stack_frames AS f
    CROSS JOIN torch_events AS e ON e.id = f.id
    WHERE f.file GLOB '*/torch/export/_trace.py' AND e.kind = 'dynamo_cpp_guards_str'
);

UPDATE d_compiles AS c
SET stated_us = m.duration_us
FROM torch_metrics AS m
WHERE c.id = m.compile_row_id AND c.entry = 'export'
    AND (SELECT name FROM d_spans WHERE id = c.id << 20) = 'fullgraph_capture';

UPDATE d_compiles AS r
SET parent_id = p.id
FROM torch_metrics AS m
CROSS JOIN torch_events AS e ON e.id = m.id
CROSS JOIN d_compiles AS p ON p.id = (
    SELECT max(c.id) FROM d_compiles AS c
    WHERE c.run_id = e.run_id AND c.process_id = e.process_id AND c.compile_id IS NULL
        AND c.phase = 'forward' AND c.trust = 3 AND c.id < m.id
)
WHERE r.id = m.compile_row_id AND m.phase = 'runtime' AND e.compile_id IS NULL
    AND p.entry IS NOT NULL AND m.start_us >= p.start_us - 1000
    AND m.start_us < coalesce(p.start_us + p.duration_us, m.start_us + 1);

-- Their later work, a backward or CUDA graphs, has no frame to take a name from.
UPDATE d_compiles AS r
SET name = p.name, file = p.file, line = p.line
FROM torch_compile_steps AS s
CROSS JOIN d_compiles AS p ON p.id = (
    SELECT max(c.id) FROM d_compiles AS c
    WHERE c.run_id = s.run_id AND c.process_id = s.process_id AND c.compile_id IS NULL
        AND c.phase = 'forward' AND c.trust = 3 AND c.id < s.id
)
WHERE r.id = s.id AND r.name IS NULL AND r.phase != 'forward' AND p.entry IS NOT NULL;

UPDATE d_compiles
SET status = 'failed', changed_id = max(changed_id, e.id), fail_type = e.type,
    fail_reason = without_addresses(e.message)
FROM (
    SELECT
        id, compile_row_id, json_extract(data, '$.type') AS type,
        json_extract(data, '$.message') AS message
    FROM torch_records
    WHERE kind = 'exception' AND inside = 'torch.export'
) AS e
WHERE d_compiles.id = e.compile_row_id AND d_compiles.entry = 'export';
