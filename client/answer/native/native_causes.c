/* native_causes.c: compares command lines, and folds causes. */
#include "client/answer/native/native_causes.h"

#include "common/memory.h"
#include "common/str.h"
#include "common/text.h"

#include <stdlib.h>

static const char *word_at(const json_t *words, size_t index)
{
    const char *word = json_string_value(json_array_get(words, index));
    return word ? word : "";
}

/* The words as options, each joined to its value. */
static json_t *options_of(const json_t *words)
{
    static const char *const outputs[] = {"-o", "-MF", "-MT", "-MQ", NULL};
    static const char *const with_value[] = {"-D",       "-U",       "-I",      "-x",
                                             "-include", "-isystem", "-iquote", "-target",
                                             "-Xclang",  "--param",  "-mllvm",  NULL};
    json_t *options = json_array();
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = word_at(words, i);
        if (text_in(word, outputs))
            i++;
        else if (text_in(word, with_value))
            json_array_append_new(options, json_sprintf("%s %s", word, word_at(words, ++i)));
        else
            json_array_append_new(options, json_string(word));
    }
    return options;
}

/* The options of `these` that `others` lacks, or has fewer times. */
static json_t *surplus(const json_t *these, const json_t *others)
{
    json_t *counts = json_object();
    json_t *extra = json_array();
    for (size_t i = 0; i < json_array_size(others); i++) {
        const char *option = word_at(others, i);
        json_object_set_new(counts, option, json_integer(row_integer(counts, option) + 1));
    }
    for (size_t i = 0; i < json_array_size(these); i++) {
        const char *option = word_at(these, i);
        int64_t left = row_integer(counts, option);
        if (left)
            json_object_set_new(counts, option, json_integer(left - 1));
        else
            json_array_append_new(extra, json_string(option));
    }
    json_decref(counts);
    return extra;
}

bool native_compare_arguments(const json_t *old_words, const json_t *new_words, json_t *change)
{
    json_t *old_options = options_of(old_words);
    json_t *new_options = options_of(new_words);
    bool differ = !json_equal(old_options, new_options);
    if (differ) {
        json_t *removed = surplus(old_options, new_options);
        json_t *added = surplus(new_options, old_options);
        if (!json_array_size(removed) && !json_array_size(added))
            json_object_set_new(change, "reordered", json_true());
        json_object_set_new(change, "removed", removed);
        json_object_set_new(change, "added", added);
    }
    json_decref(old_options);
    json_decref(new_options);
    return differ;
}

void native_fold(json_t *groups, json_t *cause, const char *file, int64_t cost_us)
{
    char *key = memory_check(json_dumps(cause, JSON_COMPACT));
    json_t *group = json_object_get(groups, key);
    if (!group) {
        group = cause;
        json_object_set_new(group, "files", json_array());
        json_object_set(groups, key, group);
    }
    json_object_set_new(group, "count", json_integer(row_integer(group, "count") + 1));
    int64_t total_us = 0;
    if (!__builtin_add_overflow(row_integer(group, "cost_us"), cost_us, &total_us))
        json_object_set_new(group, "cost_us", json_integer(total_us));
    if (json_array_size(json_object_get(group, "files")) < NATIVE_KEPT_ROWS)
        json_array_append_new(json_object_get(group, "files"), json_string(file));
    json_decref(cause);
    free(key);
}

static int compare_costs(const json_t *a, const json_t *b)
{
    int64_t a_us = row_integer(a, "cost_us");
    int64_t b_us = row_integer(b, "cost_us");
    return (a_us < b_us) - (a_us > b_us);
}

json_t *native_ranked(json_t *groups)
{
    json_t *ranked = json_array();
    json_t *group = NULL;
    const char *key = NULL;
    json_object_foreach (groups, key, group)
        json_array_append(ranked, group);
    rows_sort(ranked, compare_costs);
    json_decref(groups);
    return ranked;
}

static void add_options(json_t *row, const json_t *options, const char *label, const char *tone)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(options); i++)
        native_add_line(lines, tone, "%s %s", label, word_at(options, i));
    section_add_new(row, (struct section){NULL, "text text", NATIVE_SHOWN_ROWS}, lines);
}

void native_lay_out_group(json_t *row, json_t *lines, const json_t *group)
{
    section_add_new(row, (struct section){.columns = "text detail"}, lines);
    add_options(row, row_value(group, "removed"), "removed", "bad");
    add_options(row, row_value(group, "added"), "added  ", "good");
    if (json_object_get(group, "reordered"))
        section_say(row, "text", "the same options, in another order");

    const json_t *files = row_value(group, "files");
    struct buf names = {0};
    for (size_t i = 0; i < json_array_size(files); i++)
        buf_printf(&names, "%s%s", i ? ", " : "", path_base(word_at(files, i)));
    int64_t more = row_integer(group, "count") - (int64_t)json_array_size(files);
    if (more)
        buf_printf(&names, " and %s more", text_count(more).text);
    section_say(row, "note", "in %s", buf_text(&names));
    buf_free(&names);
}
