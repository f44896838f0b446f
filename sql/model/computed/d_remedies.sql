-- What to do in a run about each cause, from every file in a folder named remedies. A cause has one
-- row at most, and it leaves out the settings that the run has or cannot have.
CREATE TABLE d_remedies (
    run_id, part, others, cause,
    text, -- the settings and the edit, for filled()
    setting_text, -- the settings alone, for where the edit would be to a library
    settings -- a JSON object, as `run --set` takes them
)
