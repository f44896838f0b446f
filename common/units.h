/* units.h: reads and writes times and sizes, for options and the config file alike. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include "common/buf.h"

#include <stdbool.h>
#include <stdint.h>

/* A table of these has the largest first, and ends with a NULL name. The first of equals prints. */
struct unit {
    const char *name;
    int64_t scale;
};

extern const struct unit units_of_time[]; /* in microseconds */
extern const struct unit units_of_size[]; /* in bytes */

/*
 * Reads the whole of `text` as a number and a unit in any case. Digits alone count `bare` times,
 * and are refused if that is 0. Sets `*out` only on success.
 */
bool units_parse(const struct unit *units, const char *text, int64_t bare, int64_t *out);

/* Appends `value` in the largest unit that holds it exactly. */
void units_put(struct buf *out, const struct unit *units, int64_t value);

#endif
