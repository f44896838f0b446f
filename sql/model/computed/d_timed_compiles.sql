-- The compiles that totals add up. Those of one process can overlap, so own_us is the time that no
-- earlier one covered. A build's commands each ran in a process of their own.
--
-- spent_us is the duration, or for a compile that its process died in, the time until then.
CREATE TEMP VIEW d_timed_compiles AS
SELECT *, max(0, spent_us - max(0, coalesce(max(start_us + spent_us) OVER (
    PARTITION BY run_id, process_id, iif(source IN d_builders, id, 0) ORDER BY start_us, id
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
) - start_us, 0))) AS own_us
FROM (
    SELECT id, run_id, process_id, source, phase, status, name, file, line, start_us, duration_us,
        CASE
            WHEN status != 'unfinished' THEN duration_us
            -- With neither of these signs, it may only have failed to say that it had ended.
            WHEN entry IS NOT NULL OR EXISTS (
                SELECT 1 FROM d_open_spans AS o CROSS JOIN d_spans AS s ON s.id = o.id
                WHERE (o.run_id, o.process_id) = (c.run_id, c.process_id) AND s.compile_row_id = c.id
            ) THEN (SELECT max(0, p.ended_us - c.start_us) FROM raw_streams AS p WHERE p.id = c.process_id)
        END AS spent_us
    FROM d_compiles AS c
    WHERE parent_id IS NULL AND in_scope(process_id, start_us)
);
