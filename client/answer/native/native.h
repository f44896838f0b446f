/* native.h: the native parts of report, why-miss and diff, each as producer.h describes. */
#ifndef CLIENT_ANSWER_NATIVE_H
#define CLIENT_ANSWER_NATIVE_H

#include "client/answer/answer.h"

#define NATIVE_QUERY(name) "producers/native/queries/" name

/* Rows of a list in the JSON, and on the screen. */
enum {
    NATIVE_KEPT_ROWS = 30,
    NATIVE_SHOWN_ROWS = 8,
};

/* The row of the query `summary`, or a JSON null if the run has no native steps. */
json_t *native_summary(struct asker *asker, json_t *run);

/* Appends to `lines` a row with a `text`, and a `tone` unless that is NULL. Returns it, borrowed.
 */
json_t *native_add_line(json_t *lines, const char *tone, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

json_t *native_report(struct asker *asker, json_t *answer, json_t *run);

/* With a NULL `against`, each miss is compared with earlier lookups in any run. */
json_t *native_why_miss(struct asker *asker, json_t *answer, json_t *run, json_t *against);

json_t *native_diff(struct asker *asker, json_t *answer, json_t *old, json_t *new);

#endif
