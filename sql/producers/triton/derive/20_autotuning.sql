-- Each round of the autotuner, and each configuration that it timed.
WITH rounds AS MATERIALIZED (
    SELECT id, run_id, stream_id, time_us, whole_data(data, lifts) AS data
    FROM raw_events
    WHERE id BETWEEN :first AND :last AND source = 'triton' AND kind = 'autotune'
), configs AS MATERIALIZED (
    SELECT
        r.id, c.key AS position, json_extract(c.value, '$.config') AS config,
        json_extract(c.value, '$.ms') AS ms
    FROM rounds AS r
    CROSS JOIN json_each(r.data, '$.configs') AS c
    WHERE c.type = 'object' AND typeof(c.key) = 'integer' AND c.key < 10000
), named AS MATERIALIZED (
    SELECT
        *, substr(json_extract(data, '$.name'), 1, 1024) AS name,
        substr(json_extract(data, '$.key'), 1, 1024) AS key, json_extract(data, '$.winner') AS winner
    FROM rounds
)
INSERT INTO d_notes (
    id, run_id, process_id, trust, time_us, kind, name, tag, amount, reason, detail, facts
)
SELECT
    r.id << 20, run_id, stream_id, 3, time_us, 'kernels', name, 'autotune',
    CAST(json_extract(data, '$.duration_us') AS INTEGER), json_extract(data, '$.cache'),
    trim(key, '()'), json_object(
        'choices', count(ms), 'failures', count(config) - count(ms), 'winner', winner,
        'winner_ms', max(iif(config = winner, ms, NULL))
    )
FROM named AS r
LEFT JOIN configs AS c ON c.id = r.id
GROUP BY r.id
UNION ALL
SELECT
    (r.id << 20) + 1 + position, run_id, stream_id, 3, time_us, 'triton_configs', name,
    iif(config = winner, 'winner', NULL), NULL, config, key, json_object('ms', ms)
FROM configs AS c
JOIN named AS r ON r.id = c.id;
