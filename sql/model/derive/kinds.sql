-- The kinds that the model's steps read, under any source. A record of another kind is derived
-- only if its source has a producer.
VALUES
    ('compile_begin'), ('compile_end'), ('cache_lookup'), ('diagnostic'), ('mark'),
    ('watching'), ('limitation'), ('test_begin'), ('span_begin'), ('span_end');
