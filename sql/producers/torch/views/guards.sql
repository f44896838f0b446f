-- One row per guard that Dynamo installed. The rows are read from the logged text, so other
-- SQLite tools see only the shortest lists. Filter on run_id.
CREATE VIEW guards AS
SELECT
    g.run_id, -- Its run.
    g.process_id, -- Its process.
    g.compile_id, -- As in compiles; NULL outside a compile.
    g.compile_row_id, -- The id of its row in compiles.
    g.event_id, -- The record that lists it.
    g.position, -- Rises in the order of checking.
    -- Such as TENSOR_MATCH.
    nullif(substr(g.entry, 1, instr(g.entry, ': ') - 1), '') AS type,
    -- The condition.
    rtrim(substr(
        substr(g.entry, 1, instr(g.entry || '  # ', '  # ') - 1), instr(g.entry, ': ') + 2
    )) AS code,
    -- The source line that gave rise to it, where it is logged.
    nullif(substr(g.entry, instr(g.entry || '  # ', '  # ') + 4), '') AS origin
FROM (
    SELECT
        a.run_id, a.process_id, a.compile_id, a.compile_row_id, a.id AS event_id, l.key AS position,
        CASE l.type
            WHEN 'object' THEN ': ' || json_extract(l.value, '$.code')
            ELSE substr(l.value, instr(l.value, '+- ') + 3)
        END AS entry
    FROM d_artifacts AS a
    CROSS JOIN events AS e ON e.id = a.id
    -- Old logs give a JSON array. Newer ones draw a tree, which is split into lines here.
    CROSS JOIN json_each(CASE
        WHEN a.name = 'dynamo_guards' THEN CASE WHEN json_valid(e.payload) THEN e.payload END
        ELSE '[' || replace(replace(json_quote(e.payload), '\\', '\u005c'), '\n', '","') || ']'
    END) AS l
    WHERE a.name IN ('dynamo_cpp_guards_str', 'dynamo_guards')
        AND (l.type = 'object' OR l.value GLOB '*+- [A-Z][A-Z]*: *')
        AND NOT (a.name = 'dynamo_guards' AND EXISTS (
            SELECT 1 FROM d_artifacts AS t
            WHERE t.compile_row_id = a.compile_row_id AND t.name = 'dynamo_cpp_guards_str'
        ))
) AS g;
