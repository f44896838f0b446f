-- Removes the stored-once rows that no run uses any more.

DELETE FROM d_chunks WHERE id NOT IN (SELECT chunk_id FROM d_chunk_uses);

DELETE FROM d_configs WHERE id NOT IN (SELECT config_id FROM d_config_uses);

DELETE FROM d_settings WHERE config_id NOT IN (SELECT id FROM d_configs);

DELETE FROM d_setting_names WHERE id NOT IN (SELECT name_id FROM d_settings);
