-- What shared queries must know of a producer, which adds its own row. A source with no row has
-- neither property.
CREATE TABLE d_sources (
    source TEXT PRIMARY KEY,
    -- Its compiles are the commands of a build. They run side by side, whichever process tells of
    -- them, and its own answers describe their phases and lookups.
    builds INTEGER NOT NULL DEFAULT 0,
    -- It runs such commands itself, so its compiles' time includes theirs.
    hosts_builds INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- The caches in front of those commands.
CREATE TABLE d_build_caches (cache TEXT PRIMARY KEY) WITHOUT ROWID;
