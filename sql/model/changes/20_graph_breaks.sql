-- Graph breaks that only one of the two runs has. Where as many came as went in one function for
-- one reason, the lines only moved. The JSON array :saved adds to those of :old. :old_bounds and
-- :new_bounds are the `lower_bounds` of the runs' summaries.
-- key: graph_breaks
-- title: Graph breaks
-- columns: change word Change, file place, reason text Reason
-- shown: 10
WITH continuations AS MATERIALIZED (
    SELECT name, function FROM d_continuations WHERE run_id = :old
    UNION
    SELECT name, function FROM d_continuations WHERE run_id = :new
), folders AS MATERIALIZED (
    SELECT DISTINCT run_id, rtrim(file, replace(file, '/', '')) AS folder
    FROM (
        SELECT run_id, file FROM d_own_compiles WHERE run_id IN (:old, :new)
        UNION SELECT run_id, user_file FROM d_subjects WHERE run_id IN (:old, :new)
        UNION SELECT run_id, file FROM d_graph_breaks WHERE run_id IN (:old, :new)
    )
    WHERE file GLOB '?*/*' AND is_users(file)
), lines AS MATERIALIZED (
    -- `path` is the part of `file` that another checkout would share: what lies below a library's
    -- packages, a checkout's working directory, or the highest folder with a file of the user's.
    SELECT *, coalesce(
        regexp_extract(file, '^.*-packages/(.*)'),
        (
            SELECT substr(b.file, length(directory) + 2) FROM runs
            WHERE id = b.run_id AND git_commit IS NOT NULL AND instr(b.file, directory || '/') = 1
        ),
        substr(file, 1 + (
            SELECT min(length(folder)) FROM folders
            WHERE run_id = b.run_id AND instr(b.file, folder) = 1
        )),
        regexp_extract(file, '[^/]*$')
    ) AS path
    FROM (
        SELECT
            b.run_id, b.file, b.line, b.reason, min(b.event_id) AS event_id,
            coalesce(p.function, b.function, c.name) AS name
        FROM graph_breaks AS b
        LEFT JOIN compiles AS c ON c.id = b.compile_row_id
        LEFT JOIN continuations AS p ON p.name = coalesce(b.function, c.name)
        WHERE b.run_id IN (:old, :new) AND in_scope(b.process_id, b.time_us, b.id >> 20)
        GROUP BY b.run_id, b.file, b.line, CASE WHEN b.line IS NULL THEN b.reason END
    ) AS b
    UNION ALL
    SELECT
        :old, json_extract(value, '$.file'), json_extract(value, '$.line'),
        json_extract(value, '$.reason'), NULL, json_extract(value, '$.name'),
        json_extract(value, '$.file')
    FROM json_each(:saved)
    WHERE type = 'object'
), paths AS MATERIALIZED (
    SELECT DISTINCT run_id, path, regexp_extract(path, '[^/]*$') AS base_name FROM lines
), homes AS MATERIALIZED (
    -- One run may know less of a path than the other, and then the shorter stands for both.
    SELECT own.run_id, own.path, other.path AS home, max(length(other.path))
    FROM paths AS own
    JOIN paths AS other ON other.base_name = own.base_name AND other.run_id != own.run_id
    WHERE substr('/' || own.path, -1 - length(other.path)) = '/' || other.path
    GROUP BY own.run_id, own.path
), placed AS MATERIALIZED (
    -- Most spots are one run's alone, or have one break in each, for the same reason.
    SELECT *, min(run_id) OVER spot != max(run_id) OVER spot AS is_shared,
        count(*) OVER spot = 2 AND min(quote(reason)) OVER spot = max(quote(reason)) OVER spot AS is_pair
    FROM (
        SELECT l.*, coalesce(h.home, l.path) AS home, iif(line IS NULL, reason, line) AS spot
        FROM lines AS l LEFT JOIN homes AS h USING (run_id, path)
    )
    WINDOW spot AS (PARTITION BY home, spot)
), likened AS (
    -- Several files can then share a home. What else the other run has there tells them apart.
    SELECT *,
        2 * (min(run_id) OVER folder != max(run_id) OVER folder)
            + (min(run_id) OVER function != max(run_id) OVER function OR count(name) OVER spot < 2)
            + (min(run_id) OVER cause != max(run_id) OVER cause) AS likeness
    FROM placed WHERE is_shared AND NOT is_pair
    WINDOW spot AS (PARTITION BY home, spot),
        folder AS (PARTITION BY home, spot, regexp_extract(file, '[^/]*/?[^/]*$')),
        function AS (PARTITION BY home, spot, name),
        cause AS (PARTITION BY home, spot, reason)
), unmatched AS (
    SELECT run_id, name, file, line, reason, event_id, path, home FROM placed WHERE NOT is_shared
    UNION ALL
    SELECT run_id, name, file, line, reason, event_id, path, home FROM (
        SELECT *,
            row_number() OVER (PARTITION BY home, spot, run_id ORDER BY likeness DESC, file) AS nth,
            count(*) OVER (PARTITION BY home, spot) - count(*) OVER (PARTITION BY home, spot, run_id)
                AS others
        FROM likened
    )
    WHERE nth > others OR NOT likeness
)
SELECT iif(run_id = :new, 'came', 'went') AS change, name, file, line, reason, event_id, path,
    iif(run_id = :new, 'bad', 'good') AS _tone
FROM (
    SELECT *, sum(iif(run_id = :new, 1, -1)) OVER (PARTITION BY home, name, reason) AS balance
    FROM unmatched WHERE :old != :new
)
WHERE balance != 0 AND NOT instr(iif(run_id = :new, :old_bounds, :new_bounds), '"graph_breaks"')
    -- A run that lacks some breaks may also lack the lines by which its own would match.
    AND NOT (line IS NULL AND instr(iif(run_id = :new, :new_bounds, :old_bounds), '"graph_breaks"'))
ORDER BY change, file, line;
