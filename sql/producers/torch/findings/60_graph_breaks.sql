-- Graph breaks by source line. Where the log has no line, a break is known by the function that was
-- being compiled.
--
-- A break costs the compiles of the code that resumes at its line. One inside a call also makes
-- Dynamo compile each function on the way by itself: those are `split`, and their compiles count.
WITH resumed AS MATERIALIZED (
    SELECT file, CAST(regexp_extract(name, '_at_(\d+)$') AS INTEGER) AS line,
        total(duration_us) AS cost_us
    FROM compiles
    WHERE run_id = :run AND name GLOB 'torch_dynamo_resume_in_*'
    GROUP BY 1, 2
), met AS MATERIALIZED (
    SELECT
        coalesce(b.file, c.file) AS file, b.line, coalesce(b.function, c.name) AS name, b.reason,
        b.type, b.context, b.compile_row_id, min(b.event_id) AS event_id, count(*) AS count,
        iif(b.line IS NULL, json_array(c.name, c.line, b.reason), NULL) AS stand_in,
        c.name AS met_by, total(c.duration_us) AS met_us,
        group_concat(DISTINCT b.process_id) AS process_ids
    FROM graph_breaks AS b
    LEFT JOIN compiles AS c ON c.id = b.compile_row_id
    WHERE b.run_id = :run AND in_scope(b.process_id, b.time_us)
    GROUP BY 1, b.line, stand_in, c.name, c.file, c.line
), judged AS (
    SELECT *, CASE WHEN event_id > first_id THEN instr(
        regexp_extract(
            (SELECT payload FROM events WHERE id = first_id),
            '(?:User code traceback|from user code at):\n((?: .*\n?|\n)*+)'
        ),
        ', in ' || met_by || char(10)
    ) > 0 END AS is_split
    FROM (SELECT *, min(event_id) OVER (PARTITION BY file, line, stand_in) AS first_id FROM met)
), lines AS (
    SELECT
        file, line, name, reason, type, context, compile_row_id, min(event_id) AS event_id,
        sum(count) AS count, count(*) FILTER (WHERE is_split) AS split,
        total(met_us) FILTER (WHERE is_split) AS split_us,
        '[' || group_concat(process_ids) || ']' AS process_ids
    FROM judged
    GROUP BY file, line, stand_in
)
SELECT
    'graph_break' AS kind, reason || coalesce(': ' || context, '') AS detail, process_ids,
    'Graph break' || coalesce(' in ' || name, '')
        || iif(split > 1, ', which split ' || split || ' functions', '') AS title,
    l.file, l.line, name, reason, type, context, compile_row_id, event_id, count, split,
    nullif(CAST(coalesce(r.cost_us, 0) + split_us AS INTEGER), 0) AS cost_us
FROM lines AS l
LEFT JOIN resumed AS r ON r.file = l.file AND r.line = l.line
ORDER BY nullif(CAST(coalesce(r.cost_us, 0) + split_us AS INTEGER), 0) DESC, l.event_id;
