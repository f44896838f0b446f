-- The processes of which it may be said that they left something undone: one that has ended counts
-- only once all its records are derived, since the last of them may end that work.
CREATE TEMP VIEW d_read_processes AS
SELECT id, ended_us FROM raw_streams AS p
WHERE state = 'connected' OR NOT EXISTS (
    SELECT 1 FROM raw_events AS e
    WHERE e.run_id = p.run_id AND e.stream_id = p.id
        AND e.id > (SELECT value FROM raw_meta WHERE name = 'derived_event_id')
);
