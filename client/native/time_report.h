/* time_report.h: reads the table that gcc's -ftime-report prints. Does no I/O. */
#ifndef CLIENT_NATIVE_TIME_REPORT_H
#define CLIENT_NATIVE_TIME_REPORT_H

#include "client/native/profile.h"

#include <stdbool.h>

/* Far above the few hundred timers that gcc has. Further rows are passed over. */
#define TIME_REPORT_MAX_ROWS 10000

/* Start from {0}. */
struct time_report {
    /* gcc gives no start times, so the phases lie end to end in the order that they ran. */
    struct profile profile;
    int64_t elapsed_us;
    size_t rows;
    bool in_table;
};

/* Whether `line`, which has no line end, opens a table. */
bool time_report_opens(const char *line);

/* Reads one line. Returns whether it belongs to a table. */
bool time_report_read(struct time_report *report, const char *line);

#endif
