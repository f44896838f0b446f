-- What the hook saw of torch.compiler.set_stance(). A refusal's reason is its first failed guard.
INSERT INTO d_notes (id, run_id, process_id, trust, time_us, kind, tag, name, file, line, reason)
SELECT
    id << 20, run_id, process_id, 3, time_us, 'stances', kind, json_extract(data, '$.name'),
    json_extract(data, '$.file'), json_extract(data, '$.line'),
    without_addresses(
        regexp_extract(substr(payload, 1, 1000), '^(?:!?[\d/]+: )?(.+?)(?:  +#|\n|\z)')
    )
FROM torch_records
WHERE kind IN ('recompile_refused', 'eager_stance');
