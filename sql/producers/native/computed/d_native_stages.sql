-- The stages of nvcc, each with its architecture's number unless it runs once for all.
CREATE TEMP VIEW d_native_stages AS
SELECT
    s.run_id, p.name, p.duration_us, s.id AS step_id,
    regexp_extract(p.detail, '^(?:compute|sm|lto)_(\w+)$') AS architecture
FROM d_native_steps AS s
CROSS JOIN d_compiles AS c ON c.id = s.id
CROSS JOIN d_spans AS p ON p.id BETWEEN s.id << 20 AND c.event_id << 20 AND p.compile_row_id = s.id
WHERE s.compiler GLOB '*nvcc*' AND s.frontend_us IS NOT NULL;
