/* pick.h: finds several members of a JSON object in one pass. */
#ifndef DAEMON_BASE_JSON_PICK_H
#define DAEMON_BASE_JSON_PICK_H

#include "daemon/base/span.h"

#include <stdbool.h>

enum {
    JSON_MAX_PICKS = 63
};

/*
 * Sets each of `values` to the text at its path, unrepaired, or to absent. A path is keys joined by
 * dots. As in SQLite, keys are compared as they are written, and the first of a name counts.
 * All are absent unless the whole of `text` is an object that the scanner accepts.
 * Returns whether any of them may need repair.
 */
bool json_pick(struct span text, const struct span *paths, size_t count, struct span *values);

#endif
