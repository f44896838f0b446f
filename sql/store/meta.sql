-- The store's own bookkeeping. Each statement follows its name.

-- name: meta_get
SELECT value FROM raw_meta WHERE name = ?1;

-- name: meta_set
INSERT INTO raw_meta (name, value) VALUES (?1, ?2)
ON CONFLICT DO UPDATE SET value = excluded.value;

-- name: begin
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: file_pages
SELECT page_size, page_count, freelist_count
FROM pragma_page_size, pragma_page_count, pragma_freelist_count;

-- name: file_identity
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
FROM pragma_application_id, pragma_user_version;

-- name: file_check
PRAGMA quick_check(1);

-- name: drop_views
SELECT group_concat(printf('DROP VIEW "%w";', name), '')
FROM sqlite_schema WHERE type = 'view' AND name = ?1;

-- name: drop_derived
SELECT group_concat(printf('DROP %s "%w";', type, name), '')
FROM sqlite_schema WHERE type IN ('table', 'view') AND name GLOB 'd_*';

-- name: drop_temporary
SELECT group_concat(printf('DROP %s IF EXISTS temp."%w";', type, name), '')
FROM sqlite_temp_schema WHERE type IN ('table', 'view', 'trigger') AND name NOT GLOB 'sqlite_*';

-- name: derive_slice
SELECT id, source,
    ifnull(length(CAST(data AS BLOB)), 0) + 4096 * (lifts IS NOT NULL)
        + iif(payload_blob IS NULL, 0, (SELECT size FROM raw_blobs AS b WHERE b.id = payload_blob)),
    kind
FROM raw_events WHERE id > ?1 ORDER BY id;

-- name: derive_failure_add
INSERT OR REPLACE INTO raw_derive_failures (event_id, run_id, script, message)
SELECT id, run_id, ?2, ?3 FROM raw_events WHERE id = ?1;

-- name: derive_failure_count
SELECT count(*) FROM raw_derive_failures;

-- name: derive_failures_clear
DELETE FROM raw_derive_failures;
