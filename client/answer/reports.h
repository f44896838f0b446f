/*
 * reports.h: the answers behind report, why-miss, diff, ranks, check and show.
 *
 * A _build function borrows rows of `runs` and returns a new JSON object, laid out in
 * docs/reference/reports.md. It prints nothing: after NULL, query_error() has the cause.
 */
#ifndef CLIENT_ANSWER_REPORTS_H
#define CLIENT_ANSWER_REPORTS_H

#include "client/answer/ask.h"

json_t *report_build(struct query_session *session, json_t *run);

/* The part of a report that `check` judges, but for its findings. */
void report_add_figures(struct asker *asker, json_t *report, const json_t *run);

/* The report's `summary` and `caches` alone. */
json_t *run_summary(struct asker *asker, const json_t *run);
json_t *run_caches(struct asker *asker, const json_t *run);

/* `against` may be NULL. */
json_t *why_miss_build(struct query_session *session, json_t *run, json_t *against);

/* With `graphs`, each changed graph of any stage gets a text diff. */
json_t *diff_build(struct query_session *session, json_t *old, json_t *new, bool graphs);

json_t *ranks_build(struct query_session *session, json_t *run);

/* A negative limit is off. `baseline` is from baseline.h, or NULL. */
struct budget {
    int64_t max_graph_breaks;
    int64_t max_recompiles;
    int64_t max_failures;
    int64_t max_compile_us;
    int64_t max_fallbacks;
    int64_t max_new_warnings;
    double min_cache_hit_rate;
    double min_compiled_share;
    bool counts_earlier; /* the breaks of what was compiled before the part, and ran in it */
    json_t *baseline;
    bool is_own_baseline; /* one was asked for, and only the judged run has that name */
};

json_t *check_build(struct query_session *session, json_t *run, const struct budget *budget);

/* The story of one row of `compiles`, or a JSON null if there is no such row. */
json_t *story_build(struct query_session *session, int64_t compile_row_id);

/*
 * For many compiles of one run, it borrows what takes a reading of the whole run: `blank`, an
 * answer with the run's gaps, and the rows of show/remedies.
 */
json_t *story_of_many(struct asker *asker, const json_t *blank, int64_t compile_row_id,
                      json_t *remedies);

#endif
