-- Cache lookups in log messages. The next step stores them with the trace's.

INSERT OR IGNORE INTO d_torch_names
SELECT
    run_id, stream_id, 'key ' || regexp_extract(message, '^[^\n]* for key (\w+):'), id, NULL
FROM torch_events
WHERE message GLOB 'Autograd graph cache hash details *'
    OR message GLOB 'FX graph cache hash details *';

DELETE FROM torch_logged_lookups;

-- An earlier message lists the key's components.
INSERT INTO torch_logged_lookups
SELECT
    id, iif(message REGEXP '^(?:Bypassing )?(?i:fx)', 'fx_graph', 'aot_autograd'),
    coalesce(regexp_extract(message, '^[^\n]* cache (hit|miss) for key'), 'bypass'),
    key,
    regexp_extract(message, '(?s)^Bypassing [^\n]*?(?:due to: (.*)|because ''(.*)'')'),
    (
        SELECT regexp_all(
            whole_payload(r.payload, r.payload_blob),
            '(?ms)^\[[a-z0-9]{40,}\] .*?(?=\n\[[a-z0-9]{40,}\] |\z)'
        )
        FROM raw_events AS r
        WHERE r.id = (
            SELECT max(n.event_id) FROM d_torch_names AS n
            WHERE n.run_id = e.run_id AND n.stream_id = e.stream_id AND n.name = 'key ' || e.key
                AND n.event_id < e.id
        )
    )
FROM (
    SELECT *, regexp_extract(message, '^[^\n]* for key (\w+)') AS key
    FROM torch_events
    WHERE kind = 'log' AND name IS NULL AND message REGEXP
        '^(?:(?:AOTAutograd|fx graph) cache (?:hit|miss) for key |Bypassing (?i:autograd|fx graph) [Cc]ache)'
) AS e;
