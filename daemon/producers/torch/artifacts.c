/* artifacts.c: the records whose point is their text: graphs, code, guards and traced lines. */
#include "daemon/base/functions/functions.h"
#include "daemon/producers/torch/torch.h"

#include <stdio.h>

/* The first of a stage is the name that its messages get. */
static const struct {
    const char *name;
    const char *stage;
} graphs[] = {
    {"dynamo_output_graph", "dynamo"},         {"aot_joint_graph", "aot_joint"},
    {"aot_forward_graph", "aot_forward"},      {"aot_backward_graph", "aot_backward"},
    {"aot_inference_graph", "aot_inference"},  {"compiled_autograd_graph", "compiled_autograd"},
    {"inductor_post_grad_graph", "post_grad"}, {"after_post_grad_graph", "post_grad"},
    {"inductor_output_code", "output_code"},
};

static const char *stage_of(const char *name)
{
    for (size_t i = 0; i < sizeof graphs / sizeof *graphs; i++)
        if (is(name, graphs[i].name))
            return graphs[i].stage;
    return NULL;
}

static void artifact_read(const struct torch_record *torch)
{
    struct reading *record = torch->record;
    if (is_among(record->kind, "exception autotune") ||
        !(record->has_payload || is(record->kind, "artifact")))
        return;
    const char *dumped =
        is_among(record->kind, "graph_dump dump_file") ? member(torch->body, "name") : NULL;
    const char *stage = stage_of(torch->name);
    FACT(record, "d_artifacts(id# name stage function time_us)", number(record->id),
         FIRST(JOIN(record->kind, ":", dumped), torch->name), stage,
         is(stage, "dynamo") ? found(torch_text(torch), "# File: (*COMMIT).*?:\\d+ in (\\w+)")
                             : NULL,
         NULL);
}

/* Forward and inference graphs have one title, but are logged from different files. */
static const char *aot_name_of(const struct torch_record *torch)
{
    const char *title = found(
        torch->message, "^(?:TRACED GRAPH\\s+=+ )?(Joint|Forward|Backward) graph|^(aot_config) id");
    if (is(title, "Forward"))
        return matches(torch->record->origin, "(?:graph_capture|dispatch_and_compile_graph)\\.py")
                   ? "aot_inference_graph"
                   : "aot_forward_graph";
    return is(title, "Joint")      ? "aot_joint_graph"
           : is(title, "Backward") ? "aot_backward_graph"
           : title                 ? "aot_forward_graph_fw_metadata"
                                   : NULL;
}

/* A message takes the name that the trace gives the same thing. */
static const char *logged_name_of(const struct torch_record *torch)
{
    const char *text = torch->message;
    if (starts(torch->name, "aot_"))
        return aot_name_of(torch);
    if (is(torch->name, "graph_code") && matches(text, "^TRACED GRAPH\\s+=+ __compiled_fn"))
        return "dynamo_output_graph";
    if (starts(torch->name, "compiled_autograd") && starts(text, "TRACED GRAPH"))
        return "compiled_autograd_graph";
    if (is(torch->name, "post_grad_graphs") && starts(text, "TRACED GRAPH"))
        return "inductor_post_grad_graph";
    if (is(torch->name, "output_code") && starts(text, "Output code:"))
        return "inductor_output_code";
    return is(torch->name, "guards") && holds(text, "TREE_GUARD_MANAGER") ? "dynamo_cpp_guards_str"
                                                                          : NULL;
}

static void logged_artifact_read(const struct torch_record *torch)
{
    const char *name = logged_name_of(torch);
    if (name)
        FACT(torch->record, "logged_artifact(id# trust# name stage is_cached#)",
             number(torch->record->id),
             is(torch->name, "compiled_autograd_verbose") ? TRUST_PASSING : TRUST_MESSAGE, name,
             stage_of(name), flag(starts(torch->message, "Forward graph (from cache)")));
}

static const char *short_digest(const char *text)
{
    char hex[17];
    snprintf(hex, sizeof hex, "%016llX",
             (unsigned long long)XXH3_128bits(text, strlen(text)).high64);
    return copy_of(span_of(hex));
}

/* What ranks compare of a graph. Devices, addresses and comments differ between equal ones. */
static void graph_digest_read(const struct torch_record *torch)
{
    if (!member(torch->data, "rank") && !torch->record->rank)
        return;
    const char *noise = constant_of(torch->record, "SELECT pattern FROM d_torch_graph_noise");
    const char *code = without_addresses(replaced(torch_text(torch), noise, ""));
    const char *inputs = found(code, "(?m)^ *def forward\\(.*");
    FACT(torch->record, "d_graph_digests(inputs code)", inputs ? short_digest(inputs) : "",
         code ? short_digest(code) : "");
}

static void collectives_read(const struct torch_record *torch)
{
    struct members ops = members_of(span_of(torch_text(torch)));
    for (size_t i = 0; ops.bracket == '[' && i < ops.count && i < 1 << 20; i++) {
        const char *op = item(ops, i);
        FACT(torch->record, "d_collectives(id# op)", row_id(torch->record, i),
             starts(op, "torch.ops.") ? op + strlen("torch.ops.") : op);
    }
}

static void traced_read(const struct torch_record *torch)
{
    const char *text = torch->message;
    const char *attempt = FIRST(member(torch->data, "attempt"), "0");
    if (is(torch->name, "trace_bytecode"))
        FACT(torch->record, "traced_instruction(attempt# op)", attempt,
             found(text, "^TRACE (\\S+)"));
    if (!is(torch->name, "trace_source") || !starts(text, "TRACE starts_line "))
        return;
    const char *source = strchr(text, '\n');
    FACT(torch->record, "d_traced_lines(id# attempt# depth# file line# function source)",
         number(torch->record->id), attempt,
         FIRST(found(text, "^.*\\(inline depth: (\\d+)\\)"), "0"),
         found(text, "^TRACE starts_line (.*?):\\d+ in "), found(text, "^.*?:(\\d+) in "),
         found(text, "^.*?:\\d+ in (\\S+)"),
         right_trimmed(source ? source + strspn(source, "\t\n ") : NULL, "\t\n "));
}

const struct torch_reader torch_artifacts[] = {
    {artifact_read, "*"},
    {logged_artifact_read, .message = "*"},
    {graph_digest_read, "dynamo_output_graph"},
    {collectives_read, "inductor_collective_schedule"},
    {traced_read, .message = "TRACE *"},
    {0},
};
