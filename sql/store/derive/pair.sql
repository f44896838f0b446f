-- The statements of pair_steps(). They are in a derive folder so that a change rebuilds the answers.
-- OR FAIL spares each a journal of its own: a failure rolls the slice back anyway.
--
-- Those of a compile step take ?1 its id, ?2 run, ?3 process, ?4 compile id, ?5 phase, ?6 trust,
-- ?7 time, ?8 source, ?9 name, ?10 file, ?11 line and ?12 the compile's row. Those that find one
-- give its row, and its state as compiles.c numbers it.

-- name: compile_latest
SELECT id, iif(event_id IS NULL, 2 + (status = 'unfinished'), 1)
FROM d_compiles INDEXED BY d_compiles_by_key
WHERE run_id = ?2 AND process_id = ?3 AND compile_id IS ?4 AND phase = ?5 AND trust = ?6
ORDER BY id DESC LIMIT 1

-- name: compile_named
SELECT id, iif(event_id IS NULL, 2, 1)
FROM d_compiles INDEXED BY d_compiles_by_name
WHERE run_id = ?2 AND process_id = ?3 AND trust = ?6 AND trust < 3 AND name = ?9 AND line = ?11
ORDER BY id DESC LIMIT 1

-- name: compile_open
INSERT OR FAIL INTO d_compiles (
    id, changed_id, run_id, process_id, compile_id, phase, trust, start_us, source, status
) VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 'unfinished')

-- name: compile_name
UPDATE OR FAIL d_compiles
SET changed_id = ?1, name = coalesce(?9, name), file = coalesce(?10, file),
    line = coalesce(?11, line)
WHERE id = ?12

-- name: compile_result
UPDATE OR FAIL d_compiles
SET changed_id = ?1, name = coalesce(?9, name), file = coalesce(?10, file),
    line = coalesce(?11, line), event_id = ?1, status = iif(entry IS NULL, 'ok', status)
WHERE id = ?12

-- name: compile_limit
UPDATE OR FAIL d_compiles
SET changed_id = ?1, name = coalesce(?9, name), file = coalesce(?10, file),
    line = coalesce(?11, line), event_id = ?1, status = 'limit', eager = 1
WHERE id = ?12

-- name: compile_end
UPDATE OR FAIL d_compiles
SET changed_id = ?1, status = 'ok', eager = 0, duration_us = iif(trust = 3, ?7 - start_us, NULL)
WHERE id = ?12

-- name: compile_skip
UPDATE OR FAIL d_compiles SET changed_id = ?1, status = 'ok', eager = 1 WHERE id = ?12

-- name: compile_refuse
UPDATE OR FAIL d_compiles SET changed_id = ?1, event_id = ?1, status = 'failed', eager = 1 WHERE id = ?12

-- name: compile_find
SELECT max(coalesce((
    SELECT max(id) FROM d_compiles INDEXED BY d_compiles_by_key
    WHERE run_id = ?1 AND process_id = ?2 AND compile_id = ?3 AND phase = k.column1
        AND trust = k.column2
), 0))
FROM (VALUES ('forward', 3), ('backward', 3), ('forward', 2)) AS k
WHERE k.column2 >= ?5 AND (k.column1 = 'forward' OR NOT ?4)

-- A load has no root span. Its spans follow each other within moments, until a record seals it.
-- name: compile_joinable
SELECT id FROM (
    SELECT id, joinable, start_us + duration_us AS end_us
    FROM d_compiles INDEXED BY d_compiles_by_key
    WHERE run_id = ?1 AND process_id = ?2 AND compile_id IS NULL AND phase = 'forward'
        AND trust = 3
    ORDER BY id DESC LIMIT 1
)
WHERE joinable AND coalesce(?3 - end_us, 0) < 2000000

-- name: compile_enter
INSERT OR FAIL INTO d_compiles (
    id, changed_id, run_id, process_id, compile_id, start_us, source, entry, joinable, phase,
    status, eager
) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, 0), 'forward', 'unfinished', 0)
ON CONFLICT (id) DO UPDATE SET changed_id = ?2, status = 'unfinished', duration_us = NULL

-- name: compile_time
UPDATE OR FAIL d_compiles
SET changed_id = ?2, duration_us = ?3 - start_us, status = replace(status, 'unfinished', 'ok')
WHERE id = ?1

-- name: compile_seal
UPDATE OR FAIL d_compiles SET changed_id = ?2, joinable = NULL WHERE id = ?1

-- name: span_erase
DELETE FROM d_spans WHERE id = ?1

-- name: span_write
INSERT OR FAIL INTO d_spans (
    id, run_id, process_id, changed_id, compile_id, compile_row_id, thread, parent_id, depth,
    start_us, name, detail, duration_us, self_us, wall_us
) VALUES (
    ?1, ?2, ?3, ?4, ?5, nullif(?6, 0), nullif(?7, 0), nullif(?8, 0), ?9, ?10, ?11, ?12,
    iif(?13, ?14 - ?10, NULL), iif(?13, ?15, NULL), iif(?13, nullif(?16, ?15), NULL)
)

-- name: spans_lower
UPDATE OR FAIL d_spans INDEXED BY d_spans_by_run
SET changed_id = ?1, depth = depth - 1, parent_id = iif(parent_id = ?6, nullif(?7, 0), parent_id)
WHERE run_id = ?2 AND process_id = ?3 AND thread IS nullif(?4, 0) AND id >= ?5

-- name: open_spans_read
SELECT
    s.id >> 20, s.thread, s.start_us, s.compile_id, s.name, s.detail, s.compile_row_id, o.adopts,
    o.role, s.parent_id, s.depth, o.self_us, o.wall_us
FROM d_open_spans AS o
CROSS JOIN d_spans AS s ON s.id = o.id
WHERE o.run_id = ?1 AND o.process_id = ?2
ORDER BY o.id LIMIT ?3

-- name: open_spans_clear
DELETE FROM d_open_spans WHERE run_id = ?1 AND process_id = ?2

-- name: open_span_write
INSERT OR FAIL INTO d_open_spans VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)

-- name: records_unpair
DELETE FROM paired_records

-- name: record_pair
INSERT OR FAIL INTO paired_records VALUES (?1, nullif(?2, 0), nullif(?3, 0), ?4)

-- name: spans_unpair
DELETE FROM paired_spans

-- name: span_pair
INSERT OR FAIL INTO paired_spans VALUES (?1, ?2)
