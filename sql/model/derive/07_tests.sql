-- The Python package sends one of these ahead of each test's first record.
INSERT INTO d_tests
SELECT id, run_id, stream_id, time_us, substr(json_extract(whole_data(data, lifts), '$.name'), 1, 4096)
FROM raw_events
WHERE id BETWEEN :first AND :last AND source = 'compilog' AND kind = 'test_begin';
