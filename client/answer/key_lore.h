/*
 * key_lore.h: what a producer knows of its cache keys, beyond their labels and values. why-miss
 * needs none of it. client/answer/NAME/keys.c defines keys_NAME, and the build lists them all.
 */
#ifndef CLIENT_ANSWER_KEY_LORE_H
#define CLIENT_ANSWER_KEY_LORE_H

#include "client/answer/ask.h"

/* All but `source` is optional. Functions borrow their arguments. */
struct key_lore {
    const char *source;
    /* A compile's caches, the outermost first, ending with NULL. */
    const char *const *caches;
    /* A cache whose lookups show only some components, so that a missing one is no change. */
    const char *partial_cache;
    /* The component that stands for the compiler itself. No entry outlives its change. */
    const char *version_label;
    /* "graph" or "input" for the components that describe the program, else "setting". */
    const char *(*kind_of)(const char *label);
    /* A cause that the miss's own `reason` amounts to, or NULL. */
    const char *(*stated_cause)(json_t *miss);
    /* A new row whose `reason` says why `same` left no entry. It may keep the one in `same`. */
    json_t *(*why_no_entry)(struct asker *asker, json_t *miss, json_t *same);
    /* A new row with the `chunks` of a key that stands in for the lookup's, or NULL. */
    json_t *(*stand_in)(struct asker *asker, json_t *miss, json_t *lookup);
    /* Appends to `parts` the changes that an opaque one is made of. */
    void (*open)(struct asker *asker, json_t *change, json_t *miss, json_t *earlier, json_t *parts);
    /* Words a change, or leaves `summary` empty to have both values shown. */
    void (*summarise)(json_t *change, struct buf *summary);
    /* Whether a compile's later miss only follows from its `first`, whose cause is `leading`. */
    bool (*follows)(json_t *miss, json_t *cause, json_t *first, json_t *leading);
};

/* Ends with NULL. */
extern const struct key_lore *const key_lores[];

#endif
