/* calls.c: the hook's counts of calls, and the names under which it counts each compile's code. */
#include "daemon/producers/torch/torch.h"

/* No true figure comes near it, and sums of such figures stay whole numbers. */
#define COUNT_MOST 1e14

/* 0 for anything but a whole number within the bounds. */
static json_int_t count_of(struct span json, double least)
{
    double count = is_integer(json) ? amount(text_of(json)) : 0;
    return count >= least && count <= COUNT_MOST ? (json_int_t)count : 0;
}

static void counted_read(const struct torch_record *torch)
{
    struct members body = torch->body;
    FACT(torch->record, "counted(name has_graph# subject)", member(body, "name"),
         flag(is(member(body, "graph"), "1")), member(body, "subject"));
}

/* An estimate can be taken back, so a gain may be negative. */
static const char *runs_of(struct members runs)
{
    json_t *gains = json_object();
    for (size_t i = 0; i < runs.count && runs.bracket == '{'; i++)
        json_object_set_new(gains, text_of(runs.all[i].key),
                            json_integer(count_of(runs.all[i].value, -COUNT_MOST)));
    return json_text(gains);
}

static void calls_read(const struct torch_record *torch)
{
    struct members data = torch->data;
    struct members listed = members_in(data, "entries");
    json_t *entries = json_array();
    double calls = 0, uncompiled = 0;
    for (size_t i = 0; i < listed.count; i++) {
        struct members given = members_of(listed.all[i].value);
        json_int_t own = count_of(member_json(given, "calls"), 0);
        json_int_t lapses = count_of(member_json(given, "uncompiled"), 0);
        if (!is_integer(member_json(given, "id")) || lapses > own)
            continue;
        json_t *entry =
            json_pack("{s:I, s:I, s:I, s:I}", "id", count_of(member_json(given, "id"), 0), "calls",
                      own, "uncompiled", lapses, "line", count_of(member_json(given, "line"), 0));
        json_put(entry, "subject", member(given, "subject"));
        json_put(entry, "file", member(given, "file"));
        json_put(entry, "stance", member(given, "stance"));
        json_array_append_new(entries, entry);
        calls += (double)own;
        uncompiled += (double)lapses;
    }
    FACT(torch->record,
         "calls(first_ago_us# last_ago_us# is_settled# is_disabled# unseen# calls# "
         "uncompiled_calls# entries runs)",
         number(count_of(member_json(data, "first_ago_us"), 0)),
         number(count_of(member_json(data, "last_ago_us"), 0)),
         flag(is(member(data, "settled"), "1")), flag(is(member(data, "disabled"), "1")),
         number(count_of(member_json(data, "unseen"), 0)), whole_number(calls),
         whole_number(uncompiled), json_text(entries), runs_of(members_in(data, "runs")));
}

const struct torch_reader torch_calls[] = {
    {counted_read, "counted"},
    {calls_read, "calls"},
    {0},
};
