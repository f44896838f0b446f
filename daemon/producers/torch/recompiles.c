/*
 * recompiles.c: a recompile lists the guard that failed for each cached entry. This reads each
 * guard's text, by the patterns of recompile_causes.sql. rules/recompiles.sql then picks the cause.
 */
#include "daemon/producers/torch/demands.h"
#include "daemon/producers/torch/guards.h"

/* The patterns see a bounded part of a bounded number of entries, which bounds their work. */
enum {
    MOST_ENTRIES = 64,
    JUDGED_GUARD = 400,
    JUDGED_TEXT = 1000,
    HINTED_TEXT = 2000
};

struct entry {
    const char *position;
    const char *text; /* the guard, then PyTorch's comment and stack */
    const char *guard;
};

struct guard_rules guard_rules_of(struct reading *record)
{
    /* The group that never takes part keeps a pattern with no other from giving an input. */
    struct members rows = members_of(span_of(
        constant_of(record, "SELECT json_group_array(json_array(cause, stage, role, "
                            "'(?m)\\A(?:' || pattern || ')(){0}')) FROM d_torch_guard_rules")));
    struct guard_rules rules = {rows.count, scratch_alloc(rows.count * sizeof *rules.all)};
    for (size_t i = 0; i < rows.count; i++) {
        struct members row = members_of(rows.all[i].value);
        rules.all[i] = (struct guard_rule){item(row, 0), item(row, 1), item(row, 2), item(row, 3)};
    }
    return rules;
}

static const char *judged_text(const char *guard, const char *comment)
{
    return JOIN(first_part(guard, JUDGED_GUARD), "\n", first_part(comment, JUDGED_TEXT));
}

const char *guard_cause(struct guard_rules rules, const char *guard, const char *comment)
{
    const char *judged = judged_text(guard, comment);
    for (size_t i = 0; i < rules.count; i++)
        if (!rules.all[i].role && matches(judged, rules.all[i].pattern))
            return rules.all[i].cause;
    return "unknown";
}

static const char *as_written(const char *input)
{
    struct buf name = {0};
    if (!input)
        return NULL;
    source_put_as_written(&name, input);
    return built(&name);
}

/* As PyTorch's settings name it. */
static const char *rooted(const char *input)
{
    return is_like(input, "[LG][[]'*")
               ? input
               : JOIN("L['", found(input, "^\\w+"), "']", found(input, "^\\w+(.*)"));
}

static const char *as_source(const char *input)
{
    const char *dict = starts(input, ORDERED_VALUE) ? found(input, "\\(([^(,]+),") : NULL;
    return dict ? JOIN(ORDERED_VALUE, rooted(dict), ORDERED_KEY, rooted(dict),
                       found(input, "\\)\\)\\[.*"))
                : rooted(input);
}

/* What the sentence and the remedy of a cause may name. */
static const char *facts_of(const struct entry *entry, const char *cause, const char *input)
{
    const char *guard = first_part(entry->guard, JUDGED_GUARD);
    json_t *facts = json_object();
    json_put(facts, "cause", cause);
    json_put(facts, "guard", entry->guard);
    json_put(facts, "entry", found(entry->text, "^\\s*+(!?[\\d/]++): "));
    json_put(facts, "input", as_written(input));
    json_put(facts, "source", as_source(input));
    json_put(facts, "dimension",
             found(entry->guard, " at index (\\d+)|\\.s\\w+\\(\\)\\[(\\d+)\\]"));
    json_put(facts, "was",
             found(guard, "^tensor .* expected (?|\\w+\\((\\w+)|(\\w+),)|(?:to be|type=)\\s?<class "
                          "'(?!code)([^']*)"
                          "|^[^(\\s]+ == (.{1,200})|^len\\(\\S+\\) [!=]= (\\d+)$"));
    json_put(facts, "now",
             found(guard, ", actual (?|\\w+\\((\\w+)|(\\w+))| but found <class '([^']*)"));
    json_put(facts, "came",
             found(guard, "^not (?:___dict_contains\\(|set\\.__contains__\\(.*, )'([^']*)'"));
    json_put(
        facts, "went",
        found(guard,
              "^(?:___dict_contains\\(|set\\.__contains__\\(.*, |KeyError on .*\\[)'([^']*)'"));
    /* PyTorch also gives its hints on shapes and ints where they cannot help. */
    const char *comment = first_part(entry->text, HINTED_TEXT);
    if (is(cause, "parameter_shape"))
        json_put(facts, "hint", found(comment, "\\. (Guard failed on a param.*)"));
    else if (!is_among(cause, "layers_differ cache_layer"))
        json_put(facts, "hint",
                 found(comment, "\\(HINT: (?!type )(.*)\\)|\\((?:user code shown.*?; )(.*)\\)"));
    return json_text(facts);
}

/* PyTorch gives the guard's line in a stack, or in a comment with the path cut short. */
static void guard_tell(struct reading *record, const struct entry *entry, const char *rule_number,
                       struct guard_rule rule, const char *input)
{
    const char *cause = rule.cause;
    const char *frame = found(entry->text, "(?s)^.*\\n[- ]*+File \"([^\\n\"]*+\", line \\d+)");
    if (starts(input, "___") || starts(input, "Duplicate "))
        input = NULL;
    FACT(
        record,
        "failed_guard(position# rule# stage# role cause guard input facts place cut_file cut_line)",
        entry->position, rule_number, rule.stage, rule.role, cause, entry->guard, input,
        facts_of(entry, cause, input), replaced(frame, "\", line ", ":"),
        found(entry->text, "  # (\\S+):\\d+ in "), found(entry->text, "  # \\S+(:\\d+) in "));
}

/* A rule that holds only for some functions leaves the next that matches as another candidate. */
static void entry_read(struct reading *record, size_t position, const char *text)
{
    const char *guard =
        found(text, "^\\s*+(?:!?[\\d/]++: )?(.*?)(?<! )(?: {2,}+#| ++\\(HINT: | *+(?:\\n|\\z))");
    struct entry entry = {number((int64_t)position), text, guard_as_shown(guard)};
    const char *judged = judged_text(entry.guard, text);
    struct guard_rules rules = guard_rules_of(record);
    for (size_t i = 0; i < rules.count; i++) {
        struct guard_rule rule = rules.all[i];
        if (!matches(judged, rule.pattern))
            continue;
        guard_tell(record, &entry, number((int64_t)i), rule, found(judged, rule.pattern));
        if (!rule.role)
            return;
    }
    guard_tell(record, &entry, NULL, (struct guard_rule){"unknown", "2"}, NULL);
}

static void entries_read(struct reading *record, const char *text, const char *pattern)
{
    struct search entries = search_of(span_of(text), pattern);
    for (size_t i = 0; i < MOST_ENTRIES && search_next(&entries); i++)
        entry_read(record, i, copy_of(search_part(&entries)));
}

/* From 2.13 a single reason is bare text, although it is labelled as JSON. */
static void artifact_read(const struct torch_record *torch)
{
    const char *text = torch_text(torch);
    struct members entries = members_of(span_of(starts(text, "[") ? text : NULL));
    if (text && !entries.bracket)
        entry_read(torch->record, 0, text);
    for (size_t i = 0; i < entries.count && i < MOST_ENTRIES; i++)
        if (is_string(item_json(entries, i)))
            entry_read(torch->record, i, item(entries, i));
    FACT(torch->record, "recompile(trust#)", TRUST_RECORD);
}

static void message_read(const struct torch_record *torch)
{
    const char *text = torch->message;
    entries_read(torch->record, text,
                 "\\n *+- (?! |User stack)(.*+(?:\\n(?! *+- (?! |User stack)).*+)*+)");
    FACT(torch->record, "recompile(trust# name file line#)", TRUST_MESSAGE,
         found(text, "^Recompiling function (<[^>\\n]*>|\\S+)"),
         found(text, "(?m)\\A\\S+ \\S+ (?:<[^>\\n]*>|\\S+) in (.*?)(?::\\d+)?$"),
         found(text, "(?m)\\A.*:(\\d+)$"));
}

static void limit_read(const struct torch_record *torch)
{
    const char *text = torch->message;
    entries_read(torch->record, text, "last reason: (.*+(?:\\n(?!To log all).*+)*+)");
    FACT(torch->record, "recompile(trust# name file line# at_limit#)", TRUST_PASSING,
         found(text, "function: (*COMMIT)'(.*?)'"),
         found(text, "function: (*COMMIT).*? \\((*COMMIT)(.*):\\d+\\)"),
         found(text, "function: (*COMMIT).*:(\\d+)\\)"), flag(true));
    const char *limit = found(text, "^[^\\n(]*\\((\\d{1,18})\\)");
    if (!torch->compile_id)
        FACT(torch->record, "unnumbered_limit(limit_size#)", limit);
    FACT(torch->record, "recompile_room(limit_name limit used)",
         found(text, "^\\S+ hit config\\.(\\w{1,60}_limit) "), limit, limit);
}

/*
 * The metrics tell the nearer of the two limits, and how much of it the function has now used. One
 * is on its entries, and one on all its compiles. A refused compile has no count of entries.
 */
static void room_read(const struct torch_record *torch)
{
    double earlier = amount(found(torch->compile_id, "/(\\d{1,9})$"));
    if (!earlier)
        return;
    struct members metrics = torch->body;
    struct members config = members_of(span_of(member(metrics, "dynamo_config")));
    const char *name = member(config, "recompile_limit") ? "recompile_limit" : "cache_size_limit";
    const char *limit = member(config, name);
    const char *entries = member(metrics, "cache_size");
    double used = entries ? amount(entries) + 1 : amount(limit);
    const char *overall = member(config, JOIN("accumulated_", name));
    if (overall && (earlier >= amount(overall) ||
                    (entries && amount(overall) - earlier - 1 < amount(limit) - used))) {
        name = JOIN("accumulated_", name);
        limit = overall;
        used = earlier < amount(overall) ? earlier + 1 : amount(overall);
    } else if (!entries && !matches(member(metrics, "fail_type"), "Limit") &&
               !matches(member(metrics, "fail_reason"), "^" TORCH_LIMIT_REASON)) {
        limit = NULL;
    }
    limit = found(limit, "^\\d{1,18}\\z");
    FACT(torch->record, "recompile_room(limit_name limit used is_static#)", limit ? name : NULL,
         limit, limit ? whole_number(used) : NULL,
         flag(is(member(config, "automatic_dynamic_shapes"), "0") &&
              is(member(config, "assume_static_by_default"), "1")));
}

/* What the hook saw of torch.compiler.set_stance(). A refusal's reason is its first failed guard.
 */
static void stance_read(const struct torch_record *torch)
{
    FACT(torch->record, "d_stances(kind name file line# reason)", torch->name,
         member(torch->data, "name"), member(torch->data, "file"), member(torch->data, "line"),
         without_addresses(found(first_part(torch_text(torch), JUDGED_TEXT),
                                 "^(?:!?[\\d/]+: )?(.+?)(?:  +#|\\n|\\z)")));
}

/* Why compiled autograd captured again. */
static void capture_read(const struct torch_record *torch)
{
    struct members reasons = members_of(span_of(torch_text(torch)));
    struct buf lines = {0};
    if (torch->is_message && !is(torch->name, "compiled_autograd_verbose"))
        return;
    for (size_t i = 0; i < reasons.count; i++)
        buf_printf(&lines, "%s%s", i ? "\n" : "", FIRST(text_of(reasons.all[i].value), ""));
    FACT(torch->record, "d_capture_reasons(trust# reason)",
         torch->is_message ? TRUST_MESSAGE : TRUST_RECORD,
         without_addresses(
             replaced(reasons.count ? built(&lines) : torch_text(torch), "(?m)^!\\d+: ", "")));
}

const struct torch_reader torch_recompiles[] = {
    {artifact_read, "recompile_reasons"},
    {message_read, .form = MESSAGE_RECOMPILE},
    {limit_read, .form = MESSAGE_LIMIT},
    {guard_tree_read, "dynamo_cpp_guards_str"},
    {room_read, "compilation_metrics"},
    {stance_read, "recompile_refused eager_stance"},
    {capture_read, "compiled_autograd_compile_reasons", .message = "Cache miss due to *"},
    {0},
};
