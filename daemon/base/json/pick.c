/* pick.c: finds several members of a JSON object in one pass. Any thread; does no I/O. */
#include "daemon/base/json/pick.h"

#include "daemon/base/json/scan.h"

#include <assert.h>

struct search {
    struct json_scan scan;
    const struct span *paths;
    struct span *values;
    bool needs_repair;
};

/* Sets of paths, a bit for each. */
struct match {
    uint64_t ending;
    uint64_t going_on;
};

/* Those of `wanted` that have the key `name` at byte `at`. */
static struct match paths_match(const struct span *paths, uint64_t wanted, size_t at,
                                struct span name)
{
    struct match match = {0};
    size_t end = at + name.len;
    for (; wanted; wanted &= wanted - 1) {
        int i = __builtin_ctzll(wanted);
        bool ends = paths[i].len == end;
        if ((ends || (paths[i].len > end && paths[i].data[end] == '.')) &&
            memcmp(paths[i].data + at, name.data, name.len) == 0 &&
            !memchr(name.data, '.', name.len))
            *(ends ? &match.ending : &match.going_on) |= UINT64_C(1) << i;
    }
    return match;
}

/* The depth is bounded by the keys of the longest path. */
// NOLINTNEXTLINE(misc-no-recursion)
static void object_search(struct search *search, uint64_t wanted, size_t at, int depth)
{
    struct json_scan *scan = &search->scan;
    for (struct span key = {0}; !scan->error && json_scan_key(scan, &key);) {
        bool key_needs_repair = scan->needs_repair;
        struct span name = {key.data + 1, key.len - 2};
        struct match match = paths_match(search->paths, wanted, at, name);
        wanted &= ~(match.ending | match.going_on);

        struct span value = {scan->p, 0};
        if (match.going_on && scan->p < scan->end && *scan->p == '{')
            object_search(search, match.going_on, at + name.len + 1, depth + 1);
        else
            json_scan_value(scan, depth, &value);
        value.len = (size_t)(scan->p - value.data);
        search->needs_repair |= key_needs_repair || scan->needs_repair;
        for (; match.ending; match.ending &= match.ending - 1)
            search->values[__builtin_ctzll(match.ending)] = value;
    }
}

bool json_pick(struct span text, const struct span *paths, size_t count, struct span *values)
{
    assert(count <= JSON_MAX_PICKS);
    memset(values, 0, count * sizeof *values);
    if (!text.data)
        return false;
    struct search search = {json_scan_of(text), paths, values, false};
    object_search(&search, (UINT64_C(1) << count) - 1, 0, 1);
    if (!json_scan_finish(&search.scan))
        memset(values, 0, count * sizeof *values);
    return search.needs_repair;
}
