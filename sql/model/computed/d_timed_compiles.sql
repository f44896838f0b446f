-- The compiles that totals add up. Those of one process can overlap, so own_us is the time that no
-- earlier one covered. A build's commands each ran in a process of their own.
CREATE TEMP VIEW d_timed_compiles AS
SELECT run_id, process_id, source, phase, status, duration_us, max(0, spent_us - max(0, coalesce(max(start_us + spent_us) OVER (
    PARTITION BY run_id, process_id, iif(source IN d_builders, id, 0) ORDER BY start_us, id
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
) - start_us, 0))) AS own_us
FROM d_spent_compiles;
