/* cudagraphs.c: what a compile that asked for CUDA graphs got, and why not. */
#include "daemon/producers/torch/torch.h"

#define LAST_FILE "(?s)^.*File \"([^\\n]*)\", line"
#define LAST_LINE "(?s)^.*File \"[^\\n]*\", line (\\d+)"

/* The metrics and the messages have one text. */
void torch_skip_tell(struct reading *record, const char *trust, const char *text)
{
    static const char *const causes[][2] = {
        {"*re-recording*", "rerecord_limit"},   {"*mutat*", "mutated_inputs"},
        {"cpu device*", "cpu_tensor"},          {"multiple devices*", "several_devices"},
        {"*symbolic shape*", "dynamic_shapes"}, {"*incompatible op*", "incompatible_op"},
        {"*cpp wrapper*", "cpp_wrapper"},       {"*", "unknown"},
    };
    const char *reason = without_addresses(found(
        text,
        "^(?:(?:skipp|disabl)ing cudagraphs? due to )*(.*?)(?:\\.? Found from|\\.?(?:\\n|\\z))"));
    size_t i = 0;
    if (!reason)
        return;
    while (!is_like(reason, causes[i][0]))
        i++;
    FACT(record, "d_cudagraph_skips(trust# cause reason file line#)", trust, causes[i][1], reason,
         found(text, LAST_FILE), found(text, LAST_LINE));
}

static void skip_read(const struct torch_record *torch)
{
    if ((torch->form == MESSAGE_CUDAGRAPH_SKIP && holds(torch->message, "due to ")) ||
        (is(torch->name, "cudagraphs") &&
         matches(torch->message, "^(?:skipp|disabl)ing cudagraphs? (?:for backward )?due to ")))
        torch_skip_tell(torch->record, TRUST_MESSAGE, torch->message);
}

/* At run time a message has its compile's id in its text. */
static void activity_tell(const struct torch_record *torch, const char *activity,
                          const char *reason)
{
    const char *text = torch->message;
    FACT(torch->record, "place(compile_id manner)",
         FIRST(torch->compile_id, found(text, "^\\[([!\\d/]+)\\] ")), "message");
    FACT(torch->record, "d_cudagraphs(trust# activity partitions# reason file line#)",
         TRUST_MESSAGE, activity,
         found(text, "^Created \\d+ graph partitions: (\\d+) cudagraphable"),
         without_addresses(reason), found(text, LAST_FILE), found(text, LAST_LINE));
}

static void activity_read(const struct torch_record *torch)
{
    const char *text = torch->message;
    if (!is(torch->name, "cudagraphs"))
        return;
    if (is_like(text, "Created * graph partitions: *"))
        activity_tell(torch, "partitioned", NULL);
    else if (matches(text, "^ *\\w+: reason="))
        activity_tell(torch, "split", found(text, ": reason=(.*?), ir="));
    else if (holds(text, "Recording cudagraph tree for symint key"))
        activity_tell(torch, "new size", "a new input size");
    else if (holds(text, "Re-recording function="))
        activity_tell(torch, "again", found(text, ", reason=([^.\\n]*)"));
    else if (matches(text, "^ *File \""))
        FACT(torch->record, "split_frame(new_file new_line#)", found(text, "File \"(.*)\", line"),
             found(text, "\", line (\\d+)"));
}

/* The hook's word on why a recording begins. */
static void recording_read(const struct torch_record *torch)
{
    static const char *const reasons[][3] = {
        {"size", "new size", "a new input size"},
        {"moved", "again", "a parameter or buffer was replaced"},
        {"weights", "again", "other parameters or buffers"},
        {"place", "again", "another place in the step"},
        {"no_backward", "again", "the last call's backward pass had not run"},
        {"outputs", "again", "the outputs of earlier CUDA graphs moved, or lived for another time"},
    };
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) {
        if (!is(member(torch->data, "why"), reasons[i][0]))
            continue;
        FACT(torch->record, "place(compile_id manner)", member(torch->data, "compile_id"),
             "message");
        FACT(torch->record, "d_cudagraphs(why activity reason)", reasons[i][0], reasons[i][1],
             reasons[i][2]);
    }
}

/* PyTorch warns of each size after the eighth, with the count so far. */
static void sizes_read(const struct torch_record *torch)
{
    FACT(torch->record, "d_cudagraph_sizes(sizes#)",
         found(torch->message, "(\\d+) distinct sizes"));
}

/* A cache hit logs nothing of partitions, but it does log the code that calls them. */
static void code_read(const struct torch_record *torch)
{
    const char *code = torch_text(torch);
    const char *runner = code ? strstr(code, "\nclass Runner:\n") : NULL;
    const char *listed = found(runner, "\nrunner = Runner\\(partitions=(\\[.*\\])\\)");
    int64_t count = 0;
    if (!listed)
        return;
    for (const char *each = listed; (each = strstr(each, "partition_")); each++)
        count++;
    FACT(torch->record, "d_torch_partitions(partitions# operation)", number(count),
         count ? found(runner, "(?m)^ ++# .*Original ATen: \\[([\\w.]{1,200})"
                               "|^ ++(?:\\w+ = )?(cpp_fused\\w{0,200})\\(")
               : NULL);
}

const struct torch_reader torch_cudagraphs[] = {
    {code_read, "inductor_output_code"}, {recording_read, "cudagraph_recording"},
    {skip_read, .message = "[sd]*"},     {sizes_read, .form = MESSAGE_CUDAGRAPH_SIZES},
    {activity_read, .message = "*"},     {0},
};
