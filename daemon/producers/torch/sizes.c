/* sizes.c: symbolic sizes: which were fixed, which come from data, and which a profile knew. */
#include "daemon/producers/torch/torch.h"

/* Outside Dynamo there is no user's stack, only the whole one. */
static void specialization_read(const struct torch_record *torch)
{
    struct members body = torch->body;
    bool is_traced = members_in(body, "user_stack").count;
    torch_stack_tell(torch->record, member_json(body, is_traced ? "user_stack" : "stack"),
                     is_traced ? 1 : TORCH_MOST_FRAMES);
    FACT(torch->record, "specialization(is_traced# symbol value sources reason)", flag(is_traced),
         member(body, "symbol"), member(body, "value"), member(body, "sources"),
         without_addresses(member(body, "reason")));
}

static void replacement_read(const struct torch_record *torch)
{
    const char *text = torch->message;
    if (matches(text, "^\\S+ \\S+ = -?\\d+ \\("))
        FACT(torch->record, "d_specializations(trust# symbol value reason)", TRUST_MESSAGE,
             found(text, "^\\S+ (\\S+)"), found(text, " = (\\S+)"), found(text, "\\((\\w+)\\)"));
}

static void unbacked_read(const struct torch_record *torch)
{
    torch_stack_tell(torch->record, member_json(torch->body, "user_stack"), 1);
    FACT(torch->record, "unbacked_size(symbol)", member(torch->body, "symbol"));
}

/* What a dynamic size or number was in this call, which the guards do not show. */
static void symbol_read(const struct torch_record *torch)
{
    struct members body = torch->body;
    const char *source = member(body, "source");
    if (matches(source, "^[LG]\\[[^\\t\\n]{1,400}\\z") && !holds(source, "._base."))
        FACT(torch->record, "symbol(line)",
             JOIN(source, "\tseen\t", found(member(body, "val"), "^[-+.\\w]{1,40}\\z"), "\n"));
}

static void profile_read(const struct torch_record *torch)
{
    if (is_like(torch->name, "get_*_code_state"))
        FACT(torch->record, "d_profiles(sources)",
             found(torch_text(torch), "TORCH_COMPILE_DYNAMIC_SOURCES=\"([^\\n]{1,9999})\""));
}

const struct torch_reader torch_sizes[] = {
    {specialization_read, "symbolic_shape_specialization"},
    {replacement_read, .message = "set_replacement *"},
    {unbacked_read, "create_unbacked_symbol"},
    {symbol_read, "create_symbol"},
    {profile_read, "*"},
    {0},
};
