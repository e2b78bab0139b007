#include "compiler/verify/verify.h"

#include "common/base/integers.h"
#include "common/base/parallel.h"
#include "common/formats/tflite/tflite.h"
#include "common/image/load.h"
#include "common/ref/tflite/blocked.h"
#include "common/ref/tflite/interpreter.h"

#include <stdatomic.h>
#include <string.h>

enum { INFERENCES_WITH_STATE = 3 };

// A reference and a simulation side by side.
typedef struct {
    Arena arena;
    Reference *reference;
    Simulator *simulator;
    Findings findings; // the longest list that a trial has drawn
    int compared;
    // The earliest trial of this worker's that went wrong, if `kind` or the error's says that one did
    int trial, inference;
    VerdictKind kind;
    Error error;
} Bench;

typedef struct {
    const Model *source;
    const Image *compiled;
    const Platform *platform;
    const TrialList *trials;
    int inferences;
    Bench *benches;
    atomic_int first_failure; // no later trial need start
} Verifier;

const char *source_operator_label(Arena *arena, const Graph *graph, int index) {
    const Operator *op = &graph->operators.items[index];
    const Tensor *output = operator_output(graph, op, 0);
    return arena_printf(arena, "operator %d (%s '%s')", index, op_code_name(op->code), output ? output->name : "");
}

const char *element_label(Arena *arena, const Shape *shape, int64_t element) {
    Shape position = *shape;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        position.dims[axis] = (int32_t)(element % shape->dims[axis]);
        element /= shape->dims[axis];
    }
    return shape_text(arena, &position);
}

static bool has_state(const Graph *graph) {
    FOR_EACH (op, &graph->operators)
        if (!reference_is_pure(graph, op))
            return true;
    return false;
}

static bool open_bench(const Verifier *verifier, Bench *bench) {
    SimulatorOptions options = {.platform = verifier->platform, .skip_timing = true};
    return bench->simulator ||
           ((bench->reference = network_reference(&bench->arena, verifier->source, &bench->error)) &&
            (bench->simulator = simulator_create(verifier->compiled, &options, &bench->error)));
}

static void start_trial(const Verifier *verifier, Bench *bench, int trial) {
    const Graph *graph = model_entry(verifier->source);
    reference_reset(bench->reference);
    simulator_reset(bench->simulator);
    for (int i = 0; i < graph->inputs.count; i++) {
        size_t bytes = (size_t)tensor_bytes(&graph->tensors.items[graph->inputs.items[i]]);
        memcpy(reference_input(bench->reference, i), verifier->trials->items[trial].inputs[i], bytes);
        memcpy(simulator_input(bench->simulator, i), verifier->trials->items[trial].inputs[i], bytes);
    }
}

// Only overflows depend on the values, so a longer list holds all that a shorter one does.
static void keep_findings(Arena *arena, Findings *kept, const Findings *findings) {
    if (findings->hazards.count + findings->warnings.count > kept->hazards.count + kept->warnings.count)
        *kept = findings_copy(arena, findings);
}

static VerdictKind simulate_and_compare(const Verifier *verifier, Bench *bench) {
    const Graph *graph = model_entry(verifier->source);
    bool ran = simulator_run(bench->simulator, &bench->error);
    keep_findings(&bench->arena, &bench->findings, &simulator_result(bench->simulator)->findings);
    for (int i = 0; ran && i < graph->outputs.count; i++) {
        int output = graph->outputs.items[i];
        if (first_difference(&graph->tensors.items[output], reference_tensor(bench->reference, output),
                             simulator_output(bench->simulator, i)) >= 0)
            return VERDICT_MISMATCH;
    }
    return ran ? VERDICT_EXACT : VERDICT_BROKEN;
}

static bool passes_trial(const Verifier *verifier, Bench *bench, int trial) {
    if (!open_bench(verifier, bench))
        return false;
    start_trial(verifier, bench, trial);
    for (bench->inference = 0; bench->inference < verifier->inferences; bench->inference++) {
        if (!reference_run(bench->reference, &bench->error))
            return verifier->trials->items[trial].made_up ||
                   FAIL_IN(&bench->error, "on %s", verifier->trials->items[trial].label);
        if ((bench->kind = simulate_and_compare(verifier, bench)) != VERDICT_EXACT)
            return false;
    }
    bench->compared++;
    return true;
}

static void run_trial(void *context, int trial, int worker) {
    Verifier *verifier = context;
    Bench *bench = &verifier->benches[worker];
    int first = verifier->first_failure;
    if (trial > first || passes_trial(verifier, bench, trial))
        return;
    bench->trial = trial;
    while (trial < first && !atomic_compare_exchange_weak(&verifier->first_failure, &first, trial))
        continue;
}

static const char *describe_mismatch(Arena *arena, const Verifier *verifier, const Verdict *verdict) {
    const Graph *graph = model_entry(verifier->source);
    const Mismatch *mismatch = &verdict->mismatch;
    const Tensor *tensor = &graph->tensors.items[mismatch->tensor];
    const char *subject = mismatch->operator_index == NO_SOURCE
                              ? arena_printf(arena, "tensor '%s'", tensor->name)
                              : source_operator_label(arena, graph, mismatch->operator_index);
    const char *writer = mismatch->never_written ? "; nothing writes it" : "";
    if (mismatch->stream != NO_STREAM)
        writer = arena_printf(arena, "; it was written by %s",
                              operation_label(arena, verifier->compiled, mismatch->stream, mismatch->operation));
    return arena_printf(arena, "on %s%s, %s has %.9g at %s, where the reference has %.9g%s",
                        verifier->trials->items[verdict->trial].label,
                        verdict->inference ? arena_printf(arena, ", in inference %d", verdict->inference + 1) : "",
                        subject, mismatch->actual, element_label(arena, &tensor->shape, mismatch->element),
                        mismatch->expected, writer);
}

// Runs the failed trial again under the tracer. The fault may have gone into a variable before it reached an output.
static bool locate(Arena *arena, const Verifier *verifier, Bench *bench, Verdict *verdict, Error *error) {
    Matching matching = {0};
    start_trial(verifier, bench, bench->trial);
    for (int i = 0; i <= bench->inference && !matching.differs; i++) {
        verdict->inference = i;
        if (!reference_run(bench->reference, error) ||
            !match_operations(arena, verifier->source, bench->reference, verifier->compiled, bench->simulator,
                              &matching, error))
            return false;
    }
    verdict->trial = bench->trial;

    verdict->mismatch = matching.first;
    if (!matching.differs) {
        verdict->kind = VERDICT_BROKEN;
        verdict->message = "its outputs depend on what earlier inferences left in memory";
    } else {
        verdict->message = describe_mismatch(arena, verifier, verdict);
    }
    return true;
}

static Coverage measure_coverage(Arena *arena, const Verifier *verifier, int workers) {
    LIST(const RunResult *) results = {0};
    for (int i = 0; i < workers; i++)
        if (verifier->benches[i].simulator)
            PUSH(arena, &results, simulator_result(verifier->benches[i].simulator));
    return coverage_of(verifier->compiled, results.items, results.count,
                       blocked_outputs(arena, verifier->source, verifier->source->entry));
}

static bool conclude(Arena *arena, const Verifier *verifier, int workers, Verdict *verdict, Error *error) {
    Bench *failed = NULL;
    for (Bench *bench = verifier->benches; bench < verifier->benches + workers; bench++) {
        verdict->compared += bench->compared;
        keep_findings(arena, &verdict->findings, &bench->findings);
        if (bench->trial == verifier->first_failure)
            failed = bench;
    }
    if (failed && failed->kind == VERDICT_EXACT) {
        *error = failed->error;
        return false;
    }
    if (failed) {
        verdict->kind = failed->kind;
        verdict->compared = (int)min64(verdict->compared, failed->trial);
        verdict->message = arena_printf(arena, "%s", failed->error.message);
        return failed->kind != VERDICT_MISMATCH || locate(arena, verifier, failed, verdict, error);
    }
    if (verdict->findings.hazards.count) {
        verdict->kind = VERDICT_HAZARD;
        verdict->message = verdict->findings.hazards.items[0].message;
    }
    for (int i = 0; i < workers && !verdict->compared; i++)
        if (verifier->benches[i].error.kind != ERROR_NONE)
            return FAIL(error, "no made-up input suits the network, so give one with --input: %s",
                        verifier->benches[i].error.message);
    return true;
}

bool verify_compiled(Arena *arena, const Model *source, const Image *compiled, const Platform *platform,
                     const VerifyOptions *options, Verdict *verdict, Error *error) {
    *verdict = (Verdict){.inferences = has_state(model_entry(source)) ? INFERENCES_WITH_STATE : 1};
    if ((verdict->message = interface_difference(arena, model_entry(source), compiled))) {
        verdict->kind = VERDICT_INTERFACE;
        return true;
    }
    Arena working = {0};
    int workers = parallel_workers(options->threads), count = options->trials.count;
    Verifier verifier = {
        source, compiled, platform, &options->trials, verdict->inferences, NEW_ARRAY(&working, Bench, workers), count};
    for (int i = 0; i < workers; i++)
        verifier.benches[i].trial = -1;
    parallel_for(options->threads, count, run_trial, &verifier);
    verdict->coverage = measure_coverage(&working, &verifier, workers);
    bool ok = conclude(arena, &verifier, workers, verdict, error);
    for (int i = 0; i < workers; i++) {
        if (verifier.benches[i].simulator)
            simulator_destroy(verifier.benches[i].simulator);
        arena_free(&verifier.benches[i].arena);
    }
    arena_free(&working);
    return ok;
}

static bool verify_file(Arena *arena, const Model *source, Bytes file, const Target *target,
                        const VerifyOptions *options, Verdict *verdict, Error *error) {
    Arena working = {0};
    Model model;
    Image compiled;
    bool ok = true;
    bool is_read = tflite_read(&working, file, &model, error);
    model.entry = source->entry;
    if (is_read && image_from_model(&working, &model, &(ImageRequest){.npu = target->npu}, &compiled, error))
        ok = verify_compiled(arena, source, &compiled, &target->platform, options, verdict, error);
    else
        *verdict = (Verdict){.kind = VERDICT_BROKEN, .message = arena_printf(arena, "%s", error->message)};
    arena_free(&working);
    return ok;
}

bool verify_compilation(Arena *arena, const Model *source, const CompileOptions *compile_options,
                        const VerifyOptions *options, Verdict *verdict, Error *error) {
    Arena working = {0};
    Compilation made;
    ProvenFile *proven = options->proven;
    bool ok = true;
    if (!compile(&working, source, compile_options, &made, error)) {
        ok = error->kind == ERROR_CHECK && !made.least_bytes;
        *verdict = (Verdict){.kind = VERDICT_BROKEN,
                             .message = arena_printf(arena, "%s", error->message),
                             .least_bytes = made.least_bytes};
    } else if (proven && proven->file.size == made.file.size &&
               memcmp(proven->file.data, made.file.data, made.file.size) == 0) {
        *verdict = proven->verdict;
    } else {
        ok = verify_file(arena, source, made.file, &compile_options->target, options, verdict, error);
        verdict->cpu_operators = made.cpu_operators.count;
        if (ok && proven && verdict->kind == VERDICT_EXACT) {
            arena_free(&proven->arena);
            proven->file = (Bytes){arena_copy(&proven->arena, made.file.data, made.file.size), made.file.size};
            proven->verdict = *verdict;
        }
    }
    arena_free(&working);
    return ok;
}
