-- What the run lacks.
SELECT * FROM gaps WHERE run_id = :run;
