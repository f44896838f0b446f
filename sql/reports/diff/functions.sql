-- One row per function of either run. Frame ids shift between runs, and lines when a file is
-- edited, so a function is known by its name, with its file and line only where they are needed.
WITH continuations AS MATERIALIZED (
    SELECT name, stem FROM d_continuations WHERE run_id = :old
    UNION
    SELECT name, stem FROM d_continuations WHERE run_id = :new
), own AS MATERIALIZED (
    SELECT
        c.id, c.run_id, c.process_id, phase, status, duration_us, file, line, c.name,
        coalesce((SELECT wraps FROM compiles WHERE id = c.id), '') AS wraps,
        coalesce(p.stem, c.name, '') AS stem,
        coalesce(regexp_extract(file, '([^/]*?)(?:\.\d+)?$'), '') AS base_name,
        sum(l.state = 'hit') AS hits, sum(l.state = 'miss') AS misses,
        sum(l.state = 'bypass') AS bypasses,
        (SELECT r.reason FROM recompiles AS r WHERE r.compile_row_id = c.id) AS reason
    FROM d_own_compiles AS c
    LEFT JOIN continuations AS p USING (name)
    LEFT JOIN cache_lookups AS l ON l.compile_row_id = c.id
    WHERE c.run_id IN (:old, :new)
    GROUP BY c.id
    UNION ALL
    -- A recompile that was refused may have left no compile.
    SELECT
        NULL, run_id, process_id, 'forward', 'limit', NULL, file, line, name, '',
        coalesce(p.stem, name), coalesce(regexp_extract(file, '([^/]*?)(?:\.\d+)?$'), ''),
        NULL, NULL, NULL, reason
    FROM recompiles LEFT JOIN continuations AS p USING (name)
    WHERE run_id IN (:old, :new) AND compile_row_id IS NULL AND hit_limit AND name IS NOT NULL
), keyed AS (
    SELECT o.*,
        o.process_id = first_value(o.process_id) OVER (
            PARTITION BY run_id, stem, base_name, line
            ORDER BY (SELECT p.rank FROM processes AS p WHERE p.id = o.process_id), o.id NULLS LAST
        ) AS in_first_process
    FROM own AS o
), places AS MATERIALIZED (
    SELECT
        run_id, stem, base_name, name, file, line, min(wraps) AS first_wrapped, max(wraps) AS last_wrapped,
        total(duration_us) AS duration_us, json_object(
        'compiles', count(*) FILTER (WHERE phase = 'forward'),
        'duration_us', CAST(total(duration_us) AS INTEGER),
        'failures', sum(status = 'failed'),
        'limit_hits', sum(status = 'limit'),
        'recompiles', count(reason),
        'recompile_reason', min(reason),
        'hits', coalesce(sum(hits), 0),
        'misses', coalesce(sum(misses), 0),
        'bypasses', coalesce(sum(bypasses), 0),
        'compile_row_ids', json(json_group_array(id) FILTER (WHERE in_first_process AND id))
    ) AS facts
    FROM keyed
    GROUP BY run_id, stem, base_name, line
), ambiguous AS MATERIALIZED (
    SELECT stem FROM places GROUP BY run_id, stem HAVING count(*) > 1
), sides AS (
    SELECT *, NULL AS nth, NULL AS in_file, json_array(stem, NULL, 1) AS key
    FROM places WHERE stem NOT IN ambiguous
    UNION ALL
    SELECT *, json_array(
        stem, base_name, iif(min(in_file) OVER same_file = max(in_file) OVER same_file, nth, -line)
    )
    FROM (
        SELECT *,
            row_number() OVER (PARTITION BY run_id, stem, base_name ORDER BY line) AS nth,
            count(*) OVER (PARTITION BY run_id, stem, base_name) AS in_file
        FROM places WHERE stem IN ambiguous
    )
    WINDOW same_file AS (PARTITION BY stem, base_name)
)
SELECT
    coalesce(max(name) FILTER (WHERE run_id = :new), max(name)) AS name,
    coalesce(max(file) FILTER (WHERE run_id = :new), max(file)) AS file,
    coalesce(max(line) FILTER (WHERE run_id = :new), max(line)) AS line,
    nullif(iif(min(first_wrapped) = max(last_wrapped), min(first_wrapped), ''), '') AS wraps,
    max(facts) FILTER (WHERE run_id = :old) AS old_json,
    max(facts) FILTER (WHERE run_id = :new) AS new_json
FROM sides
GROUP BY key
ORDER BY abs(total(duration_us * ((run_id = :new) - (run_id = :old)))) DESC, key;
