/*
 * clues.c: the names, files and numbers in a failure, for clues/torch.sql and for the sentences of
 * causes/failures.sql. It names a `cause` only where that takes the frames as well as the message.
 */
#include "common/owner.h"
#include "daemon/producers/torch/failure.h"
#include "daemon/producers/torch/torch.h"

#define SLASH "[/\\\\]++"
#define CACHE_NAMES                                                                                \
    "torchinductor|inductor_cache|\\.triton|triton_cache|torch_compile_cache|fxgraph|aotautograd"  \
    "|" SLASH "(?:c[a-z2-7]{51}\\.|[A-Z2-7]{52}|[\\da-f]{64})"

static bool is_generated(const char *file)
{
    return file && file_is_generated(file, strlen(file));
}

/* The innermost frame in code that the compiler wrote, which `ran` unless it called a user's or
 * library's. */
static void code_put(json_t *clues, const char *traceback)
{
    struct search frames = search_of(
        span_of(traceback), "(?m)^[ |]++File \"(.*)\", line \\d++, in (.*)(?:\\n[ |]{4,}+(.*))?");
    const char *file = NULL;
    const char *statement = NULL;
    bool runs = false;
    while (search_next(&frames)) {
        struct span path = search_group(&frames, 1);
        if (file_is_generated(path.data, path.len)) {
            file = copy_of(path);
            runs = !is(copy_of(search_group(&frames, 2)), "<module>");
            statement = first_part(copy_of(search_group(&frames, 3)), 2000);
        } else if (file_owner(path.data, path.len) <= OWNER_LIBRARY) {
            runs = false;
        }
    }
    json_put(clues, "code", file);
    json_put(clues, "kernel", found(statement, "\\b(?:triton|cpp)_\\w*fused\\w*+"));
    if (!runs)
        return;
    json_put(clues, "ran", "1");
    json_put(clues, "operator", found(statement, "torch\\.ops\\.(\\w++\\.\\w++)"));
    if (matches(statement, " = args$"))
        json_put(clues, "seems_stale", "1");
}

static void strides_put(json_t *clues, struct failure failure)
{
    if (!matches(failure.message, "^(?:\\w+: )?(?:expected size \\d+==|wrong number of dimensions)|"
                                  "\\nError in op: "))
        return;
    const char *op = FIRST(found(failure.message, "in op: torch\\.ops\\.(\\w++\\.\\w++)"),
                           json_string_value(json_object_get(clues, "operator")));
    const char *copy = op ? copy_of(span_of(op)) : NULL;
    bool is_custom =
        copy && !matches(copy, "^(?:aten|prims|inductor|mkldnn|mkl|onednn|_c10d\\w*)\\.");
    json_put(clues, "operator", copy);
    json_put(clues, "cause", is_custom ? "fake_kernel_wrong" : "layout_mismatch");
    if (is_custom)
        json_put(clues, "fake_kernel", member(members_of(span_of(failure.fake_kernels)), copy));
}

static void kernel_put(json_t *clues, struct failure failure)
{
    const char *text = failure.message;
    const char *kernel = found(text, "\\btriton_[a-z]{3}_fused\\w*+");
    json_put(clues, "kernel", kernel);
    json_put(clues, "required", found(text, "out of resource: .*?Required: (\\d{1,15})"));
    json_put(clues, "available", found(text, "out of resource: .*?Hardware limit: ?(\\d{1,15})"));
    /* Only of these two can the user set the block sizes. */
    if (matches(text, "out of resource: triton_\\w*flex_attention"))
        json_put(clues, "template", "flex_attention");
    else if (holds(text, "out of resource: ") && !kernel && !holds(text, "triton configs") &&
             failure.traceback && !holds(failure.traceback, "_inductor"))
        json_put(clues, "own_kernel", "Triton");
    json_put(clues, "operator", found(text, "(?m)^  target: (\\w++\\.\\w++)"));
    if (!matches(text, "(?:^|\\w: )at \\d++:\\d++: ?\\n"))
        return;
    json_put(clues, "reason", failure_of_kernel(failure.traceback));
    json_put(clues, "otherwise",
             kernel || matches(text, "def triton_\\w*\\(|\\btmp\\d+ = ") ? "generated_code"
                                                                         : "kernel_source");
}

static void compiler_put(json_t *clues, const char *message, const char *printed)
{
    const char *output = holds(message, "C++ compile error") ? strstr(message, "\nOutput:") : NULL;
    const char *error = FIRST(failure_of_compiler(output), printed);
    const char *header =
        FIRST(found(error, "^.*?([\\w./+-]++): No such file"), found(error, "^.*?'(.*?)' file not"),
              found(error, "^.*?include file:? '(.*?)'"));
    const char *library =
        FIRST(JOIN("lib", found(error, "^.*?find (?:library )?-l(\\w[\\w+-]*)"), ".so"),
              found(error, "^.*?find -l:([\\w.+-]*\\w)"));
    if (matches(header, "\\.h\\w*$"))
        json_put(clues, is(header, "Python.h") ? "python_header" : "header", header);
    json_put(clues, "library", library);
    if (printed)
        json_put(clues, "reason",
                 JOIN(failure_gist(message), ": ", first_part(failure_complaint(printed), 400)));
    json_put(clues, "mute", printed ? NULL : found(failure_gist(message), "^(\\S+) returned exit"));
    if (matches(message,
                "InvalidCxxCompiler|No working C\\+\\+ compiler|Compiler: \\S+ is not found"))
        json_put(clues, "variable", "CXX");
    else if (holds(message, "Failed to find C compiler"))
        json_put(clues, "variable", "CC");

    /* An error in a header can be the fault of either. */
    if (!output || header || matches(error, "^.*?(?:fatal|internal compiler) error") ||
        !is_generated(found(error, "^(.*?\\.(?:cpp|cu))[:(]\\d")))
        return;
    json_put(clues, "cause", "generated_code");
    json_put(clues, "code", found(error, "^(.*?\\.(?:cpp|cu))[:(]\\d"));
    json_put(clues, "quoted", found(error, "\\n *+(?:\\d++ \\| *+)?(\\S.{5,400})"));
}

/* Inductor uses Triton's internals, which change with each release. */
static void version_put(json_t *clues, const char *message)
{
    const char *lacked = found(
        message, "^(?:backend='inductor' raised:\\s*+)?(?:Import|Attribute)Error: "
                 "(?|cannot import name '(\\w++)' from 'triton|(?:module 'triton[\\w.]*+'|(?:type "
                 "object )?'(?:CompiledKernel|KernelMetadata|ASTSource)'(?: object)?) has no "
                 "attribute '(\\w++)')");
    json_put(clues, "lacked", lacked);
    json_put(clues, "cause", lacked ? "toolchain" : NULL);
}

static void cache_put(json_t *clues, const char *message, const char *traceback)
{
    const char *last =
        found(last_part(traceback, 20000),
              "(?s)^.*File \"([^\"\\n]*?(?:_inductor|_functorch|triton|compilation)" SLASH
              "[^\"\\n]*)\"");
    bool in_cache = matches(last, "(?:cache|cache_dir_utils|caching|triton_bundler)\\.py$");
    /* A worker's message ends with what it raised. */
    const char *raised = holds(message, "in a subprocess:") ? failure_gist(message) : message;
    const char *unloadable = found(raised, "(?<!\\S)(/\\S+?\\.so): (?:file too short|invalid ELF)");
    const char *path =
        found(raised, "\\[(?:Errno|WinError) \\d+\\] [^'\\n]*'((?:/|\\w:)[^'\\n]*)'");
    if (matches(unloadable, CACHE_NAMES)) {
        json_put(clues, "cause", "cache_damaged");
        json_put(clues, "damaged", unloadable);
    } else if (matches(traceback, "(?m)^\\S.{0,200}?\\b(?:JSONDecode|Unpickling|EOF)Error: ") &&
               (in_cache || matches(last, "triton" SLASH "compiler" SLASH "compiler\\.py"))) {
        json_put(clues, "cause", "cache_damaged");
        json_put(clues, "cache", matches(last, "triton" SLASH) ? "Triton" : "Inductor");
    } else if (matches(raised, "compile_tasks\\.c\\w{51}' has no attribute")) {
        json_put(clues, "cause", "cache_damaged");
        json_put(clues, "cache", "Inductor");
    } else if (matches(path, CACHE_NAMES) ||
               holds(raised, "failed to map segment from shared object") ||
               (in_cache && matches(raised, "\\[Errno (?:13|17|20|28|30|116|122)\\]") &&
                !matches(raised, "/bin/|: '\\w+'"))) {
        json_put(clues, "cause", "cache_folder");
    }
}

/* What a CUDA graph overwrote, and the custom operator that could not be recorded in one. */
static void cudagraph_put(json_t *clues, struct failure failure)
{
    if (holds(failure.message, "output of CUDAGraphs")) {
        bool is_placed = matches(failure.message, "Stack trace:\\s*+File ");
        if (holds(failure.message, "gradient tensor output") ||
            (!is_placed && holds(failure.traceback, ".run_backward(")))
            json_put(clues, "gradient", ".grad");
        else if (is_placed)
            json_put(clues, "output", "output");
    } else if (holds(failure.message, "captur")) {
        json_put(clues, "recorded",
                 found(failure.traceback,
                       "(?m)^ ++(?:\\w++ = )?torch\\.ops\\.(?!aten\\.|_)(\\w++\\.\\w++)"));
    }
}

static bool is_gpu_fault(const char *message)
{
    return matches(
        failure_ends(message),
        "(?:(?:CUDA|HIP)(?: driver)? error|Triton Error \\[\\w+\\]): (?:device-side assert"
        "|an illegal (?:memory access|instruction)|misaligned address"
        "|unspecified launch failure)");
}

bool failure_is_late(struct failure failure)
{
    return !failure.waits_for_kernels && is_gpu_fault(failure.message);
}

/* The kernel that was being launched when a fault came to light is seldom the one that made it. */
static void fault_put(json_t *clues, struct failure failure)
{
    if (is_gpu_fault(failure.message))
        json_put(clues, "cause", "gpu_fault");
    if (!failure_is_late(failure))
        return;
    json_object_del(clues, "kernel");
    json_object_del(clues, "operator");
    json_put(clues, "late", "GPU");
    json_put(clues, "blocking", holds(failure.message, "CUDA") ? "CUDA_LAUNCH_BLOCKING=1" : NULL);
}

const char *failure_clues(struct failure failure)
{
    json_t *clues = json_object();
    const char *whole = failure.message;
    failure.message = failure_ends(whole);
    if (failure.is_at_caller)
        json_put(clues, "compiled",
                 FIRST(found(failure.message, "^Recompiling function (\\S+) in "), ""));
    code_put(clues, failure.traceback);
    strides_put(clues, failure);
    kernel_put(clues, failure);
    compiler_put(clues, whole, failure.printed);
    version_put(clues, failure.message);
    cache_put(clues, failure.message, failure.traceback);
    cudagraph_put(clues, failure);
    fault_put(clues, failure);
    return json_text(clues);
}
