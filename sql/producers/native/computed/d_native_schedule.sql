-- How busy a run's largest build kept its jobs. No row if no time passed.
CREATE TABLE d_native_schedule (
    run_id, part, others, steps, start_us, wall_us, mean_jobs, peak_jobs,
    jobs_over_time, -- a JSON array of the mean in each 60th of it
    tail_us, -- its end, in which at most half of the peak number of jobs ran
    tail -- a JSON array of the 30 steps that ran longest in that time
)
