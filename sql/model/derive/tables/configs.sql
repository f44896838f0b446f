-- Each distinct config, stored once as its settings.
CREATE TABLE d_configs (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    scope TEXT NOT NULL
);

CREATE TABLE d_setting_names (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE d_settings (
    config_id INTEGER NOT NULL,
    name_id INTEGER NOT NULL,
    value TEXT,
    PRIMARY KEY (config_id, name_id)
) WITHOUT ROWID;

CREATE TABLE d_config_uses (
    run_id INTEGER NOT NULL,
    compile_row_id INTEGER NOT NULL,
    config_id INTEGER NOT NULL,
    PRIMARY KEY (run_id, compile_row_id, config_id)
) WITHOUT ROWID;
