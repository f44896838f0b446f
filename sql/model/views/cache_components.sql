-- One row per part of a cache key. Compare two keys by label and hash: values hold addresses.
-- PyTorch's keys have some 600 parts, so filter on lookup_id or run_id.
CREATE VIEW cache_components AS
SELECT
    l.id AS lookup_id, -- Its row in cache_lookups.
    l.run_id, -- Its run.
    l.process_id, -- Its process.
    l.compile_id, -- As in compiles; NULL outside a compile.
    l.compile_row_id, -- The id of its row in compiles.
    k.key * 64 + i.key AS position, -- Rises in the order of the key.
    -- What it is, such as inductor_config[max_fusion_size].
    iif(i.value GLOB '[[]"*', json_extract(i.value, '$[0]'), substr(
        substr(i.value, 1, instr(i.value || ': ', ': ') - 1), instr(i.value, '] ') + 2
    )) AS label,
    -- The producer's hash of its value; failing that, the value.
    iif(i.value GLOB '[[]"*', json_extract(i.value, '$[1]'),
        substr(i.value, 2, instr(i.value, '] ') - 2)) AS hash,
    -- As the producer prints it.
    iif(i.value GLOB '[[]"*', json_extract(i.value, '$[1]'),
        substr(i.value, instr(i.value || ': ', ': ') + 2)) AS value
FROM d_cache_lookups AS l
CROSS JOIN json_each(l.chunks) AS k
CROSS JOIN d_chunks AS c ON c.id = k.value
CROSS JOIN json_each(c.items) AS i;
