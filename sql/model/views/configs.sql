-- One row per setting and compile. A compile has some 900, so filter on name or compile_row_id.
CREATE VIEW configs AS
SELECT
    u.run_id, -- Its run.
    c.process_id, -- Its process.
    c.compile_id, -- As in compiles.
    u.compile_row_id, -- The id of its row in compiles.
    f.scope, -- dynamo, inductor, functorch, compiler or version.
    n.name, -- Such as max_fusion_size.
    s.value -- Text: a string as it is, anything else as JSON.
FROM d_config_uses AS u
JOIN d_compiles AS c ON c.id = u.compile_row_id
JOIN d_configs AS f ON f.id = u.config_id
JOIN d_settings AS s ON s.config_id = u.config_id
JOIN d_setting_names AS n ON n.id = s.name_id;
