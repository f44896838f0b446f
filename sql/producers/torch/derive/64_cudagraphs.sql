-- Why a compile did not get CUDA graphs. The metrics and the messages have one text.

INSERT INTO torch_skips (id, trust, text)
SELECT id, 3, cudagraph_skip_reason FROM torch_metrics WHERE cudagraph_skip_reason IS NOT NULL;

INSERT INTO d_notes (
    id, run_id, process_id, trust, compile_id, compile_row_id, time_us, kind, file, line, reason
)
SELECT
    (e.id << 20) + 1024, e.run_id, e.process_id, s.trust, e.compile_id, e.compile_row_id, e.time_us,
    'cudagraph_skips',
    regexp_extract(s.text, '(?s).*File "([^\n]*)", line'),
    regexp_extract(s.text, '(?s).*File "[^\n]*", line (\d+)'),
    without_addresses(
        regexp_extract(s.text, '^(?:skipping cudagraphs due to )*(.*?)(?:\.? Found from|\n|\z)')
    )
FROM torch_skips AS s
CROSS JOIN torch_events AS e ON e.id = s.id;

DELETE FROM torch_skips;
