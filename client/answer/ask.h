/*
 * ask.h: runs the queries of sql/reports for a report that is being built.
 *
 * The first failure sticks, and later questions get empty answers without being sent. So a builder
 * reads as if nothing could fail, and ask_finish() settles the outcome.
 */
#ifndef CLIENT_ANSWER_ASK_H
#define CLIENT_ANSWER_ASK_H

#include "client/link/query.h"

#include <jansson.h>
#include <stdbool.h>

struct asker {
    struct query_session *session;
    bool failed;
    /* Set by answer_begin(). */
    bool caught_up;
    int64_t generation;
};

/*
 * The rows of sql/reports/`name`.sql or else sql/`name`.sql, as a new array. Takes `params`. A
 * column called X_json is parsed, and appears as X.
 */
json_t *ask_rows(struct asker *asker, const char *name, json_t *params);
json_t *ask_file(struct asker *asker, const struct embedded_file *file, json_t *params);

/* The rows of every file in the folders of that name. Takes `params`. */
json_t *ask_folder(struct asker *asker, const char *folder, json_t *params);

/* The first row of ask_rows(), or NULL. */
json_t *ask_row(struct asker *asker, const char *name, json_t *params);

/* Begins on a slow question, which ask_rows() or ask_file() will put later. Takes `params`. */
void ask_ahead(struct asker *asker, const char *name, json_t *params);
bool ask_is_worth_ahead(const struct asker *asker, const json_t *run);

/* Removes the columns that are for sections alone, and returns `rows`. */
json_t *rows_without_layout(json_t *rows);

/* Takes `answer`, and returns it unless a question failed. */
json_t *ask_finish(const struct asker *asker, json_t *answer);

/* New parameters that bind :run to a row of `runs`. */
json_t *params_for_run(const json_t *run);

/* A column of a row, borrowed. An absent one is a JSON null, so it can always be packed. */
json_t *row_value(const json_t *row, const char *column);

/* Whether a column holds this text. */
bool row_is(const json_t *row, const char *column, const char *text);

/* A new object with some of a row's columns. The list ends with NULL. */
json_t *row_pick(const json_t *row, ...) __attribute__((sentinel));

/* An id as the key of a JSON object that is never shown. */
struct id_name {
    char text[24];
};

struct id_name name_of_id(const json_t *id);

/* What an answer says of a run, or a JSON null for no run. */
json_t *run_heading(const json_t *run);

/* Sorts an array of objects, keeping the order of equal ones. `compare` is as for qsort(). */
void rows_sort(json_t *rows, int (*compare)(const json_t *, const json_t *));

/* The sum of a column. */
int64_t rows_sum(const json_t *rows, const char *column);

#endif
