/*
 * key_compare.c: see key_compare.h.
 *
 * A function can have several keys, one for each recompile, so the one that differs least is taken,
 * and above all one with the same graph and inputs: that is the entry which would have been hit.
 */
#include "client/answer/key_compare.h"

#include "client/answer/key_change.h"

enum {
    /* Chunks are read ahead in proportion to those that were needed so far. */
    READ_AHEAD_SHARE = 16,
    READ_AHEAD_MOST = 64
};

static bool contains(json_t *array, json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

/* Makes `wanted` when it first needs it. */
static void add_unread(const struct comparer *comparer, json_t **wanted, json_t *ids,
                       json_t *others)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        json_t *id = json_array_get(ids, i);
        if (json_object_get(comparer->chunks, name_of_id(id).text) || contains(others, id))
            continue;
        *wanted = *wanted ? *wanted : json_array();
        json_array_append(*wanted, id);
    }
}

/* Reads the chunks that only one of two keys has. */
static void load_chunks(struct comparer *comparer, json_t *ids, json_t *others)
{
    json_t *wanted = NULL;
    add_unread(comparer, &wanted, ids, others);
    add_unread(comparer, &wanted, others, ids);
    size_t ahead = json_object_size(comparer->chunks) / READ_AHEAD_SHARE;
    json_t *rows = wanted
                       ? ask_rows(comparer->asker, "why_miss/chunks",
                                  json_pack("{s:O, s:i}", "ids", wanted, "ahead",
                                            ahead < READ_AHEAD_MOST ? (int)ahead : READ_AHEAD_MOST))
                       : NULL;
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row)
        json_object_set_new(comparer->chunks, name_of_id(row_value(row, "id")).text,
                            key_components(row_value(row, "items")));
    json_decref(rows);
    json_decref(wanted);
}

/* The components in those of `ids` that are not among `others`. */
static json_t *unshared_components(struct comparer *comparer, json_t *ids, json_t *others)
{
    if (json_array_size(ids) == 1 && !contains(others, json_array_get(ids, 0)))
        return json_incref(
            json_object_get(comparer->chunks, name_of_id(json_array_get(ids, 0)).text));
    json_t *components = json_object();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        json_t *id = json_array_get(ids, i);
        if (!contains(others, id))
            json_object_update(components, json_object_get(comparer->chunks, name_of_id(id).text));
    }
    return components;
}

/* The chunks of the key that stands in for a lookup's, or a JSON null. Kept in the lookup. */
static json_t *stand_in_chunks(struct comparer *comparer, json_t *miss, json_t *lookup)
{
    if (!json_object_get(lookup, "stand_in"))
        json_object_set_new(lookup, "stand_in",
                            comparer->lore->stand_in(comparer->asker, miss, lookup));
    return row_value(row_value(lookup, "stand_in"), "chunks");
}

static bool is_one_sided(const json_t *change)
{
    return row_is_null(change, "old") != row_is_null(change, "new");
}

struct comparison {
    bool is_made; /* not if the log lacks the components of either key */
    bool by_stand_in;
    struct key_changes changes;
};

/* How the miss differs from `earlier`. `list` is as in struct key_changes. */
static struct comparison compare(struct comparer *comparer, json_t *miss, json_t *earlier,
                                 json_t *list)
{
    const struct key_lore *lore = comparer->lore;
    json_t *old_ids = row_value(earlier, "chunks");
    json_t *new_ids = row_value(miss, "chunks");
    bool by_stand_in = lore->stand_in && (json_is_null(old_ids) || json_is_null(new_ids));
    if (by_stand_in) {
        old_ids = stand_in_chunks(comparer, miss, earlier);
        new_ids = stand_in_chunks(comparer, miss, miss);
    }
    if (json_is_null(old_ids) || json_is_null(new_ids))
        return (struct comparison){0};
    load_chunks(comparer, old_ids, new_ids);
    json_t *old = unshared_components(comparer, old_ids, new_ids);
    json_t *new = unshared_components(comparer, new_ids, old_ids);
    struct key_changes changes = {.lore = lore,
                                  .is_partial = lore->partial_cache &&
                                                row_is(miss, "cache", lore->partial_cache),
                                  .list = list};
    key_changes_find(&changes, old, new);
    json_decref(old);
    json_decref(new);
    return (struct comparison){true, by_stand_in, changes};
}

static bool differs_less(const struct key_changes *changes, const struct key_changes *best)
{
    return changes->in_program != best->in_program ? changes->in_program < best->in_program
                                                   : changes->count < best->count;
}

/* What was only added or removed says the least. */
static int rank_of_change(const json_t *change)
{
    if (row_is(change, "kind", "graph"))
        return 3;
    if (is_one_sided(change))
        return 4;
    return row_is(change, "kind", "setting") ? 1 : 2;
}

static int compare_changes(const json_t *a, const json_t *b)
{
    return rank_of_change(a) - rank_of_change(b);
}

static json_t *describe(struct comparer *comparer, json_t *miss, json_t *earlier)
{
    json_t *changes = json_array();
    json_t *described = json_array();
    bool has_version = compare(comparer, miss, earlier, changes).changes.has_version;
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change) {
        /* Another compiler's hundreds of new settings are noise. */
        if (has_version && !row_is(change, "label", comparer->lore->version_label))
            continue;
        size_t before = json_array_size(described);
        if (comparer->lore->open)
            comparer->lore->open(comparer->asker, change, miss, earlier, described);
        if (json_array_size(described) == before)
            json_array_append(described, change);
    }
    json_decref(changes);
    rows_sort(described, compare_changes);
    json_array_foreach (described, index, change)
        key_change_describe(comparer->lore, change);
    return described;
}

/* The nearest run may have been of another compiler, or of another model under the same name. */
static bool older_fits_better(const struct key_changes *changes, const struct key_changes *best)
{
    return !changes->has_version && (best->has_version || (best->has_graph && !changes->has_graph &&
                                                           changes->count < best->count));
}

/* One who tries settings in turn undoes the last each time, which is no cause of the next miss. */
static json_t *closest_older(struct comparer *comparer, json_t *miss, json_t *candidates,
                             const json_t *earlier, size_t fewest)
{
    json_t *closest = NULL;
    int64_t distance = row_integer(earlier, "distance");
    for (size_t i = 0; i < json_array_size(candidates) && fewest > 1; i++) {
        json_t *candidate = json_array_get(candidates, i);
        if (row_integer(candidate, "distance") <= distance)
            continue;
        size_t count = compare(comparer, miss, candidate, NULL).changes.count;
        if (count && count < fewest) {
            fewest = count;
            closest = candidate;
        }
    }
    return closest;
}

struct key_match key_match_nearest(struct comparer *comparer, json_t *miss, json_t *candidates)
{
    json_t *earlier = json_array_get(candidates, 0);
    struct comparison best = {0};
    size_t index;
    json_t *candidate;
    json_array_foreach (candidates, index, candidate) {
        /* A lookup with neither key nor components says nothing of what it found. */
        bool is_blank =
            !best.is_made && row_is_null(earlier, "key") && !row_is(earlier, "state", "bypass");
        bool is_older =
            !is_blank && row_integer(candidate, "distance") > row_integer(earlier, "distance");
        if (is_older && !best.changes.has_version && !best.changes.has_graph)
            break;
        struct comparison each = compare(comparer, miss, candidate, NULL);
        if (each.is_made &&
            (is_older ? older_fits_better(&each.changes, &best.changes)
                      : !best.is_made || differs_less(&each.changes, &best.changes))) {
            earlier = candidate;
            best = each;
        }
    }
    return (struct key_match){
        earlier, describe(comparer, miss, earlier), best.by_stand_in,
        closest_older(comparer, miss, candidates, earlier, best.changes.count)};
}
