// Finds the pass that breaks a model, by compiling it with more and more of them and then without each.
#include "compiler/ir/switches.h"
#include "compiler/verify/verify.h"

typedef struct {
    Arena *arena;
    const Model *source;
    const CompileOptions *compile_options;
    const VerifyOptions *options;
    PassVerdicts *verdicts;
} Experiment;

// With passes [first, end) of the list switched off.
static bool verify_without(const Experiment *experiment, int first, int end, Verdict *verdict, Error *error) {
    CompileOptions options = *experiment->compile_options;
    for (int i = first; i < end; i++)
        options.disabled[switch_named(experiment->verdicts->passes.items[i].name)] = true;
    if (verify_compilation(experiment->arena, experiment->source, &options, experiment->options, verdict, error))
        return true;
    if (!verdict->least_bytes || first == end)
        return false;
    options.target.arena_cache_size = verdict->least_bytes;
    return verify_compilation(experiment->arena, experiment->source, &options, experiment->options, verdict, error);
}

// A pass that a later one happens to make good still counts, but one that spoils the final result comes first.
static void find_culprit(PassVerdicts *verdicts) {
    const Verdict *previous = &verdicts->before;
    verdicts->failure = previous->kind != VERDICT_EXACT ? previous : NULL;
    FOR_EACH (pass, &verdicts->passes) {
        if (pass->after.kind != VERDICT_EXACT && previous->kind == VERDICT_EXACT) {
            verdicts->failure = &pass->after;
            verdicts->culprit = pass->name;
        }
        previous = &pass->after;
    }
    FOR_EACH (pass, &verdicts->passes)
        if (!verdicts->failure && pass->without.kind != VERDICT_EXACT) {
            verdicts->failure = &pass->without;
            verdicts->culprit = pass->name;
            verdicts->needed = true;
        }
}

// Most passes change nothing in any one network, so in this order most files are the same as the one before. The full
// set comes first, so that a request that cannot be met is refused at once.
static bool try_each(const Experiment *experiment, Error *error) {
    PassVerdicts *verdicts = experiment->verdicts;
    int count = verdicts->passes.count;
    for (int i = count; i >= 0; i--)
        if (!verify_without(experiment, i, count, i ? &verdicts->passes.items[i - 1].after : &verdicts->before, error))
            return false;
    for (int i = 0; i < count; i++)
        if (!verify_without(experiment, i, i + 1, &verdicts->passes.items[i].without, error))
            return false;
    return true;
}

bool verify_each_pass(Arena *arena, const Model *source, const CompileOptions *compile_options,
                      const VerifyOptions *options, PassVerdicts *verdicts, Error *error) {
    *verdicts = (PassVerdicts){0};
    for (Switch which = 0; which < SWITCH_COUNT; which++)
        if (is_enabled(compile_options, which))
            PUSH(arena, &verdicts->passes, (PassVerdict){.name = switches[which].name});
    ProvenFile proven = {0};
    VerifyOptions remembering = *options;
    remembering.proven = &proven;
    bool ok = try_each(&(Experiment){arena, source, compile_options, &remembering, verdicts}, error);
    arena_free(&proven.arena);
    if (ok)
        find_culprit(verdicts);
    return ok;
}
