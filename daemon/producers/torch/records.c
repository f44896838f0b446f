/* records.c: reads what every PyTorch record has, and hands it to the readers that declare it. */
#include "daemon/producers/producers.h"
#include "daemon/producers/torch/pair.h"
#include "daemon/producers/torch/torch.h"

enum news {
    NEWS_RANK,
    NEWS_MESSAGES
};

/* A later PyTorch may rename a record, and its answers would just be absent. So others are counted.
 */
#define KNOWN_NAMES                                                                                \
    "(?x) _BYTECODE$ | ^(?:"                                                                       \
    "str | str_table | exception | callable | autotune | compile_subject | compiler_import"        \
    "| cpp_build | link | export | torch_version | recompile_refused | eager_stance"               \
    "| calls | counted | cudagraph_recording"                                                      \
    "| (?:bwd_|aot_autograd_backward_)?compilation_metrics(?:_runtime)?"                           \
    "| dynamo_(?:start|output_graph|guards|cpp_guards_str|error|graph_break_reason|side_effects)"  \
    "| recompile_reasons | dynamo_cache_(?:entries|bypass|exception) | precompile_cache_bypass"    \
    "| (?:aotautograd|fx_graph)_cache_(?:hit|miss|bypass|hash|pickle_failure)"                     \
    "| fx_graph_(?:bundled_cache_hit|runnable) | [gp][eu]t_\\w+_code_state | graph_execution"      \
    "| aot_\\w+ | inductor_\\w+ | (?:before|after)_\\w+ | compiled_\\w+ | backward_\\w+"           \
    "| \\w+_wrapper | runtime_wrapper_orchestration | optimize_ddp_\\w+ | graph_dump | dump_file"  \
    "| exported_program | create_\\w*symbol | expression_created | guard_added"                    \
    "| symbolic_shape_specialization | guard_on_data_dependent_error | propagate_real_tensors\\w*" \
    "| mis(?:sing|matched)_fake_kernel | make_fx_fail_partial | torch\\._functorch\\.config"       \
    "| triton_kernel_info | compiler_collective | compile_worker(?:_status|_sidecar_death)?"       \
    "| eager_compile_backwards_failure | vllm_\\w+"                                                \
    ")$"

static const struct torch_reader *const topics[] = {
    torch_subjects,    torch_artifacts,  torch_caches,     torch_vllm,    torch_metrics,
    torch_breaks,      torch_recompiles, torch_cudagraphs, torch_kernels, torch_sizes,
    torch_graph_sizes, torch_incidents,  torch_errors,     torch_calls,
};

const char *torch_text(const struct torch_record *torch)
{
    return torch->is_message ? torch->message : payload_of(torch->record);
}

bool torch_is_text_log(const struct torch_record *torch)
{
    return is(member(members_of(span_of(torch->record->context)), "format"), "torch_logs");
}

static void readers_call(const struct torch_record *torch, const struct torch_reader *reader)
{
    for (; reader->read; reader++)
        if (torch->is_message
                ? (reader->form ? reader->form == torch->form
                                : reader->message && is_like(torch->message, reader->message))
                : reader->names && (is(reader->names, "*") || is_among(torch->name, reader->names)))
            reader->read(torch);
}

static const char *compile_id_of(struct members data)
{
    const char *capture = JOIN("!", member(data, "compiled_autograd_id"));
    const char *frame = JOIN(member(data, "frame_id"), "/", member(data, "frame_compile_id"));
    return FIRST(JOIN(capture, "/", frame), frame, capture);
}

/* A text log's gaps follow from which messages it was seen to have. */
static void message_note(const struct torch_record *torch)
{
    const char *fact = is(torch->name, "graph_breaks")                          ? "graph_breaks"
                       : is_among(torch->name, "recompiles recompiles_verbose") ? "recompiles"
                       : torch->form == MESSAGE_START                           ? "starts"
                                                                                : NULL;
    if (fact)
        FACT(torch->record, "d_torch_log_facts(fact)", fact);
    if (is_news(torch->record, NEWS_MESSAGES))
        FACT(torch->record, "has_messages(fact)", "messages");
}

/* The records that the importer of text logs writes, and the hook in the same form. */
static void printed_read(struct torch_record *torch)
{
    struct reading *record = torch->record;
    bool continues = record->is_flawed && amount(member(torch->data, "replaces"));
    if (continues)
        FACT(record, "record_continued(kind)", record->kind);
    if (member_json(torch->data, "repeated").data)
        FACT(record, "d_torch_log_facts(fact)", "folded");
    torch->compile_id = member(torch->data, "compile_id");
    torch->is_message = is(record->kind, "log");
    if (!torch->is_message)
        return;
    torch->name = member(torch->data, "artifact");
    torch->message = continues ? member(torch->data, "whole") : payload_of(record);
    torch->form = message_in(torch->message);
    message_note(torch);
}

static void names_read(const struct torch_record *torch)
{
    struct members table = members_in(torch->data, "strings");
    for (size_t i = 0; i < table.count || (!i && is(torch->name, "str")); i++) {
        struct members pair = table.count ? members_of(table.all[i].value) : torch->body;
        if (item(pair, 1))
            FACT(torch->record, "d_torch_names(name text)", JOIN("str ", item(pair, 1)),
                 item(pair, 0));
    }
}

static void torch_read(struct reading *record)
{
    const char *kind = record->kind;
    if (is_among(kind, "describe_source describe_storage describe_tensor guard_added_fast"))
        return;
    struct torch_record torch = {record, data_of(record), kind, compile_id_of(data_of(record))};
    /* A record has no rank before init_process_group, so the first one that does speaks for all. */
    if (is_integer(member_json(torch.data, "rank")) && is_news(record, NEWS_RANK))
        FACT(record, "rank(rank#)", member(torch.data, "rank"));
    if (is(kind, "chromium_event")) {
        torch_span_read(&torch);
        return;
    }
    torch.body = members_in(torch.data, kind);
    if (is_among(kind, "str str_table")) {
        names_read(&torch);
        return;
    }

    if (is(kind, "artifact"))
        torch.name = FIRST(member(torch.body, "name"), kind);
    if (is_among(kind, "log exception autotune"))
        printed_read(&torch);
    if (!torch.is_message && !matches(first_part(torch.name, 200), KNOWN_NAMES))
        FACT(record, "unknown_record(name)", first_part(torch.name, 200));
    readers_call(&torch, torch_steps);
    FACT(record, "place(compile_id manner)", torch.compile_id,
         torch.is_message                    ? "message"
         : is(kind, "dynamo_cpp_guards_str") ? "seals"
                                             : NULL);
    for (size_t i = 0; i < sizeof topics / sizeof(struct torch_reader *); i++)
        readers_call(&torch, topics[i]);
}

const struct extractor torch_extractor = {"torch", NULL, torch_read, pairing_define};
