-- Payloads that are stored in parts. Each statement follows its name.
-- Such a blob has a base_id of 0, and in place of a frame its parts' ids as a JSON array.

-- name: parts_add
INSERT INTO raw_blobs (hash, size, base_id, zstd) VALUES (0, ?1, 0, ?2);

-- name: parts_list
SELECT p.value FROM raw_blobs AS b CROSS JOIN json_each(CAST(b.zstd AS TEXT)) AS p
WHERE b.id = ?1 AND b.base_id = 0;

-- name: blob_whole_size
SELECT size FROM raw_blobs WHERE id = ?1;

-- name: blob_base
SELECT base_id FROM raw_blobs AS b
WHERE id = ?1 AND (ifnull(base_id, 0) = 0 OR EXISTS (SELECT 1 FROM raw_blobs WHERE id = b.base_id));

-- name: run_grow
UPDATE raw_runs SET stored_bytes = stored_bytes + ?2 WHERE id = ?1;
