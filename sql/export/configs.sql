-- Runs in the exported database. Compiles share their 900 or so settings, so `configs` stays a view.
CREATE INDEX by_config ON config_settings (config_id, name_id, scope, name, value);
CREATE VIEW configs AS
SELECT run_id, process_id, compile_id, compile_row_id, scope, name, value
FROM config_uses CROSS JOIN config_settings USING (config_id);
