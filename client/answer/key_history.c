/*
 * key_history.c: see key_history.h. One function can miss thousands of times, with nearly the same
 * candidates each time, so they are read once and chosen here.
 *
 * A function is known by its name, file and line. Where that finds none, the file may have moved or
 * been edited, and with `against` renamed, unless this run still has a function in the old place.
 */
#include "client/answer/key_history.h"

#include "common/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    WINDOW = 256, /* the latest lookups of a list that are looked at */
    MOST_RUNS = 8
};

/* A miss or an earlier lookup. An unknown figure is one that passes no test. */
struct lookup {
    json_t *row, *distance;
    const char *list; /* the same pointer in all of one list */
    const char *key, *file, *module;
    int64_t id, run_id, process_id, time_us, line, compile, ended_us, stopped_after;
    bool is_still_there;
    /* The least in its list so far, by which the lookups that are all too late can be skipped. */
    int64_t least_compile, least_ended_us;
};

struct candidate {
    const struct lookup *lookup;
    bool is_own, has_moved;
    int distance; /* 0 if it is too far */
};

struct key_history {
    json_t *rows;
    struct lookup *all;
    size_t count;
    bool has_against;
};

struct search {
    struct lookup miss;
    int64_t started_us, place;
    bool tells_modules_apart;
    struct candidate found[2 * WINDOW];
    size_t count;
};

static int64_t integer_or(const json_t *row, const char *column, int64_t unknown)
{
    return row_is_null(row, column) ? unknown : row_integer(row, column);
}

static struct lookup lookup_of(const json_t *row)
{
    const char *wraps = row_text(row, "wraps");
    bool is_forward = fnmatch("*.forward", wraps, 0) == 0;
    return (struct lookup){.list = row_text(row, "list"),
                           .key = json_string_value(row_value(row, "key")),
                           .file = json_string_value(row_value(row, "file")),
                           .module = is_forward ? wraps : NULL,
                           .id = row_integer(row, "id"),
                           .run_id = row_integer(row, "run_id"),
                           .process_id = row_integer(row, "process_id"),
                           .time_us = integer_or(row, "time_us", INT64_MIN),
                           .line = integer_or(row, "line", INT64_MIN),
                           .compile = integer_or(row, "compile_row_id", INT64_MAX),
                           .ended_us = integer_or(row, "ended_us", INT64_MAX),
                           .stopped_after = integer_or(row, "stopped_after", INT64_MAX),
                           .is_still_there = row_integer(row, "is_still_there")};
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static json_t *params_of(const json_t *run, const json_t *against)
{
    return json_pack("{s:O, s:O, s:i}", "run", row_value(run, "id"), "against",
                     row_value(against, "id"), "window", WINDOW);
}

void key_history_ask_ahead(struct asker *asker, const json_t *run, const json_t *against)
{
    if (ask_is_worth_ahead(asker, run))
        ask_ahead(asker, "why_miss/history", params_of(run, against));
}

struct key_history *key_history_new(struct asker *asker, const json_t *run, const json_t *against)
{
    struct key_history *history = memory_zeroed(1, sizeof *history);
    history->has_against = against != NULL;
    history->rows = ask_rows(asker, "why_miss/history", params_of(run, against));
    history->count = json_array_size(history->rows);
    history->all = memory_zeroed(history->count + 1, sizeof *history->all);
    for (size_t i = 0; i < history->count; i++) {
        struct lookup *each = &history->all[i];
        *each = lookup_of(json_array_get(history->rows, i));
        each->row = json_array_get(history->rows, i);
        each->distance = json_integer(0);
        json_object_set_new(each->row, "distance", each->distance);
        bool follows = i && strcmp(each[-1].list, each->list) == 0;
        each->list = follows ? each[-1].list : each->list;
        each->least_compile = least(each->compile, follows ? each[-1].least_compile : INT64_MAX);
        each->least_ended_us = least(each->ended_us, follows ? each[-1].least_ended_us : INT64_MAX);
    }
    return history;
}

void key_history_free(struct key_history *history)
{
    json_decref(history->rows);
    free(history->all);
    free(history);
}

static int compare_texts(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !b - !a;
}

/* In the miss's own run, a process that ran alongside had not yet stored its results. */
static bool came_before(const struct search *search, const struct lookup *each)
{
    return each->run_id != search->miss.run_id ||
           (each->process_id == search->miss.process_id ? each->compile < search->miss.compile
                                                        : each->ended_us < search->started_us);
}

/* Whether this lookup and all that are before it in its list came after the miss. */
static bool are_too_late(const struct search *search, const struct lookup *each, bool is_far)
{
    if (is_far)
        return each->time_us > search->miss.time_us;
    return each->run_id == search->miss.run_id && each->least_compile >= search->miss.compile &&
           each->least_ended_us >= search->started_us;
}

/*
 * Two classes of module behind one wrapper are two functions, unless the user named the run. Of a
 * compile's several graphs, none is compared with those of a compile that stopped before it.
 */
static void consider(struct search *search, const struct lookup *each)
{
    const struct lookup *miss = &search->miss;
    bool has_moved = each->line != miss->line || compare_texts(each->file, miss->file) != 0;
    bool is_other_module = search->tells_modules_apart && each->module && miss->module &&
                           strcmp(each->module, miss->module) != 0;
    bool is_own = each->run_id == miss->run_id;
    if (!(has_moved && each->is_still_there) && !is_other_module &&
        search->place <= each->stopped_after)
        search->found[search->count++] = (struct candidate){each, is_own, has_moved, is_own};
}

static void search_list(struct search *search, const struct key_history *history, const char *list,
                        bool is_far)
{
    size_t at = 0;
    for (size_t end = history->count; at < end;) {
        size_t middle = (at + end) / 2;
        int order = strcmp(history->all[middle].list, list);
        if (order < 0 || (!order && are_too_late(search, &history->all[middle], is_far)))
            at = middle + 1;
        else
            end = middle;
    }
    if (at == history->count || strcmp(history->all[at].list, list) != 0)
        return;
    list = history->all[at].list;
    for (int room = WINDOW; room && at < history->count && history->all[at].list == list; at++) {
        if (came_before(search, &history->all[at])) {
            consider(search, &history->all[at]);
            room--;
        }
    }
}

static int compare_integers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_nearness(const struct candidate *a, const struct candidate *b)
{
    return a->has_moved != b->has_moved ? a->has_moved - b->has_moved
                                        : compare_integers(b->lookup->time_us, a->lookup->time_us);
}

/* Gives the distance to the run with the nearest lookup that has none, and to any that ties. */
static void take_nearest_run(struct search *search, int distance)
{
    struct candidate *end = search->found + search->count;
    const struct candidate *nearest = NULL;
    for (const struct candidate *each = search->found; each < end; each++)
        if (!each->distance && (!nearest || compare_nearness(each, nearest) < 0))
            nearest = each;
    for (const struct candidate *tie = search->found; nearest && tie < end; tie++) {
        if (tie->distance || compare_nearness(tie, nearest) != 0)
            continue;
        for (struct candidate *each = search->found; each < end; each++)
            if (each->lookup->run_id == tie->lookup->run_id && each->has_moved == tie->has_moved)
                each->distance = distance;
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = a->distance - b->distance;
    order = order ? order : compare_integers(b->lookup->time_us, a->lookup->time_us);
    order = order ? order : compare_texts(a->lookup->key, b->lookup->key);
    if (!order && !a->lookup->key)
        return compare_integers(a->lookup->id, b->lookup->id);
    order = order ? order : a->is_own - b->is_own;
    order = order ? order : compare_integers(a->lookup->run_id, b->lookup->run_id);
    return order ? order : (a->lookup > b->lookup) - (a->lookup < b->lookup);
}

/* They mostly are, as they come. */
static bool is_sorted(const struct search *search)
{
    size_t i = 1;
    while (i < search->count && compare_candidates(&search->found[i - 1], &search->found[i]) < 0)
        i++;
    return i >= search->count;
}

static json_t *nearest_of_each_key(const struct search *search)
{
    json_t *rows = json_array();
    const char *keys[KEY_HISTORY_MOST_CANDIDATES];
    size_t count = 0;
    for (size_t i = 0; i < search->count && count < KEY_HISTORY_MOST_CANDIDATES; i++) {
        const struct candidate *each = &search->found[i];
        bool is_new = each->distance > 0;
        for (size_t k = 0; is_new && each->lookup->key && k < count; k++)
            is_new = compare_texts(keys[k], each->lookup->key) != 0;
        if (!is_new)
            continue;
        keys[count++] = each->lookup->key;
        json_integer_set(each->lookup->distance, each->distance);
        json_array_append(rows, each->lookup->row);
    }
    return rows;
}

json_t *key_history_candidates(struct key_history *history, const json_t *miss)
{
    struct search search = {.miss = lookup_of(miss),
                            .started_us = integer_or(miss, "started_us", INT64_MIN),
                            .place = row_integer(miss, "place"),
                            .tells_modules_apart = !history->has_against};
    search.miss.compile = integer_or(miss, "compile_row_id", INT64_MIN);
    search_list(&search, history, row_text(miss, "near_list"), false);
    search_list(&search, history, row_text(miss, "far_list"), true);
    for (int distance = 1; distance <= (history->has_against ? 1 : MOST_RUNS); distance++)
        take_nearest_run(&search, distance);
    if (!is_sorted(&search))
        qsort(search.found, search.count, sizeof *search.found, compare_candidates);
    return nearest_of_each_key(&search);
}
