/* metrics.c: the record that ends a compile, with its outcome, its times and its settings. */
#include "daemon/base/functions/functions.h"
#include "daemon/producers/torch/torch.h"

#include <math.h>

enum {
    CONFIG_MOST_BYTES = 256 << 10,
    CONFIGS_KNOWN = 256,
    COST_LEAST_US = 1000
};

static const char *scaled(struct members metrics, const char *key, double factor)
{
    const char *value = member(metrics, key);
    return value ? whole_number(round(amount(value) * factor)) : NULL;
}

static const char *less(const char *later, const char *earlier)
{
    return later && earlier ? whole_number(amount(later) - amount(earlier)) : NULL;
}

/* PyTorch 2.5 gives seconds. It times a failure only as the time before a restart. */
static const char *duration_of(struct members m)
{
    const char *before_restart = scaled(m, "dynamo_time_before_restart_s", 1e6);
    return FIRST(scaled(m, "duration_us", 1), scaled(m, "entire_frame_compile_time_s", 1e6),
                 scaled(m, "dynamo_cumulative_compile_time_us", 1),
                 scaled(m, "backward_cumulative_compile_time_us", 1),
                 scaled(m, "inductor_compile_time_s", 1e6), scaled(m, "elapsed_time", 1e6),
                 amount(before_restart) ? before_restart : NULL,
                 less(member(m, "end_time_us"), member(m, "start_time_us")));
}

/* A run-time record is opened only once its first span has ended. */
static const char *start_of(struct members m)
{
    const char *stated = scaled(m, "start_time_us", 1);
    const char *implied = less(member(m, "end_time_us"), member(m, "duration_us"));
    bool is_late =
        amount(member(m, "is_runtime")) && stated && implied && amount(implied) < amount(stated);
    return is_late ? implied : FIRST(stated, scaled(m, "start_time", 1e6));
}

static const char *phase_of(const char *kind, struct members m)
{
    const char *is_forward = member(m, "is_forward");
    if (is_like(kind, "*_runtime") || amount(member(m, "is_runtime")))
        return "runtime";
    return !is(kind, "compilation_metrics") || (is_forward && !amount(is_forward)) ? "backward"
                                                                                   : "forward";
}

/* Hits are counted by the compile, so one that had both kinds says nothing of each. */
static const char *tier_of(struct members m, const char *cache, bool is_local_only)
{
    const char *remote = JOIN(cache, "_remote_cache_hit_count");
    if (amount(member(m, remote)) > 0)
        return amount(member(m, JOIN(cache, "_local_cache_hit_count"))) > 0 ? NULL : "remote";
    return member_json(m, remote).data || is_local_only ? "local" : NULL;
}

/* PyTorch 2.8 claims guarded code for a frame that it skipped, but counts no guards. */
static bool is_unguarded(struct members m)
{
    const char *has_code = member(m, "has_guarded_code");
    return is(has_code, "0") ||
           (is(has_code, "1") && is(copy_of(member_json(m, "guard_count")), "null"));
}

static void result_tell(const struct torch_record *torch, struct members m, const char *type)
{
    const char *reason = member(m, "fail_reason");
    bool at_limit =
        matches(type, "(?:Recompile|Cache)Limit") || matches(reason, "^" TORCH_LIMIT_REASON);
    /* Newer versions log each break that they run on after. Any other is fatal, whatever is set. */
    bool is_suppressed = is(member(m, "config_suppress_errors"), "1") &&
                         !(is(type, "Unsupported") && member(m, "pytorch_version"));
    const char *eager = at_limit ? (type ? flag(!starts(type, "FailOn")) : NULL)
                                 : flag(type ? is_suppressed : is_unguarded(m));
    FACT(torch->record,
         "result(outcome eager# start_us# duration_us# backend_us# new_name new_file new_line# "
         "new_inductor_us# "
         "new_guard_count# new_op_count# new_aot_cache_tier new_fx_cache_tier new_fail_type "
         "new_fail_reason)",
         at_limit ? "limit"
         : type   ? "failed"
                  : NULL,
         eager, start_of(m), duration_of(m),
         FIRST(scaled(m, "aot_autograd_cumulative_compile_time_us", 1),
               scaled(m, "backend_compile_time_s", 1e6)),
         member(m, "co_name"), member(m, "co_filename"), member(m, "co_firstlineno"),
         FIRST(scaled(m, "inductor_cumulative_compile_time_us", 1),
               scaled(m, "inductor_compile_time_s", 1e6)),
         member(m, "guard_count"), member(m, "graph_op_count"),
         tier_of(m, "aotautograd",
                 is(member(members_in(m, "feature_usage"), "aot_autograd_remote_cache"), "0")),
         tier_of(m, "inductor_fx", false), type, without_addresses(reason));
}

static void config_tell(struct reading *record, const char *scope, const char *settings)
{
    struct span text = span_of(settings);
    if (!settings || text.len > CONFIG_MOST_BYTES)
        return;
    XXH128_hash_t hash = XXH3_128bits(text.data, text.len);
    /* Most compiles have the last one's settings, and those were found to need no repair. */
    static XXH128_hash_t sound[CONFIGS_KNOWN];
    XXH128_hash_t *known = &sound[hash.low64 % CONFIGS_KNOWN];
    const char *strict = XXH128_isEqual(*known, hash) ? settings : json_repaired(text);
    if (is(strict, settings))
        *known = hash;
    if (strict)
        FACT(record, "config(scope digest settings)", scope,
             JOIN(scope, number((int64_t)hash.high64), ",", number((int64_t)hash.low64)), strict);
}

static void configs_tell(const struct torch_record *torch, struct members m)
{
    struct members context = members_of(span_of(torch->record->context));
    const char *triton = member(m, "triton_version");
    json_t *versions = json_object();
    json_put(versions, "torch",
             FIRST(member(m, "pytorch_version"), member(context, "torch_version")));
    json_put(versions, "python", found(member(m, "python_version"), "^\\S+"));
    json_put(versions, "triton", is(triton, "") ? NULL : triton);
    json_put(versions, "cuda", member(m, "cuda_version"));
    config_tell(torch->record, "version", json_text(versions));
    static const char *const scopes[] = {"compiler", "dynamo", "inductor", "functorch"};
    for (size_t i = 0; i < sizeof scopes / sizeof *scopes; i++)
        config_tell(torch->record, scopes[i], member(m, JOIN(scopes[i], "_config")));
}

static void costs_tell(struct reading *record, struct members m)
{
    static const char *const costs[][5] = {
        {"cudagraphs", "runtime_cudagraphify_time_us"},
        {"run-time tuning", "runtime_triton_autotune_time_us"},
        {"tuning", "compile_time_autotune_time_us"},
        {"kernels", "triton_compile_time_us"},
        {"remote caches", "remote_fx_graph_cache_get_time_us", "remote_fx_graph_cache_put_time_us",
         "pgo_get_remote_code_state_time_us", "pgo_put_remote_code_state_time_us"},
        {"guards", "guard_latency_us"},
    };
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++) {
        double us = 0;
        for (size_t j = 1; j < 5 && costs[i][j]; j++)
            us += is_integer(member_json(m, costs[i][j])) ? amount(member(m, costs[i][j])) : 0;
        if (us >= COST_LEAST_US)
            FACT(record, "d_costs(id# name duration_us#)", row_id(record, i), costs[i][0],
                 whole_number(us));
    }
}

/* What the metrics say that the trace must hold. If it does not, a record was not understood. */
static void expectations_tell(const struct torch_record *torch, struct members m, const char *phase)
{
    const char *cache_size = member(m, "cache_size");
    const struct {
        const char *what;
        bool is_expected;
    } all[] = {
        {"recompiles",
         is(phase, "forward") && torch->compile_id && !is_like(torch->compile_id, "*/0") &&
             (member(m, "recompile_reason") || !cache_size || amount(cache_size) > 0)},
        /* Dynamo also restarts to change its own assumptions. Only a break has an explanation. */
        {"graph_breaks",
         member(m, "log_format_version") && holds(member(m, "restart_reasons"), "Explanation:")},
        {"aot_autograd", amount(member(m, "aotautograd_local_cache_miss_count")) > 0},
        {"fx_graph", amount(member(m, "inductor_fx_local_cache_miss_count")) > 0},
        {"compile_id", !torch->compile_id && member(m, "compile_id")},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all && !is(phase, "runtime"); i++)
        if (all[i].is_expected)
            FACT(torch->record, "d_expected(id# what)", row_id(torch->record, i), all[i].what);
}

/* Each list serves only where the trace has nothing better. */
static void lists_tell(struct reading *record, struct members restarts, struct members kernels)
{
    for (size_t i = 0; i < restarts.count && i < TORCH_MOST_ITEMS; i++)
        if (is_string(item_json(restarts, i)))
            FACT(record, "restart(id# trust# reason)", row_id(record, i), TRUST_HINT,
                 without_addresses(found(item(restarts, i), "^.*")));
    for (size_t i = 0; i < kernels.count && i < TORCH_MOST_ITEMS; i++) {
        struct members kernel = members_of(item_json(kernels, i));
        if (kernel.bracket == '[')
            FACT(record, "slow_kernel(id# name duration_us#)", row_id(record, i), item(kernel, 0),
                 item(kernel, 1));
    }
}

static void metrics_read(const struct torch_record *torch)
{
    struct reading *record = torch->record;
    struct members m = torch->body;
    const char *phase = phase_of(record->kind, m);
    const char *type = found(member(m, "fail_type"), "(\\w+)\\W*$");
    /* Versions that number their format also log each graph break. */
    struct members restarts =
        members_of(span_of(member(m, "log_format_version") ? NULL : member(m, "restart_reasons")));

    FACT(record, "result_step(phase duration_us# new_name)", phase, duration_of(m),
         member(m, "co_name"));
    FACT(record, "place(compile_id manner)", torch->compile_id, NULL);
    torch_skip_tell(record, TRUST_RECORD, member(m, "cudagraph_skip_reason"));
    result_tell(torch, m, type);
    const char *fx_misses = member(m, "inductor_fx_local_cache_miss_count");
    if (amount(fx_misses) > 0)
        FACT(record, "fx_misses(misses# has_failed#)", fx_misses, flag(type));
    configs_tell(torch, m);
    costs_tell(record, m);
    expectations_tell(torch, m, phase);
    lists_tell(record, restarts, members_of(span_of(member(m, "triton_kernel_compile_times_us"))));
    torch_error_explain(record, member(m, "fail_reason"), NULL);
    FACT(record, "failure(type file line# may_be_skip#)", type,
         member(m, "fail_user_frame_filename"), member(m, "fail_user_frame_lineno"),
         flag(restarts.bracket));
}

/* PyTorch 2.8 logs this one apart. */
static void functorch_read(const struct torch_record *torch)
{
    config_tell(torch->record, "functorch", torch_text(torch));
}

const struct torch_reader torch_metrics[] = {
    {metrics_read, "compilation_metrics bwd_compilation_metrics compilation_metrics_runtime "
                   "bwd_compilation_metrics_runtime aot_autograd_backward_compilation_metrics"},
    {functorch_read, "torch._functorch.config"},
    {0},
};
