-- The rows of every finding's file, in the files' order.
SELECT
    list, list_fields AS list_fields_json, name, kind, urgency, title, detail, cause, subject, file,
    line, user_file, user_line, count, cost_us, ranks AS ranks_json, reasons AS reasons_json,
    differences AS differences_json, remedy AS remedy_json, hint, link, stopped, test, command,
    compile_row_id, event_id, expected, runs
FROM d_full_findings
WHERE run_id = :run;
