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

static void add_unread(const struct comparer *comparer, json_t *wanted, json_t *ids, json_t *others)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        json_t *id = json_array_get(ids, i);
        if (!contains(others, id) && !json_object_get(comparer->chunks, name_of_id(id).text))
            json_array_append(wanted, id);
    }
}

/* Reads the chunks that only one of two keys has. */
static void load_chunks(struct comparer *comparer, json_t *ids, json_t *others)
{
    json_t *wanted = json_array();
    add_unread(comparer, wanted, ids, others);
    add_unread(comparer, wanted, others, ids);
    size_t ahead = json_object_size(comparer->chunks) / READ_AHEAD_SHARE;
    json_t *rows = json_array_size(wanted)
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

static void drop_one_sided(json_t *changes)
{
    for (size_t i = json_array_size(changes); i-- > 0;)
        if (is_one_sided(json_array_get(changes, i)))
            json_array_remove(changes, i);
}

/* How the miss differs from `earlier`, or NULL if the log lacks the components of either. */
static json_t *compare(struct comparer *comparer, json_t *miss, json_t *earlier, bool *by_stand_in)
{
    json_t *old_ids = row_value(earlier, "chunks");
    json_t *new_ids = row_value(miss, "chunks");
    *by_stand_in = comparer->lore->stand_in && (json_is_null(old_ids) || json_is_null(new_ids));
    if (*by_stand_in) {
        old_ids = stand_in_chunks(comparer, miss, earlier);
        new_ids = stand_in_chunks(comparer, miss, miss);
    }
    if (json_is_null(old_ids) || json_is_null(new_ids))
        return NULL;
    load_chunks(comparer, old_ids, new_ids);
    json_t *old = unshared_components(comparer, old_ids, new_ids);
    json_t *new = unshared_components(comparer, new_ids, old_ids);
    json_t *changes = key_changes(comparer->lore, old, new);
    json_decref(old);
    json_decref(new);
    if (comparer->lore->partial_cache && row_is(miss, "cache", comparer->lore->partial_cache))
        drop_one_sided(changes);
    return changes;
}

static size_t count_settings(json_t *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(changes); i++)
        count += row_is(json_array_get(changes, i), "kind", "setting");
    return count;
}

static json_t *change_with(json_t *changes, const char *column, const char *text)
{
    for (size_t i = 0; text && i < json_array_size(changes); i++)
        if (row_is(json_array_get(changes, i), column, text))
            return json_array_get(changes, i);
    return NULL;
}

static json_t *version_change(const struct comparer *comparer, json_t *changes)
{
    return change_with(changes, "label", comparer->lore->version_label);
}

static bool differs_less(json_t *changes, json_t *best)
{
    if (!changes || !best)
        return changes != NULL;
    size_t program = json_array_size(changes) - count_settings(changes);
    size_t best_program = json_array_size(best) - count_settings(best);
    return program != best_program ? program < best_program
                                   : json_array_size(changes) < json_array_size(best);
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

static json_t *describe(struct comparer *comparer, json_t *changes, json_t *miss, json_t *earlier)
{
    json_t *described = json_array();
    size_t index;
    json_t *change;
    json_t *version = version_change(comparer, changes);
    json_array_foreach (changes, index, change) {
        /* Another compiler's hundreds of new settings are noise. */
        if (version && change != version)
            continue;
        size_t before = json_array_size(described);
        if (comparer->lore->open)
            comparer->lore->open(comparer->asker, change, miss, earlier, described);
        if (json_array_size(described) == before)
            json_array_append(described, change);
    }
    rows_sort(described, compare_changes);
    json_array_foreach (described, index, change)
        key_change_describe(comparer->lore, change);
    return described;
}

/* The nearest run may have been of another compiler, or of another model under the same name. */
static bool older_fits_better(const struct comparer *comparer, json_t *changes, json_t *best)
{
    if (!changes || version_change(comparer, changes))
        return false;
    return version_change(comparer, best) ||
           (change_with(best, "kind", "graph") && !change_with(changes, "kind", "graph") &&
            json_array_size(changes) < json_array_size(best));
}

/* One who tries settings in turn undoes the last each time, which is no cause of the next miss. */
static json_t *closest_older(struct comparer *comparer, json_t *miss, json_t *candidates,
                             const struct key_match *match)
{
    json_t *closest = NULL;
    size_t fewest = json_array_size(match->changes);
    for (size_t i = 0; i < json_array_size(candidates) && fewest > 1; i++) {
        json_t *candidate = json_array_get(candidates, i);
        if (row_integer(candidate, "distance") <= row_integer(match->earlier, "distance"))
            continue;
        bool by_stand_in;
        json_t *changes = compare(comparer, miss, candidate, &by_stand_in);
        if (json_array_size(changes) && json_array_size(changes) < fewest) {
            fewest = json_array_size(changes);
            closest = candidate;
        }
        json_decref(changes);
    }
    return closest;
}

struct key_match key_match_nearest(struct comparer *comparer, json_t *miss, json_t *candidates)
{
    struct key_match best = {.earlier = json_array_get(candidates, 0)};
    size_t index;
    json_t *candidate;
    json_array_foreach (candidates, index, candidate) {
        bool is_older = row_integer(candidate, "distance") > row_integer(best.earlier, "distance");
        /* A lookup with neither key nor components says nothing of what it found. */
        bool is_blank = !best.changes && row_is_null(best.earlier, "key") &&
                        !row_is(best.earlier, "state", "bypass");
        if (is_older && !is_blank && !version_change(comparer, best.changes) &&
            !change_with(best.changes, "kind", "graph"))
            break;
        bool by_stand_in;
        json_t *changes = compare(comparer, miss, candidate, &by_stand_in);
        if (is_older && !is_blank ? older_fits_better(comparer, changes, best.changes)
                                  : differs_less(changes, best.changes)) {
            json_decref(best.changes);
            best = (struct key_match){candidate, json_incref(changes), by_stand_in, NULL};
        }
        json_decref(changes);
    }
    best.closest = closest_older(comparer, miss, candidates, &best);
    json_t *described = describe(comparer, best.changes, miss, best.earlier);
    json_decref(best.changes);
    best.changes = described;
    return best;
}
