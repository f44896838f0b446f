/* steps.c: the records and messages that begin and end compiles. rules/compiles.sql takes the
 * steps. */
#include "daemon/producers/torch/torch.h"

static void start_read(const struct torch_record *torch)
{
    torch_stack_tell(torch->record, member_json(torch->body, "stack"), TORCH_MOST_FRAMES);
    FACT(torch->record, "dynamo_start(compile_id)", torch->compile_id);
}

/* With a trace beside them, as under the hook, messages add no compile. */
static void step_tell(const struct torch_record *torch, const char *step)
{
    const char *text = torch->message;
    if (!torch_is_text_log(torch))
        return;
    FACT(torch->record, "logged_step(step compile_id new_name new_file new_line#)", step,
         torch->compile_id,
         found(text,
               "(?:start compiling|start tracing|CONVERT) (<[^>\\n]*>|\\S+)|function: '(.*?)'"),
         found(text, "(?m)start (?:compiling|tracing) (?:<[^>\\n]*>|\\S+) (.*?):\\d+(?:,|$)"
                     "|function: .*? \\((.*):\\d+\\)"),
         found(text, "(?m)start (?:compiling|tracing) .*?:(\\d+)(?:,|$)|:(\\d+)\\)$|CONVERT .* "
                     "line (\\d+)"));
}

static void logged_start_read(const struct torch_record *torch)
{
    if (!starts(torch->message, "Step") || !amount(member(torch->data, "attempt")))
        step_tell(torch, "start");
}

static void logged_end_read(const struct torch_record *torch)
{
    step_tell(torch, "end");
}

static void logged_skip_read(const struct torch_record *torch)
{
    step_tell(torch, "skip");
}

static void logged_limit_read(const struct torch_record *torch)
{
    step_tell(torch, "limit");
}

static void logged_refusal_read(const struct torch_record *torch)
{
    step_tell(torch, "refusal");
}

const struct torch_reader torch_steps[] = {
    {start_read, "dynamo_start"},
    {logged_start_read, .form = MESSAGE_START},
    {logged_start_read, .message = "Step 1: torchdynamo start tracing *"},
    {logged_end_read, .message = "Step 2: done compiler function*"},
    {logged_end_read, .message = "GUARDS:*"},
    {logged_end_read, .message = "produce_guards"},
    {logged_skip_read, .message = "Skipping frame *"},
    {logged_limit_read, .form = MESSAGE_LIMIT},
    {logged_refusal_read, .form = MESSAGE_REFUSAL},
    {0},
};
