-- How busy a run's largest build kept its jobs.
SELECT steps, start_us, wall_us, mean_jobs, peak_jobs, jobs_over_time AS jobs_over_time_json,
    tail_us, tail AS tail_json
FROM d_native_schedule
WHERE run_id = :run;
