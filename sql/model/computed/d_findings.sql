-- The rows of every file in a folder named findings. findings.sql says what the columns mean. A row
-- with no title is listed in its file's rows, but is no finding.
CREATE TABLE d_findings (
    run_id, part, others, kind, urgency, title, detail, command, name, file, line, count, cost_us,
    compile_row_id, event_id, cause, subject, user_file, user_line,
    process_ids, -- a JSON array, from which the ranks come
    reasons, remedy, hint, link, stopped, test
)
