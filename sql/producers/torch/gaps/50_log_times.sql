-- Compiles that only a text log tells of.
SELECT
    'A TORCH_LOGS text holds no times. Run the program under `compilog run`, or set TORCH_TRACE=DIR '
        || 'and `compilog import DIR`.' AS text,
    'compile_time' AS hides
FROM d_compiles
WHERE run_id = :run AND source = 'torch' AND status != 'unfinished'
GROUP BY run_id
HAVING count(duration_us) = 0;
