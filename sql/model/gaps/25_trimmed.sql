-- What retention has taken from a run that is still there.
SELECT
    'trimmed' AS gap,
    'This run outgrew its share of retention.max_size. '
        || iif(records, 'Its oldest ' || counted(records, 'record was', 'records were')
            || ' removed, with any graphs, code and logs. ', '')
        || iif(derived_rows, 'Its oldest answers were removed, so its totals may be too low. ',
               'Its totals still count them. ')
        || '`compilog pin` stops the trimming.' AS text,
    iif(derived_rows, 'all', NULL) AS hides, 1 AS incomplete
FROM (
    SELECT
        sum(count) FILTER (WHERE part = 'raw_events') AS records,
        sum(count) FILTER (WHERE part != 'raw_events') AS derived_rows
    FROM raw_trims WHERE run_id = :run
)
WHERE records OR derived_rows;
