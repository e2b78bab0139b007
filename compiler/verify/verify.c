#include "compiler/verify/verify.h"

#include "common/base/integers.h"
#include "common/base/parallel.h"
#include "common/formats/tflite/tflite.h"
#include "common/image/load.h"
#include "common/image/source_map.h"
#include "common/ref/tflite/blocked.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/prove/tflite/tflite_network.h"
#include "compiler/prove/tosa/tosa_network.h"
#include "sim/stream_path.h"

#include <inttypes.h>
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
    ErrorSize error_size;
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
    return arena_printf(arena, "operator %d (%s '%s')", index, op_code_name(op->code),
                        short_tensor_name(arena, output ? output->name : ""));
}

const char *difference_text(Arena *arena, const Graph *graph, const OperatorDifference *difference) {
    const char *subject = source_operator_label(arena, graph, difference->operator_index);
    if (difference->last_operator != difference->operator_index)
        subject = arena_printf(arena, "%s or what follows it up to %s", subject,
                               source_operator_label(arena, graph, difference->last_operator));
    if (difference->what)
        return arena_printf(arena, "in %s, %s", subject, difference->what);
    return arena_printf(arena, "%s gives %" PRId64 " on an input of its own, where the source gives %" PRId64, subject,
                        difference->actual, difference->expected);
}

int inferences_per_trial(const Graph *graph) {
    FOR_EACH (op, &graph->operators)
        if (graph->is_tosa ? op->code == TOSA_VARIABLE_WRITE : !reference_is_pure(graph, op))
            return INFERENCES_WITH_STATE;
    return 1;
}

static bool open_bench(const Verifier *verifier, Bench *bench) {
    SimulatorOptions options = {.platform = verifier->platform, .skip_timing = true};
    return bench->simulator ||
           ((bench->reference = network_reference(&bench->arena, verifier->source, &bench->error)) &&
            (bench->simulator = simulator_create(verifier->compiled, &options, &bench->error)));
}

static void close_bench(Bench *bench) {
    if (bench->simulator)
        simulator_destroy(bench->simulator);
    arena_free(&bench->arena);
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

// Whether the source's loops turned so often that a right stream, too, may be longer than the simulator follows.
static bool turns_too_often(const Verifier *verifier, const Bench *bench) {
    FOR_EACH (stream, &verifier->compiled->streams)
        if (stream->has_branches && bench->reference->calls &&
            (int64_t)*bench->reference->calls * stream->operations.count > MAX_PATH_OPERATIONS)
            return true;
    return false;
}

static bool passes_trial(const Verifier *verifier, Bench *bench, int trial) {
    if (!open_bench(verifier, bench))
        return false;
    start_trial(verifier, bench, trial);
    for (bench->inference = 0; bench->inference < verifier->inferences; bench->inference++) {
        if (!reference_run(bench->reference, &bench->error))
            return verifier->trials->items[trial].made_up ||
                   FAIL_IN(&bench->error, "on %s", verifier->trials->items[trial].label);
        bench->kind = simulate_and_compare(verifier, bench);
        if (bench->kind == VERDICT_BROKEN && bench->error.kind == ERROR_REQUEST && turns_too_often(verifier, bench)) {
            bench->kind = VERDICT_EXACT; // there is no verdict, as when the reference refuses the input
            return verifier->trials->items[trial].made_up;
        }
        if (bench->kind != VERDICT_EXACT)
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

// Once a trial has gone wrong, all are run to their end for this.
static void measure_trial(void *context, int trial, int worker) {
    const Verifier *verifier = context;
    const Graph *graph = model_entry(verifier->source);
    Bench *bench = &verifier->benches[worker];
    if (!open_bench(verifier, bench))
        return;
    start_trial(verifier, bench, trial);
    Error error;
    for (int i = 0; i < verifier->inferences && reference_run(bench->reference, &error); i++) {
        if (!simulator_run(bench->simulator, &error)) {
            bench->error_size.largest = NOT_IN_STEPS;
            return;
        }
        for (int n = 0; n < graph->outputs.count; n++)
            error_size_add(&bench->error_size, graph, graph->outputs.items[n], reference_output(bench->reference, n),
                           simulator_output(bench->simulator, n));
    }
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
    return arena_printf(arena, "on %s%s, %s has %.9g at %s, where the reference has %.9g%s", verdict->trial.label,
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
    verdict->trial = verifier->trials->items[bench->trial];
    verdict->has_mismatch = matching.differs;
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

static bool run_trials(Arena *arena, const Model *source, const Image *compiled, const Platform *platform,
                       const VerifyOptions *options, Verdict *verdict, Error *error) {
    Arena working = {0};
    int workers = parallel_workers(options->threads), count = options->trials.count;
    Verifier verifier = {
        source, compiled, platform, &options->trials, verdict->inferences, NEW_ARRAY(&working, Bench, workers), count};
    for (int i = 0; i < workers; i++)
        verifier.benches[i].trial = -1;
    parallel_for(options->threads, count, run_trial, &verifier);
    verdict->coverage = measure_coverage(&working, &verifier, workers);
    bool ok = conclude(arena, &verifier, workers, verdict, error);
    if (ok && verdict->kind == VERDICT_MISMATCH)
        parallel_for(options->threads, count, measure_trial, &verifier);
    for (int i = 0; i < workers; i++) {
        error_size_join(&verdict->error_size, verifier.benches[i].error_size);
        close_bench(&verifier.benches[i]);
    }
    arena_free(&working);
    return ok;
}

typedef struct {
    const Model *source;
    const Image *compiled;
    const Platform *platform;
    int inferences;
} Rivals;

static bool outputs_differ(const void *context, const void *const *inputs) {
    const Rivals *rivals = context;
    Bench bench = {0};
    TrialList trials = {0};
    PUSH(&bench.arena, &trials, (Trial){.inputs = inputs, .made_up = true});
    Verifier verifier = {rivals->source, rivals->compiled, rivals->platform, &trials, .inferences = rivals->inferences};
    bool differ = !passes_trial(&verifier, &bench, 0) && bench.kind == VERDICT_MISMATCH;
    close_bench(&bench);
    return differ;
}

static ProofRequest proof_request(Arena *arena, const Rivals *rivals, const Findings *findings, uint64_t seed) {
    const Model *source = rivals->source;
    const Image *compiled = rivals->compiled;
    return (ProofRequest){
        model_entry(source)->is_tosa ? tosa_symbolic_network(arena, model_entry(source))
                                     : tflite_symbolic_network(arena, source, model_entry(source)),
        compiled,
        compiled->model->graphs.count ? tflite_symbolic_network(arena, compiled->model, compiled->graph) : NULL,
        findings,
        seed,
        .outputs_differ = outputs_differ,
        .context = rivals};
}

// Where a difference is all that speaks against the file, both sides are run on its input if they can be.
static void try_proof(Arena *arena, const Rivals *rivals, const VerifyOptions *options, Verdict *verdict) {
    Arena working = {0};
    ProofRequest request = proof_request(&working, rivals, &verdict->findings, options->seed);
    request.is_hurried = options->hurry_proof;
    request.is_known_wrong = verdict->kind == VERDICT_MISMATCH;
    NetworkProof *proof = &verdict->proof;
    *proof = prove_network(arena, &request);
    StagedDifference staged = {.difference = proof->difference};
    verdict->can_stage = proof->differs && !request.is_known_wrong &&
                         locate_difference(&working, &request, &staged.difference, &staged.scene);
    if (verdict->can_stage && staging_refutes(&staged, rivals->source, rivals->compiled, rivals->platform)) {
        proof->differs = verdict->can_stage = false;
        proof->has_doubts = true;
    }
    arena_free(&working);
}

bool stage_difference(Arena *arena, const Model *source, const Image *compiled, const Platform *platform, uint64_t seed,
                      StagedDifference *staged, Error *error) {
    Findings findings;
    if (!simulator_check(arena, compiled, platform, &findings, error))
        return false;
    Rivals rivals = {source, compiled, platform, inferences_per_trial(model_entry(source))};
    ProofRequest request = proof_request(arena, &rivals, &findings, seed);
    NetworkProof proof = prove_network(arena, &request);
    staged->difference = proof.difference;
    if (proof.differs && !locate_difference(arena, &request, &staged->difference, &staged->scene))
        return FAIL(error, "%s, but not all those values lie in memory",
                    difference_text(arena, model_entry(source), &proof.difference));
    if (!proof.differs || staging_refutes(staged, source, compiled, platform))
        return FAIL_CHECK(error, "the proof finds no operator that differs");
    return true;
}

// Looks for an input of the network that shows a difference, be it confirmed or in doubt. It takes about as long
// whatever the network's size.
static bool search_inputs(Arena *arena, const Model *source, const Image *compiled, const Platform *platform,
                          const VerifyOptions *options, Verdict *verdict, Error *error) {
    enum { MACS_TO_SPEND = 1 << 30, MACS_PER_RUN = 4 << 20, MACS_PER_BYTE = 64, HURRY = 16 };
    const Graph *graph = model_entry(source);
    int64_t macs = MACS_PER_RUN;
    FOR_EACH (stream, &compiled->streams)
        macs += total_macs(&stream->operations);
    FOR_EACH (tensor, &graph->tensors)
        macs += tensor->data ? 0 : MACS_PER_BYTE * tensor_bytes(tensor);
    VerifyOptions more = *options;
    int count = (int)max64(MACS_TO_SPEND / (options->hurry_proof ? HURRY : 1) / macs / verdict->inferences, 1);
    if (!trials_make(arena, graph, ~options->seed, count, &more.trials, error))
        return false;
    more.trials.count = count;
    FOR_EACH (trial, &more.trials)
        trial->label = "an input that a search found";
    if (verdict->proof.differs)
        more.trials.items[0] =
            (Trial){"an input chosen for that operator", verdict->proof.difference.network_inputs, true};
    Verdict found = {.inferences = verdict->inferences};
    Error refusal;
    if (!run_trials(arena, source, compiled, platform, &more, &found, &refusal) || found.kind != VERDICT_MISMATCH)
        return true;
    found.proof = verdict->proof;
    found.can_stage = verdict->can_stage;
    found.compared = verdict->compared;
    *verdict = found;
    return true;
}

static void apply_tolerance(const VerifyOptions *options, Verdict *verdict) {
    if ((verdict->kind != VERDICT_MISMATCH && verdict->kind != VERDICT_DIFFERS) ||
        verdict->error_size.largest > options->tolerance ||
        (verdict->proof.differs && options->trials.items[0].made_up &&
         verdict->proof.difference.largest > options->tolerance))
        return;
    verdict->kind = verdict->findings.hazards.count ? VERDICT_HAZARD : VERDICT_TOLERATED;
    verdict->message = verdict->findings.hazards.count ? verdict->findings.hazards.items[0].message : verdict->message;
}

bool verify_compiled(Arena *arena, const Model *source, const Image *compiled, const Platform *platform,
                     const VerifyOptions *options, Verdict *verdict, Error *error) {
    const Graph *graph = model_entry(source);
    *verdict =
        (Verdict){.inferences = inferences_per_trial(graph),
                  .proof = {0, graph->operators.count, .proved = NEW_ARRAY(arena, bool, graph->operators.count)}};
    if ((verdict->message = interface_difference(arena, graph, compiled))) {
        verdict->kind = VERDICT_INTERFACE;
        return true;
    }
    if (!run_trials(arena, source, compiled, platform, options, verdict, error))
        return false;
    if (verdict->kind == VERDICT_BROKEN || options->skip_proof)
        return true;
    try_proof(arena, &(Rivals){source, compiled, platform, verdict->inferences}, options, verdict);
    if (verdict->proof.is_whole && verdict->kind == VERDICT_MISMATCH)
        return FAIL(error, "npusim is at fault: it has proved the two equal, yet %s; please report this",
                    verdict->message);
    // A difference behind the operator that went wrong on a trial is most likely that one's effect.
    if (verdict->has_mismatch && verdict->proof.difference.operator_index > verdict->mismatch.operator_index &&
        verdict->mismatch.operator_index != NO_SOURCE && !verdict->proof.difference.what)
        verdict->proof.differs = false;
    // Whoever gives inputs asks about those. That others would differ is for them to know, and fails nothing.
    if (verdict->kind == VERDICT_EXACT && !options->trials.items[0].made_up)
        return true;
    if ((verdict->proof.differs || verdict->proof.has_doubts) && verdict->kind == VERDICT_EXACT) {
        verdict->kind = verdict->proof.differs ? VERDICT_DIFFERS : VERDICT_EXACT;
        if (!search_inputs(arena, source, compiled, platform, options, verdict, error))
            return false;
    }
    if (verdict->proof.differs) {
        const char *text = difference_text(arena, graph, &verdict->proof.difference);
        verdict->message = verdict->message ? arena_printf(arena, "%s; %s", verdict->message, text) : text;
    }
    apply_tolerance(options, verdict);
    return true;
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
