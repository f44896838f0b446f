-- What such a process had spooled is stored all the same.
SELECT counted(count(*), 'process', 'processes')
    || ' ended without saying goodbye, as a killed one does.' AS text
FROM processes
WHERE run_id = :run AND state = 'lost'
GROUP BY run_id;
