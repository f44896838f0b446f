/* tune.h: what `compilog tune` reads out of reports, how it judges a trial, and what it says. */
#ifndef CLIENT_CLI_TUNE_H
#define CLIENT_CLI_TUNE_H

#include "client/cli/command.h"

struct tuning {
    struct invocation *call;
    int64_t max_runs;
    int runs;
    json_t *before; /* the first run's report */
    json_t *best;   /* that of the run with the settings so far */
    int best_status;
    json_t *settings;
    json_t *tried;  /* suggestions */
    json_t *trials; /* for the answer */
};

/* A new object of compiles, recompiles, graph_breaks, failures and uncompiled. */
json_t *tune_counts(const json_t *report);

/* The best run's remedies that have settings and no trial yet, as a new array of {cause, settings}.
 */
json_t *tune_untried(const struct tuning *tuning);

/* Adds a suggestion's settings to those in `settings`, whose values are text for --set. */
void tune_merge(json_t *settings, const json_t *suggestion);

/* Why a trial of those suggestions is no gain over the run before it, or NULL if it is one. */
const char *tune_objection(const json_t *before, const json_t *trial, const json_t *suggestions);

/* Appends each setting as a shell word after `before`. */
void tune_put_settings(struct buf *out, json_t *settings, const char *before);

json_t *tune_answer(const struct tuning *tuning);

#endif
