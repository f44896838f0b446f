-- The wordings for the run, the most particular first.
SELECT topic, source, cache, title, advice FROM d_miss_words WHERE run_id = :run
ORDER BY cache IS NULL, source IS NULL;
