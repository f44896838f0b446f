-- One row: the run's totals. Compiles of one process can overlap, so each counts only the time
-- that no earlier one covered. A build's commands each ran in a process of their own,
-- and are part of the time of a producer that runs them.
WITH hosts AS (SELECT source FROM d_sources WHERE hosts_builds), own AS (
    SELECT process_id, source, phase, status, start_us, duration_us,
        max(start_us + duration_us) OVER (
            PARTITION BY process_id, iif(source IN d_builders, id, 0) ORDER BY start_us, id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS covered_us
    FROM d_compiles
    WHERE run_id = :run AND parent_id IS NULL AND in_scope(process_id, start_us) AND (
        source NOT IN d_builders
        OR NOT EXISTS (SELECT 1 FROM d_compiles WHERE run_id = :run AND source IN hosts)
    )
), timed AS (
    SELECT *, max(0, duration_us - max(0, coalesce(covered_us - start_us, 0))) AS own_us FROM own
)
SELECT
    count(*) AS compiles,
    count(*) FILTER (WHERE source IN hosts) AS torch_compiles,
    count(*) FILTER (WHERE source IN d_builders) AS build_compiles,
    count(duration_us) AS timed_compiles,
    count(*) FILTER (WHERE status = 'unfinished') AS unfinished,
    count(DISTINCT process_id) AS processes,
    CAST(total(own_us) AS INTEGER) AS compile_us,
    CAST(total(own_us) FILTER (WHERE phase = 'forward') AS INTEGER) AS forward_us,
    CAST(total(own_us) FILTER (WHERE phase = 'backward') AS INTEGER) AS backward_us,
    CAST(total(own_us) FILTER (WHERE phase = 'runtime') AS INTEGER) AS runtime_us,
    (SELECT count(DISTINCT rank) FROM processes WHERE run_id = :run) AS ranks,
    (SELECT count(*) FROM recompiles WHERE run_id = :run AND in_scope(process_id, time_us))
        AS recompiles,
    (SELECT count(*) FROM processes WHERE run_id = :run AND state = 'lost') AS lost_processes,
    (SELECT CAST(total(count) AS INTEGER) FROM losses WHERE run_id = :run) AS lost_records,
    (SELECT count(*) FROM rejects WHERE run_id = :run) AS refused_records,
    (SELECT count(*) FROM raw_derive_failures WHERE run_id = :run) AS unread_records
FROM timed;
