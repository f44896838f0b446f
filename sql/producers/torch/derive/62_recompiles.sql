-- Recompiles. Each lists a failed guard for every cached entry, the most recently used first.

-- From 2.13 a single reason is bare text, although it is labelled as JSON.
WITH found (id, trust, name, file, line, tag, reason) AS MATERIALIZED (
    SELECT id, 3, NULL, NULL, NULL, NULL, coalesce(
        CASE WHEN payload GLOB '[[]*' THEN json_extract(json_repair(payload), '$[0]') END, payload
    )
    FROM torch_records
    WHERE kind = 'artifact' AND name = 'recompile_reasons'
    UNION ALL
    SELECT
        id, 2,
        regexp_extract(message, '^Recompiling function (\S+)'),
        regexp_extract(message, '^\S+ \S+ \S+ in (.*):\d+'),
        regexp_extract(message, '^.*:(\d+)'),
        NULL,
        regexp_extract(message, '(?s)\n\s*- (.*?)(?:\n    - |\z)')
    FROM torch_events
    WHERE message GLOB 'Recompiling function *'
    UNION ALL
    SELECT
        id, 1,
        regexp_extract(message, 'function: ''(.*?)'''),
        regexp_extract(message, 'function: .*? \((.*):\d+\)'),
        regexp_extract(message, 'function: .*:(\d+)\)'),
        'limit',
        regexp_extract(message, '(?s)last reason: (.*?)(?:\nTo log all|\z)')
    FROM torch_events
    WHERE message GLOB 'torch._dynamo hit config.*'
)
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, file, line,
    tag, reason, detail
)
SELECT
    e.id << 20, e.run_id, e.process_id, f.trust, e.compile_id,
    -- Before 2.6 the reasons come ahead of the compile's first record.
    (
        SELECT c.id FROM d_compiles AS c
        WHERE c.id = e.compile_row_id AND coalesce(c.event_id, e.id) >= e.id
    ),
    e.time_us, 'recompiles', coalesce(f.name, first.name), coalesce(f.file, first.file),
    coalesce(f.line, first.line), f.tag,
    without_addresses(regexp_extract(f.reason, '^\s*(?:!?[\d/]+: )?(.*?)(?: {2,}#| *(?:\n|\z))')),
    coalesce(
        regexp_replace(
            regexp_extract(f.reason, '(?s).*\n *File "([^\n]*", line \d+)'), '", line ', ':'
        ),
        -- PyTorch cuts this path short, even within a name. An interned one may end with it.
        coalesce((
            SELECT n.text FROM d_torch_names AS n
            WHERE n.run_id = e.run_id AND n.stream_id = e.stream_id AND n.event_id < e.id
                AND substr(n.text, -length(f.cut_file)) = f.cut_file
        ), f.cut_file) || regexp_extract(f.reason, '  # \S+(:\d+) in ')
    )
FROM (
    SELECT *, regexp_extract(reason, '  # (\S+):\d+ in ') AS cut_file FROM found
    LIMIT -1 OFFSET 0
) AS f
CROSS JOIN torch_events AS e ON e.id = f.id
LEFT JOIN d_compiles AS first ON first.id = (
    SELECT max(c.id) FROM d_compiles AS c
    WHERE c.run_id = e.run_id AND c.process_id = e.process_id AND c.trust = f.trust
        AND c.compile_id = rtrim(e.compile_id, '0123456789') || '0' AND c.event_id < e.id
);

UPDATE d_notes
SET compile_row_id = (
    SELECT min(c.id) FROM d_compiles AS c
    WHERE c.run_id = d_notes.run_id AND c.process_id = d_notes.process_id
        AND c.compile_id = d_notes.compile_id AND c.id > d_notes.id >> 20
        AND (c.trust = 3) = (d_notes.trust = 3)
)
WHERE compile_row_id IS NULL AND id IN (
    SELECT n.id
    FROM d_compiles AS c
    CROSS JOIN d_notes AS n
        ON n.run_id = c.run_id AND n.kind = 'recompiles' AND n.process_id = c.process_id
            AND n.compile_id = c.compile_id
    WHERE c.id BETWEEN :first AND :last
);
