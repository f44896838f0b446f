/* time_report.c: turns gcc's phases into spans, and its other timers into totals. */
#include "client/native/time_report.h"

#include "common/clock.h"
#include "common/str.h"

#include <ctype.h>
#include <stdlib.h>

static const char *const frontend_phases[] = {
    "phase setup", "phase parsing", "phase lang. deferred", "phase late parsing cleanups", NULL};

/*
 * The columns differ between versions, but seconds alone have a point, and wall time is the last
 * of them. Returns -1 if there is none.
 */
static int64_t wall_us(const char *columns)
{
    enum {
        MAX_DIGITS = 7
    };
    const char *point = strrchr(columns, '.');
    if (!point || !isdigit((unsigned char)point[1]))
        return -1;
    const char *start = point;
    while (start > columns && isdigit((unsigned char)start[-1]))
        start--;
    if (start == point || point - start > MAX_DIGITS)
        return -1;
    int64_t us = strtoll(start, NULL, 10) * US_PER_SECOND;
    for (int64_t unit = US_PER_SECOND / 10; isdigit((unsigned char)*++point); unit /= 10)
        us += (*point - '0') * unit;
    return us;
}

static void add_row(struct time_report *report, const char *name, int64_t us)
{
    struct profile *profile = &report->profile;
    if (!text_starts(name, "phase ")) {
        buf_puts(&profile->passes, profile->passes.len ? ",[" : "[");
        buf_put_json_string(&profile->passes, name, strlen(name));
        buf_printf(&profile->passes, ",%lld]", (long long)us);
        return;
    }
    profile_add(profile, name, "",
                (struct span_time){.start_us = report->elapsed_us, .duration_us = us});
    report->elapsed_us += us;
    if (text_in(name, frontend_phases))
        profile->frontend_us += us;
    else
        profile->backend_us += us;
}

bool time_report_opens(const char *line)
{
    return text_starts(line, "Time variable ") || strcmp(line, "Execution times (seconds)") == 0;
}

bool time_report_read(struct time_report *report, const char *line)
{
    if (time_report_opens(line)) {
        report->in_table = true;
        return true;
    }
    const char *colon = report->in_table && line[0] == ' ' ? strrchr(line, ':') : NULL;
    int64_t us = colon ? wall_us(colon) : -1;
    if (us < 0) {
        report->in_table = false;
        return false;
    }
    /* A bar marks a timer that runs beside the others. */
    const char *start = line + strspn(line, " |");
    while (colon > start && colon[-1] == ' ')
        colon--;
    struct buf name = {0};
    buf_append(&name, start, (size_t)(colon - start));
    if (strcmp(buf_text(&name), "TOTAL") == 0)
        report->in_table = false;
    else if (us > 0 && report->rows++ < TIME_REPORT_MAX_ROWS)
        add_row(report, buf_text(&name), us);
    buf_free(&name);
    return true;
}
