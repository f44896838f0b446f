/*
 * native.h: the native sections of report, why-miss and diff.
 *
 * Each builder borrows rows of `runs`, and returns a new JSON object, or a JSON null if the runs
 * have no native steps. Each printer takes such an object, and writes to stdout.
 */
#ifndef CLIENT_ANSWER_NATIVE_H
#define CLIENT_ANSWER_NATIVE_H

#include "client/answer/ask.h"
#include "client/answer/native/page.h"

/* Rows of a list in the JSON, and on the screen. */
enum {
    NATIVE_KEPT_ROWS = 30,
    NATIVE_SHOWN_ROWS = 8,
};

/* The row of native/summary.sql. */
json_t *native_summary(struct asker *asker, json_t *run);

json_t *native_report(struct asker *asker, json_t *run);
void native_report_print(const json_t *report, const struct page *page);

/* With a NULL `against`, each miss is compared with earlier lookups in any run. */
json_t *native_why_miss(struct asker *asker, json_t *run, json_t *against);
void native_why_miss_print(const json_t *answer, const struct page *page);

json_t *native_diff(struct asker *asker, json_t *old, json_t *new);
void native_diff_print(const json_t *diff, const struct page *page);

#endif
