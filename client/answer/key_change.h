/* key_change.h: says how two cache keys differ, from their "[hash] label: value" components. */
#ifndef CLIENT_ANSWER_KEY_CHANGE_H
#define CLIENT_ANSWER_KEY_CHANGE_H

#include <jansson.h>

/*
 * Borrows two arrays of components, which may leave out any that both have. Returns a new array
 * with an object for each label whose hash differs: label, kind (setting, input or graph), and
 * old and new, its values or null.
 */
json_t *key_changes(json_t *old, json_t *new);

/* Adds `summary`, one short line, to such an object. A graph's values give way to `diff`. */
void key_change_describe(json_t *change);

#endif
