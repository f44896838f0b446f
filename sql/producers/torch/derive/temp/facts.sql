-- Readers for what only a few records hold.

CREATE VIRTUAL TABLE temp.torch_span_args USING json_fields(
    is_backward, autotune_dtypes, autotune_choices_stats, metadata, name, dim_changed, cached, new
);

-- The spans that ended in this slice, of the names that torch_span_steps picks.
CREATE TEMP VIEW torch_ended_spans AS
SELECT
    e.id AS end_id, e.time_us, e.name, s.id, s.run_id, s.process_id, s.compile_id, s.compile_row_id,
    s.start_us, s.duration_us, s.detail
FROM paired_spans AS p
CROSS JOIN torch_marks AS e ON e.id = p.id
CROSS JOIN d_spans AS s ON s.id = p.span_id;
