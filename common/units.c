/* units.c: see units.h. */
#include "common/units.h"

#include "common/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define KB INT64_C(1000)
#define KIB INT64_C(1024)

const struct unit units_of_time[] = {
    {"w", 7 * US_PER_DAY},
    {"d", US_PER_DAY},
    {"h", 3600 * US_PER_SECOND},
    {"min", 60 * US_PER_SECOND},
    {"m", 60 * US_PER_SECOND},
    {"s", US_PER_SECOND},
    {"ms", US_PER_MS},
    {"us", 1},
    {0},
};

const struct unit units_of_size[] = {
    {"TiB", KIB << 30},
    {"TB", 1000000000 * KB},
    {"T", 1000000000 * KB},
    {"GiB", KIB << 20},
    {"GB", 1000000 * KB},
    {"G", 1000000 * KB},
    {"MiB", KIB << 10},
    {"MB", 1000 * KB},
    {"M", 1000 * KB},
    {"KiB", KIB},
    {"kB", KB},
    {"k", KB},
    {"B", 1},
    {0},
};

bool units_parse(const struct unit *units, const char *text, int64_t bare, int64_t *out)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || !(isdigit((unsigned char)*text) || *text == '.'))
        return false;
    end += strspn(end, " ");
    while (units->name && strcasecmp(end, units->name) != 0)
        units++;
    int64_t scale = *end ? units->scale : text[strspn(text, "0123456789. ")] ? 0 : bare;
    double value = number * (double)scale + 0.5;
    if (!scale || !(value < 0x1p62))
        return false;
    *out = (int64_t)value;
    return true;
}

void units_put(struct buf *out, const struct unit *units, int64_t value)
{
    while (units[1].name && value % units->scale != 0)
        units++;
    buf_printf(out, "%" PRId64 "%s", value / units->scale, units->name);
}
