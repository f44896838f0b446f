-- Every metrics record repeats some 30 KB of config. A long value is stored once, so its mark
-- identifies it, and only a config that the store lacks is unpacked.

INSERT INTO torch_configs
SELECT *, digest(scope || stored)
FROM (
    SELECT e.id, e.run_id, m.compile_row_id, s.column1 AS scope, CASE s.column1
        WHEN 'version' THEN m.versions
        WHEN 'compiler' THEN c.compiler_config
        WHEN 'dynamo' THEN c.dynamo_config
        WHEN 'inductor' THEN c.inductor_config
        -- PyTorch 2.8 logs this one as an artifact.
        WHEN 'functorch' THEN coalesce(c.functorch_config, (
            SELECT whole_payload(logged.payload, logged.payload_blob)
            FROM d_artifacts AS a
            CROSS JOIN raw_events AS logged ON logged.id = a.id
            WHERE a.run_id = e.run_id AND a.process_id = e.process_id
                AND a.compile_id = e.compile_id AND a.id BETWEEN m.compile_row_id AND m.id
                AND a.name = 'torch._functorch.config'
        ))
    END AS stored
    FROM torch_metrics AS m
    CROSS JOIN torch_events AS e ON e.id = m.id
    CROSS JOIN raw_events AS r ON r.id = m.id
    CROSS JOIN torch_config_fields(r.data, r.kind) AS c
    CROSS JOIN (VALUES ('version'), ('compiler'), ('dynamo'), ('inductor'), ('functorch')) AS s
    LIMIT -1 OFFSET 0
)
WHERE stored IS NOT NULL;

DELETE FROM torch_new_configs;

INSERT INTO torch_new_configs
SELECT t.digest, t.scope, json_repair(iif(
    t.stored GLOB '{"$blob":*',
    (
        SELECT json_extract(e.data, '$.' || e.kind || '.' || t.scope || '_config')
        FROM torch_records AS e WHERE e.id = t.event_id
    ),
    t.stored
))
FROM torch_configs AS t
WHERE t.rowid IN (SELECT min(rowid) FROM torch_configs GROUP BY digest)
    AND t.digest NOT IN (SELECT digest FROM d_configs);

-- A mark that its sender wrote must not take the place of a real one.
DELETE FROM torch_new_configs WHERE settings GLOB '{"$blob":*';

INSERT INTO d_configs (digest, scope) SELECT digest, scope FROM torch_new_configs;

INSERT OR IGNORE INTO d_setting_names (name)
SELECT s.key
FROM torch_new_configs AS t
CROSS JOIN json_each(t.settings) AS s
WHERE typeof(s.key) = 'text';

INSERT OR IGNORE INTO d_settings
SELECT c.id, n.id, iif(s.type IN ('true', 'false', 'null'), s.type, s.value)
FROM torch_new_configs AS t
CROSS JOIN d_configs AS c ON c.digest = t.digest
CROSS JOIN json_each(t.settings) AS s
CROSS JOIN d_setting_names AS n ON n.name = s.key
WHERE typeof(s.key) = 'text'
ORDER BY 1, 2;

INSERT OR IGNORE INTO d_config_uses
SELECT t.run_id, t.compile_row_id, c.id
FROM torch_configs AS t
CROSS JOIN d_configs AS c ON c.digest = t.digest;

DELETE FROM torch_configs;
