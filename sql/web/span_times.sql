-- The spans of a run, or of its :compile, that are open or last over :shortest. They come as one
-- JSON object with an array for each column, which is far faster than rows. Times are from :origin.
SELECT json_object(
    'id', json_group_array(id),
    'process', json_group_array(process_id),
    'thread', json_group_array(coalesce(thread, 0)),
    'compile', json_group_array(coalesce(compile_row_id, 0)),
    'depth', json_group_array(depth),
    'start', json_group_array(start_us - :origin),
    'duration', json_group_array(duration_us),
    'name', json_group_array(substr(name, 1, 100)),
    'detail', json_group_array(coalesce(substr(detail, iif(detail GLOB '/*', -60, 1), 60), 0))
)
FROM (
    SELECT * FROM spans WHERE :compile IS NULL AND run_id = :run
    UNION ALL
    SELECT * FROM spans WHERE compile_row_id = :compile
)
WHERE start_us IS NOT NULL AND coalesce(duration_us > :shortest, 1);
