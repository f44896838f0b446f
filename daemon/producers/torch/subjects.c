/* subjects.c: whose code a compile is for, where the compiled function's own name does not say. */
#include "common/owner.h"
#include "daemon/producers/torch/torch.h"

static void start_read(const struct torch_record *torch)
{
    struct members stack = members_in(torch->body, "stack");
    const char *function = member(members_of(item_json(stack, stack.count - 1)), "name");
    FACT(torch->record, "subject(function resumed piece)", function,
         found(function, "^(?:torch_dynamo_resume_in_)++(.*?)(?:_at_\\d+)++$"),
         JOIN("after its graph break at line ",
              found(function, "^torch_dynamo_resume_in_.*_at_(\\d+)$")));
}

/* The hook knows what was passed to torch.compile(), and to export() and its like. */
static void callable_read(const struct torch_record *torch)
{
    struct members callable = torch->body;
    struct members caller = members_in(callable, "caller");
    if (is_string(member_json(callable, "name")))
        FACT(torch->record, "subject_named(name is_wrapper# caller_file caller_line# is_direct#)",
             member(callable, "name"), flag(is(member(callable, "wrapper"), "1")),
             member(caller, "filename"), member(caller, "line"), member(caller, "direct"));
}

static void entry_subject_read(const struct torch_record *torch)
{
    FACT(torch->record, "entry_named(new_name new_file new_line#)", member(torch->data, "name"),
         member(torch->data, "file"), member(torch->data, "line"));
}

/* A record has a stack where it has no compile id. */
static void entry_stack_read(const struct torch_record *torch)
{
    if (torch->compile_id)
        return;
    torch_stack_tell(torch->record, member_json(torch->data, "stack"), TORCH_MOST_FRAMES);
    FACT(torch->record, "entry_stack(is_guards#)", flag(is(torch->name, "dynamo_cpp_guards_str")));
}

/* A saved trace has only the graph, whose comments give the function of each operation. */
static void entry_graph_read(const struct torch_record *torch)
{
    struct search place =
        search_of(span_of(torch_text(torch)), "# File: ([^\\n]{1,4096}?):(\\d+) in ([^,\\s]+)");
    struct frame first = {0};
    for (bool is_outside = false; !is_outside && search_next(&place);) {
        struct span file = search_group(&place, 1);
        is_outside = file_owner(file.data, file.len) <= OWNER_LIBRARY;
        if (is_outside || !first.file)
            first = (struct frame){copy_of(file), copy_of(search_group(&place, 2)),
                                   copy_of(search_group(&place, 3))};
    }
    if (first.file)
        FACT(torch->record, "entry_named(new_name new_file new_line# is_guess#)", first.function,
             first.file, first.line, flag(true));
}

/* The distinct matches, in order. */
static const char *all_found(const char *text, const char *pattern)
{
    json_t *seen = json_object();
    for (struct search search = search_of(span_of(text), pattern); search_next(&search);)
        json_object_set_new(seen, copy_of(search_part(&search)), json_true());
    return json_text(seen);
}

/* A saved trace has the classes in the guards. */
static void guards_read(const struct torch_record *torch)
{
    const char *guards = torch_text(torch);
    FACT(torch->record, "guards(own_class first_class wrapped_class called)",
         found(guards,
               "framelocals_idx=0\\), (*COMMIT)type=<class '(?!torch\\.Tensor)[^']*\\.(\\w+)'"),
         found(guards, "source=L\\['(?:self'\\]|(?:a|args)'\\]\\[0\\]), (*COMMIT).*<class "
                       "'(?!torch\\.Tensor)[^']*\\.(\\w+)'"),
         found(guards, "source=L\\['fn'\\], (*COMMIT).*<class '(?:(?!functools)[^']*\\.(\\w+))'"),
         all_found(guards, "(?<!\\w)(\\w++)(?:'\\])?\\.__code__"));
}

const struct torch_reader torch_subjects[] = {
    {start_read, "dynamo_start"},
    {callable_read, "callable"},
    {entry_subject_read, "compile_subject"},
    {entry_stack_read, "dynamo_cpp_guards_str vllm_compilation_config"},
    {entry_graph_read, "dynamo_output_graph before_pre_grad_graph aot_inference_graph"},
    {guards_read, "dynamo_cpp_guards_str"},
    {0},
};
