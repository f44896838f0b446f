-- A build's misses have an answer of their own.
SELECT 'no_lookup' AS topic, 'A native build logs lookups when ccache runs under compilog-cc.' AS advice
WHERE EXISTS (SELECT 1 FROM d_compiles WHERE run_id = :run AND source = 'native');
