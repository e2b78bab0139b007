#include "compiler/fuzz/fuzz.h"

#include "common/base/random.h"
#include "common/generate/network.h"
#include "common/target/npu_file.h"
#include "compiler/fuzz/recipe.h"

#include <inttypes.h>
#include <string.h>

// The inputs are the first of those that `npusim verify` makes up by default.
enum { INPUT_SEED = 1, RANDOM_TRIALS = 2, TRIALS = 3 };

typedef struct {
    FuzzCase made;
    Verdict verdict;
    const char *fault;
} Outcome;

// A TOSA graph may overflow on every input that is tried, and then has no right answer.
static bool has_an_answer(Arena *arena, const Model *model, const TrialList *trials) {
    Error error;
    Reference *reference = model->graphs.items->is_tosa ? network_reference(arena, model, &error) : NULL;
    for (int trial = 0; reference && trial < trials->count; trial++) {
        reference_reset(reference);
        for (int i = 0; i < reference->inputs.count; i++)
            memcpy(reference_input(reference, i), trials->items[trial].inputs[i],
                   (size_t)tensor_bytes(&reference->tensors.items[reference->inputs.items[i]]));
        int left = inferences_per_trial(model->graphs.items);
        while (left && reference_run(reference, &error))
            left--;
        if (!left)
            return true;
    }
    return !reference;
}

// A budget that is refused is raised to the least that the refusal gives, which must then fit.
static bool verify_case(Arena *arena, FuzzCase *made, Verdict *verdict, Error *error) {
    VerifyOptions options = {.threads = 1, .seed = INPUT_SEED, .hurry_proof = true};
    if (!trials_make(arena, made->model.graphs.items, INPUT_SEED, RANDOM_TRIALS, &options.trials, error))
        return false;
    options.trials.count = TRIALS;
    if (!has_an_answer(arena, &made->model, &options.trials) ||
        verify_compilation(arena, &made->model, &made->options, &options, verdict, error))
        return true;
    if (!verdict->least_bytes)
        return false;
    made->options.target.arena_cache_size = made->target.arena_cache_size = verdict->least_bytes;
    return verify_compilation(arena, &made->model, &made->options, &options, verdict, error);
}

static bool try_recipe(Arena *arena, Recipe *recipe, const FuzzOptions *options, Outcome *outcome, Error *error) {
    *outcome = (Outcome){0};
    if (!recipe_build(arena, recipe, &outcome->made, error))
        return false;
    if (!outcome->made.model.graphs.items->operators.count)
        return true;
    outcome->made.options.strict = true;
    outcome->made.options.after_pass = options->after_pass;
    outcome->made.options.context = options->context;
    Verdict *verdict = &outcome->verdict;
    if (!verify_case(arena, &outcome->made, verdict, error))
        *verdict = (Verdict){.kind = VERDICT_BROKEN, .message = arena_printf(arena, "%s", error->message)};
    outcome->fault = verdict->message;
    if (!outcome->fault && verdict->findings.warnings.count)
        outcome->fault = verdict->findings.warnings.items[0].message;
    return true;
}

typedef struct {
    const FuzzOptions *options;
    VerdictKind kind; // shrinking keeps to the same kind of failure
} FaultHunt;

static bool still_fails(void *context, Recipe *recipe) {
    const FaultHunt *hunt = context;
    Arena arena = {0};
    Outcome outcome;
    Error error;
    bool fails = try_recipe(&arena, recipe, hunt->options, &outcome, &error) && outcome.fault &&
                 outcome.verdict.kind == hunt->kind;
    arena_free(&arena);
    return fails;
}

static const char *options_text(Arena *arena, const FuzzCase *made, const char *accelerator) {
    const TargetOptions *target = &made->target;
    const CompileOptions *options = &made->options;
    const char *text = arena_printf(
        arena, "--accelerator-config %s --config %s --system-config %s --memory-mode %s%s%s%s",
        accelerator ? accelerator : target->accelerator, target->config_files.items[0], target->system_config,
        target->memory_mode, options->optimise == OPTIMISE_SIZE ? " --optimise Size" : "",
        options->effort ? " --effort 1" : "", options->separate_io_regions ? " --separate-io-regions" : "");
    if (target->has_arena_cache_size)
        text = arena_printf(arena, "%s --arena-cache-size %" PRId64, text, target->arena_cache_size);
    if (options->cpu_tensor_alignment)
        text = arena_printf(arena, "%s --cpu-tensor-alignment %d", text, options->cpu_tensor_alignment);
    for (Switch which = 0; which < SWITCH_COUNT; which++)
        if (options->disabled[which])
            text = arena_printf(arena, "%s --disable %s", text, switches[which].name);
    return text;
}

bool fuzz_case(Arena *arena, uint64_t seed, const FuzzOptions *options, FuzzResult *result, Error *error) {
    Recipe recipe;
    Outcome outcome;
    const NpuConfig *npu = options->accelerator ? npu_load(arena, options->accelerator, error) : NULL;
    if (options->accelerator && !npu)
        return false;
    // Now and then every layer of a recipe is taken back as unfit, and another recipe stands in.
    Random others = {seed};
    for (uint64_t next = seed;; next = random_next(&others)) {
        recipe = recipe_from_seed(next);
        recipe.npu = npu;
        recipe.is_tosa = options->tosa;
        if (!try_recipe(arena, &recipe, options, &outcome, error))
            return FAIL_IN(error, "the generator made an invalid case from seed %" PRIu64, seed);
        if (outcome.made.model.graphs.items->operators.count)
            break;
    }
    if (outcome.fault && options->shrink) {
        recipe_shrink(&recipe, still_fails, &(FaultHunt){options, outcome.verdict.kind});
        if (!try_recipe(arena, &recipe, options, &outcome, error))
            return false;
    }
    const Graph *graph = outcome.made.model.graphs.items;
    *result = (FuzzResult){.fault = outcome.fault,
                           .operators = graph->operators.count,
                           .cpu_operators = outcome.verdict.cpu_operators,
                           .proved_operators = outcome.verdict.proof.proved_count};
    FOR_EACH (op, &graph->operators)
        result->operator_kinds[op->code / 64] |= UINT64_C(1) << op->code % 64;
    if (!outcome.fault)
        return true;
    result->options = options_text(arena, &outcome.made, options->accelerator);
    result->network = outcome.made.tosa_file;
    return options->tosa || network_write(arena, &outcome.made.model, &result->network, error);
}
