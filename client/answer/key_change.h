/* key_change.h: says how two cache keys differ, from their components. */
#ifndef CLIENT_ANSWER_KEY_CHANGE_H
#define CLIENT_ANSWER_KEY_CHANGE_H

#include "client/answer/key_lore.h"

/* Borrows the texts of a chunk. Returns a new object with [hash, value] under each label. */
json_t *key_components(json_t *texts);

struct key_changes {
    const struct key_lore *lore;
    bool is_partial; /* so a component that only one key has is no change */
    /*
     * Unless it is NULL, it gets an object for each label whose hash differs: label, kind (setting,
     * input or graph), and old and new, its values or null.
     */
    json_t *list;
    size_t count, in_program;
    bool has_graph, has_version;
};

/* Borrows two objects of components, which may leave out any that both have. */
void key_changes_find(struct key_changes *changes, json_t *old, json_t *new);

/* Adds `summary`, one short line, to an object of such a list. */
void key_change_describe(const struct key_lore *lore, json_t *change);

#endif
