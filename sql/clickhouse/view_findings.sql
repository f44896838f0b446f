-- The findings that each run last had, on one server.
CREATE VIEW IF NOT EXISTS {db}.{view} AS
SELECT * FROM {db}.findings_rows FINAL
WHERE deleted = 0 AND (store, run_id, version) IN (
    SELECT store, run_id, max(version) FROM {db}.findings_rows GROUP BY store, run_id
);
