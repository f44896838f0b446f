/*
 * reports.h: the answers behind report, why-miss, diff, ranks, check and show.
 *
 * A _build function borrows rows of `runs` and returns a new JSON object, laid out in
 * docs/reports.md. It prints nothing: after NULL, query_error() has the cause.
 * A _print function renders that object on stdout and asks the collector nothing.
 */
#ifndef CLIENT_ANSWER_REPORTS_H
#define CLIENT_ANSWER_REPORTS_H

#include "client/link/query.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct page {
    const char *program; /* how the reader types this program, such as "compilog --dir d" */
    bool all;            /* leave no row out */
};

json_t *report_build(struct query_session *session, json_t *run);
void report_print(json_t *report, const struct page *page);

/* `against` may be NULL. */
json_t *why_miss_build(struct query_session *session, json_t *run, json_t *against);
void why_miss_print(json_t *answer, const struct page *page);

/* With `graphs`, each changed graph of any stage gets a text diff. */
json_t *diff_build(struct query_session *session, json_t *old, json_t *new, bool graphs);
void diff_print(json_t *diff, const struct page *page);

json_t *ranks_build(struct query_session *session, json_t *run);
void ranks_print(json_t *answer, const struct page *page);

/* A negative limit is off. `baseline` may be NULL. */
struct budget {
    int64_t max_graph_breaks;
    int64_t max_recompiles;
    int64_t max_compile_us;
    double min_cache_hit_rate;
    json_t *baseline;
};

json_t *check_build(struct query_session *session, json_t *run, const struct budget *budget);
void check_print(json_t *answer, const struct page *page);

/* The story of one row of `compiles`, or a JSON null if there is no such row. */
json_t *story_build(struct query_session *session, int64_t compile_row_id);
void story_print(json_t *story, const struct page *page);

#endif
