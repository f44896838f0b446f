/* native_causes.h: why native steps differ or missed the cache, with like causes as one. */
#ifndef CLIENT_ANSWER_NATIVE_CAUSES_H
#define CLIENT_ANSWER_NATIVE_CAUSES_H

#include "client/answer/native/native.h"

/*
 * Sets "removed" and "added" in `change` to the options that only one of two compiler argument
 * lists has, or "reordered" if they differ in order alone. The names of outputs do not count.
 * Returns whether they differ.
 */
bool native_compare_arguments(const json_t *old_words, const json_t *new_words, json_t *change);

/*
 * Counts a unit under `cause`, which it takes, in `groups`: an object that is keyed by the cause's
 * text. A group is the cause with "count", "cost_us" and its first "files".
 */
void native_fold(json_t *groups, json_t *cause, const char *file, int64_t cost_us);

/* The groups as a new array, the costliest first. Takes `groups`. */
json_t *native_ranked(json_t *groups);

/* Puts beneath a section's `row` the `lines`, which it takes, and the group's options and files. */
void native_lay_out_group(json_t *row, json_t *lines, const json_t *group);

#endif
