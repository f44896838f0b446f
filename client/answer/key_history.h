/* key_history.h: chooses the earlier lookups that a miss may be compared with. */
#ifndef CLIENT_ANSWER_KEY_HISTORY_H
#define CLIENT_ANSWER_KEY_HISTORY_H

#include "client/answer/ask.h"

enum {
    KEY_HISTORY_MOST_CANDIDATES = 32
};

struct key_history;

/* Reads all that the run's misses can need, or begins to. `against` is a run, or NULL. */
void key_history_ask_ahead(struct asker *asker, const json_t *run, const json_t *against);
struct key_history *key_history_new(struct asker *asker, const json_t *run, const json_t *against);
void key_history_free(struct key_history *history);

/*
 * For a row of why_miss/lookups, a new array of rows of why_miss/history with distinct keys, the
 * nearest first. They are of its function, cache and direction, in its own process and in the last
 * 8 earlier runs that have any, or in `against` alone. Until the next call, each has a `distance`,
 * which counts runs from 1.
 */
json_t *key_history_candidates(struct key_history *history, const json_t *miss);

#endif
