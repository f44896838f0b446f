-- Each kernel's facts, and the PyTorch compile that Inductor's kernels are a part of.

-- A worker's records can be read before those of the process that it serves, but its kernels are
-- parts in any case.
UPDATE d_compiles AS k
SET parent_id = coalesce((
    SELECT max((
        SELECT c.id FROM d_compiles AS c
        WHERE c.run_id = k.run_id AND c.process_id = host.id AND c.id < k.id AND c.source = 'torch'
            AND c.phase != 'runtime' AND c.start_us <= k.start_us
        ORDER BY c.id DESC
    ))
    FROM raw_streams AS host
    WHERE host.run_id = k.run_id AND host.pid = e.host_pid AND host.host IS e.host
), iif(e.host_pid = e.pid, NULL, 0))
FROM (
    SELECT r.id, json_extract(r.data, '$.host_pid') AS host_pid, s.pid, s.host
    FROM neutral_records AS r
    CROSS JOIN raw_streams AS s ON s.id = r.process_id
    WHERE r.id BETWEEN :first AND :last AND r.source = 'triton' AND r.kind = 'compile_begin'
) AS e
WHERE k.id = e.id AND e.host_pid IS NOT NULL;

-- PyTorch lists Inductor's kernels in the view kernels itself.
INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, tag, amount,
    detail, facts
)
SELECT
    e.id << 20, e.run_id, e.process_id, 3, c.compile_id, c.id, c.start_us,
    iif(c.parent_id IS NULL, 'kernels', 'hosted_kernels'), c.name, 'compile', c.duration_us,
    json_extract(e.data, '$.constants'), json_remove(e.data, '$.id', '$.status', '$.constants')
FROM neutral_records AS e
CROSS JOIN d_compiles AS c ON c.id = e.row_id
WHERE e.id BETWEEN :first AND :last AND e.source = 'triton' AND e.kind = 'compile_end';
