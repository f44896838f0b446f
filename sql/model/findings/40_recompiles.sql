-- Recompiles by function, with the guard that failed last, and the first if it is of another form.
-- Their cost includes their backwards.
WITH costs AS MATERIALIZED (
    SELECT process_id, compile_id, total(duration_us) AS cost_us
    FROM d_own_compiles
    WHERE run_id = :run
    GROUP BY 1, 2
), each AS (
    SELECT r.*, c.cost_us,
        row_number() OVER (PARTITION BY r.process_id, r.compile_id ORDER BY r.id) AS nth,
        first_value(r.reason) OVER (PARTITION BY r.name, r.file, r.line ORDER BY r.id) AS earliest
    FROM recompiles AS r
    LEFT JOIN costs AS c ON c.process_id = r.process_id AND c.compile_id = r.compile_id
    WHERE r.run_id = :run AND in_scope(r.process_id, r.time_us)
)
SELECT
    *, iif(limit_hits, 'limit', 'recompile') AS kind, iif(limit_hits, 1, 2) AS urgency,
    named(name) || ' recompiled ' || counted(count, 'time')
        || iif(limit_hits, ' and hit the recompile limit', '') AS title,
    'guard: ' || reason || coalesce(' (' || guard_source || ')', '')
        || coalesce(char(10) || 'at first: ' || first_reason, '') AS detail
FROM (
    SELECT
        name, file, line,
        count(*) AS count,
        sum(hit_limit) AS limit_hits,
        count(DISTINCT process_id) AS processes,
        json_group_array(DISTINCT process_id) AS process_ids,
        CAST(total(cost_us) FILTER (WHERE nth = 1) AS INTEGER) AS cost_us,
        max(event_id) AS event_id,
        reason, guard_source, compile_row_id,
        CASE WHEN regexp_replace(earliest, '\d+|== .*', '') != regexp_replace(reason, '\d+|== .*', '')
            THEN earliest
        END AS first_reason
    FROM each
    GROUP BY name, file, line
)
ORDER BY cost_us DESC, name;
