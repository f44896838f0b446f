-- Rounds of autotuning. A template's choices are compiled in one span, and timed in the next.

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, amount, facts
)
SELECT
    s.id, s.run_id, s.process_id, 3, s.compile_id, s.compile_row_id, s.time_us, 'precompiles',
    replace(s.name, 'precompiling', 'autotuning'), s.duration_us,
    json_object(
        'end_us', s.start_us + s.duration_us,
        'failures', json_array_length(json_repair(a.metadata), '$.exceptions')
    )
FROM torch_ended_spans AS s
CROSS JOIN raw_events AS r ON r.id = s.end_id
CROSS JOIN torch_span_args(whole_payload(r.payload, r.payload_blob), 'args') AS a
WHERE s.name GLOB '*_template_precompiling';

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, name, tag, amount,
    detail, facts
)
SELECT
    s.id, s.run_id, s.process_id, 3, s.compile_id, s.compile_row_id, s.time_us, 'kernels',
    coalesce(regexp_extract(s.name, '^(.*)_template_autotuning$'), s.detail), 'autotune',
    s.duration_us + coalesce(p.amount, 0), iif(s.name GLOB 'CachingAutotuner.*', s.name, s.detail),
    json_patch('{}', json_object(
        'direction', CASE a.is_backward WHEN 0 THEN 'forward' WHEN 1 THEN 'backward' END,
        'dtypes', a.autotune_dtypes,
        'choices', json_extract(json_repair(a.autotune_choices_stats), '$.num_choices'),
        'winner', json_extract(json_repair(a.autotune_choices_stats), '$.best_kernel'),
        'winner_ms', json_extract(json_repair(a.autotune_choices_stats), '$.best_time'),
        'precompile_us', p.amount,
        'failures', json_extract(p.facts, '$.failures')
    ))
FROM torch_ended_spans AS s
CROSS JOIN raw_events AS r ON r.id = s.end_id
CROSS JOIN torch_span_args(whole_payload(r.payload, r.payload_blob), 'args') AS a
LEFT JOIN d_notes AS p ON p.id = (
    SELECT max(n.id) FROM d_notes AS n
    WHERE (n.run_id, n.kind, n.process_id) = (s.run_id, 'precompiles', s.process_id)
        AND n.compile_id IS s.compile_id AND n.id < s.id
) AND p.name = s.name AND s.start_us - json_extract(p.facts, '$.end_us') < 1000000
WHERE s.name GLOB '*_template_autotuning'
    OR s.name GLOB 'CachingAutotuner.*' AND s.name REGEXP '\..*(?:benchmark|tun)';

-- A round is printed too, with no process named, so its run is all that ties it to the trace.
DELETE FROM d_notes WHERE id IN (
    SELECT printed.id
    FROM (
        SELECT DISTINCT run_id, name, detail FROM d_notes
        WHERE id BETWEEN :first << 20 AND (:last + 1) << 20 AND +kind = 'kernels' AND tag = 'autotune'
    ) AS f
    CROSS JOIN d_notes AS printed INDEXED BY d_notes_of_rounds
        ON (printed.run_id, printed.name, printed.detail) = (f.run_id, f.name, f.detail)
    WHERE printed.kind = 'kernels' AND printed.tag = 'autotune' AND printed.trust < 3 AND EXISTS (
        SELECT 1 FROM d_notes INDEXED BY d_notes_of_rounds
        WHERE (run_id, name, detail, trust) = (f.run_id, f.name, f.detail, 3)
            AND kind = 'kernels' AND tag = 'autotune'
    )
);
