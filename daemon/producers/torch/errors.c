/* errors.c: failed compiles, failed exports and exceptions, each with its cause in one line. */
#include "daemon/producers/torch/failure.h"
#include "daemon/producers/torch/torch.h"

/* The frames that made the graph's node, where a message lists them. */
static const char *traced_frames(const char *text)
{
    return FIRST(
        JOIN(" ", found(text, "subsequent run\\. Stack trace: (File .*+\\n?(?: .*+\\n?)*+)")),
        found(text, "from user code: *+\\n((?: .*+\\n?)*+)"),
        found(text, "(?:User stack|Found from |Original traceback): *+\\n((?: .*+\\n?)*+)"));
}

/* Dynamo lists the frames that it was tracing. Only an exception's own frames are the program's. */
static void traceback_tell(struct reading *record, const char *text)
{
    const char *traced = traced_frames(text);
    struct traceback stack = torch_traceback_of(FIRST(traced, text));
    /* If all that was traced is a library's, the user's line is the one that called it. */
    if (traced && !stack.users.file)
        stack.users = torch_traceback_of(text).users;
    if (stack.outside.file || stack.users.file)
        FACT(record, "d_torch_tracebacks(is_traced# file line# function user_file user_line#)",
             flag(traced), stack.outside.file, stack.outside.line, stack.outside.function,
             stack.users.file, stack.users.line);
}

static void failure_tell(struct reading *record, struct failure failure)
{
    const char *text = failure_ends(failure.message);
    traceback_tell(record, FIRST(failure.traceback, failure.message));
    if (failure.message)
        FACT(record, "explanation(message gist hint link symbol clues)", failure.message,
             failure_gist(failure.message),
             FIRST(found(text, TORCH_HINT),
                   found(text, "\\. ((?:To prevent overwriting|If you need gradient accumulation"
                               "|Reducing block sizes).{1,600})")),
             found(text, TORCH_LINK), found(text, "\\bu\\d+\\b"), failure_clues(failure));
}

void torch_error_explain(struct reading *record, const char *message, const char *traceback)
{
    failure_tell(record, (struct failure){.message = message, .traceback = traceback});
}

static void dynamo_error_read(const struct torch_record *torch)
{
    const char *text = torch_text(torch);
    const char *clues = failure_clues((struct failure){
        .message = found(text, "(?ms)^torch\\.[\\w.]++: (.*)"), .traceback = text});
    traceback_tell(torch->record, text);
    if (clues)
        FACT(torch->record, "d_torch_traceback_clues(clues)", clues);
}

/* Under fullgraph=True, suppress_errors has no effect. Only the hook can tell. */
static void fullgraph_read(const struct torch_record *torch)
{
    const char *is_fullgraph = member(torch->body, "fullgraph");
    if (is_fullgraph)
        FACT(torch->record, "fullgraph(is_fullgraph#)", is_fullgraph);
}

static void code_read(const struct torch_record *torch)
{
    FACT(torch->record, "d_torch_code_files(file)",
         FIRST(member(torch->body, "file_path"), member(torch->body, "filename")));
}

/* A text log has the traceback of a failure that PyTorch ran on after. */
static void refusal_read(const struct torch_record *torch)
{
    const char *text = torch->message;
    const char *raised =
        FIRST(found(text, "(?ms)^(torch\\.[\\w.]+: .*?)(?:\\n\\n[^ \\n]|\\s*\\z)"),
              found(text, "(?ms)^(\\w[\\w.]*(?:Error|Exception): .*?)(?:\\n\\n[^ \\n]|\\s*\\z)"));
    if (!torch_is_text_log(torch) || matches(raised, "^[\\w.]*Limit|^\\S+ " TORCH_LIMIT_REASON))
        return;
    const char *message = found(raised, "(?s): (.*)");
    torch_error_explain(torch->record, message, payload_of(torch->record));
    FACT(torch->record, "refusal(severity type file line# function new_fail_reason)",
         matches(raised, "^[\\w.]*Unsupported:") ? "warning" : "error", found(raised, "(\\w+):"),
         found(text, "^\\S+ \\S+ (?:<[^>\\n]*>|\\S+) (.*) line \\d+"),
         found(text, "^.* line (\\d+)"), found(text, "^\\S+ \\S+ (<[^>\\n]*>|\\S+)"),
         without_addresses(message));
}

/* Outside torch.compile there are no metrics. Draft export logs what it had to guess. */
static void fake_kernel_read(const struct torch_record *torch)
{
    struct members body = torch->body;
    torch_error_explain(
        torch->record,
        JOIN(member(body, "op"), ": ", FIRST(member(body, "reason"), "no fake kernel")), NULL);
    FACT(torch->record, "export_error(type)", torch->name);
}

static void guess_read(const struct torch_record *torch)
{
    struct members body = torch->body;
    torch_stack_tell(torch->record, member_json(body, "user_stack"), 1);
    torch_error_explain(
        torch->record,
        JOIN("Could not guard on the data-dependent expression ", member(body, "expr")), NULL);
    FACT(torch->record, "export_error(type may_be_dynamos#)", "data_dependent_error",
         flag(is(torch->name, "guard_on_data_dependent_error")));
}

/* Any other tracing that fails leaves only its partial graph, whose last comment is the user's
 * line. */
static void partial_graph_read(const struct torch_record *torch)
{
    const char *graph = torch_text(torch);
    const char *reached =
        found(last_part(graph, 1000), "\"Sym\\(([^\"\\n]*\\bu\\d+\\b[^\"\\n]*)\\)\" = .*+\\s*+\\z");
    torch_error_explain(
        torch->record,
        JOIN("Tracing stopped at an exception that the log does not hold. ",
             FIRST(JOIN("It had just reached the data-dependent expression ", reached, ". "), ""),
             "The graph so far is the artifact make_fx_fail_partial."),
        NULL);
    FACT(torch->record, "export_error(type may_be_dynamos# frame_file frame_line# frame_function)",
         "TracingFailed", flag(true), found(graph, "(?s).*# File: ([^\\n]*?):\\d+ in "),
         found(graph, "(?s).*# File: [^\\n]*?:(\\d+) in "),
         found(graph, "(?s).*# File: [^\\n]*?:\\d+ in ([^,\\n]*)"));
}

/*
 * By its files and messages, and not by the lines of source that it quotes. Whatever the program
 * raises in a compiled function passes through eval_frame.py.
 */
static bool involves_a_compiler(const char *traceback)
{
    return matches(traceback,
                   "(?m)^[ |]++File \"[^\"\\n]*?(?:"
                   "/torch/(?:_dynamo(?!/(?:eval_frame|external_utils)\\.py)|_inductor|_functorch"
                   "|_?export|_subclasses|_higher_order_ops|fx|compiler)/"
                   "|/triton/(?:backends|compiler|runtime)/|/jax/_src/|/vllm/compilation/"
                   "|/torchinductor_|/c[a-z2-7]{51}\\.py|<eval_with_key>)") ||
           matches(traceback,
                   "(?m)^(?: ++\\| )?(?! ).*?"
                   "(?:torch\\.(?:_dynamo|_inductor|compile)|CUDAGraphs|JAX has removed)") ||
           holds(torch_traceback_of(traceback).last.file, "/torch/_dynamo/");
}

static void exception_read(const struct torch_record *torch)
{
    const char *type = member(torch->data, "type");
    const char *message = member(torch->data, "message");
    const char *stage = member(torch->data, "stage");
    const char *traceback = torch_text(torch);
    bool uncaught = is(member(torch->data, "uncaught"), "1");
    struct frame made = torch_traceback_of(traced_frames(message)).outside;
    struct frame place = {member(torch->data, "file"), member(torch->data, "line"),
                          member(torch->data, "function")};
    if (made.file)
        place = (struct frame){made.file, made.line, right_trimmed(made.function, " ")};
    struct failure failure = {message,
                              traceback,
                              member(torch->data, "printed"),
                              member(torch->data, "fake_kernels"),
                              is(stage, "compile") && !made.file,
                              is(member(torch->data, "launch_blocking"), "1")};
    failure_tell(torch->record, failure);
    FACT(torch->record,
         "exception(type stage uncaught# in_thread# seems_unrelated# file line# function named "
         "at_limit# while_tracing# is_late# reason)",
         type, is_among(stage, "compile export") ? stage : NULL, flag(uncaught),
         flag(matches(traceback, "call last\\):\\n[ |]*+File \"[^\"\\n]*+\", line \\d++, in "
                                 "_bootstrap_inner\\n")),
         flag(uncaught && !stage && traceback && !involves_a_compiler(traceback)), place.file,
         place.line, place.function,
         FIRST(torch->compile_id, found(message, "\\[(!?\\d+(?:/\\d+){1,2})(?:_\\d+)?\\]")),
         flag(is_like(type, "FailOn*LimitHit") || matches(message, "^\\w+_limit reached")),
         flag(holds(traceback, "proxy_tensor.py")), flag(failure_is_late(failure)),
         without_addresses(message));
}

const struct torch_reader torch_errors[] = {
    {dynamo_error_read, "dynamo_error"},
    {fullgraph_read, "callable"},
    {code_read, "inductor_output_code"},
    {refusal_read, .form = MESSAGE_REFUSAL},
    {fake_kernel_read, "missing_fake_kernel mismatched_fake_kernel"},
    {guess_read, "propagate_real_tensors_provenance guard_on_data_dependent_error"},
    {partial_graph_read, "make_fx_fail_partial"},
    {exception_read, "exception"},
    {0},
};
