// npusim_verify and npusim_verify_passes: which inputs and signatures are tried, and the report on them.
#include "common/base/integers.h"
#include "common/ref/tflite/blocked.h"
#include "compiler/api/handles.h"

typedef struct {
    const NpusimModel *source, *compiled;
    NpusimSettings settings;
    const void *const *inputs;
    int samples;
} Verification;

bool verdict_is_unjudged(const Verdict *verdict) {
    return verdict->kind == VERDICT_EXACT && !verdict->coverage.tests_npu;
}

const char *verdict_name(const Verdict *verdict) {
    static const char *const names[] = {"exact",  "interface", "broken",          "mismatch",
                                        "hazard", "differs",   "within-tolerance"};
    return verdict_is_unjudged(verdict) ? "not-judged" : names[verdict->kind];
}

static VerifyOptions verify_options(const NpusimSettings *settings) {
    return (VerifyOptions){.threads = settings->options.threads,
                           .seed = (uint64_t)settings->seed,
                           .tolerance = settings->tolerance,
                           .skip_proof = settings->no_proof};
}

static bool gather_trials(Arena *arena, const Verification *request, const Graph *graph, TrialList *trials,
                          Error *error) {
    if (!request->inputs)
        return trials_make(arena, graph, (uint64_t)request->settings.seed, (int)request->settings.count, trials, error);
    for (int sample = 0; sample < request->samples; sample++) {
        const char *label = request->samples > 1 ? arena_printf(arena, "sample %d", sample) : "the given input";
        PUSH(arena, trials, (Trial){label, request->inputs + (size_t)sample * (size_t)graph->inputs.count, false});
    }
    return request->samples > 0 || FAIL(error, "inputs were given, but no samples");
}

// `key` is NULL for the subgraphs that the two models were loaded with.
static bool verify_signature(NpusimReport *report, const Verification *request, const char *key, Error *error) {
    Arena *arena = &report->handle.arena;
    Model *source = arena_copy(arena, &request->source->file.model, sizeof *source);
    const Image *compiled = &request->compiled->compiled;
    if (key) {
        Model turned = *compiled->model;
        if (!model_choose_signature(source, key, error) || !model_choose_signature(&turned, key, error))
            return model_fail_in(request->compiled, error);
        compiled = compiled_subgraph(compiled, turned.entry);
    }
    VerifyOptions options = verify_options(&request->settings);
    SignatureVerdict result = {.key = key, .source = source, .compiled = compiled};
    if (!gather_trials(arena, request, model_entry(source), &options.trials, error))
        return false;
    if (!verify_compiled(arena, source, compiled, &request->compiled->target.platform, &options, &result.verdict,
                         error))
        return model_fail_in(request->source, error);
    result.trials = options.trials;
    PUSH(arena, &report->details.signatures, result);
    return true;
}

// Without a signature or inputs that are meant for one, all are verified, until one fails. The verdict is that one's
// or, if none fails, that of the first that uses the NPU.
static bool verify_signatures(NpusimReport *report, const Verification *request, Error *error) {
    ReportDetails *details = &report->details;
    const Model *source = &request->source->file.model;
    if (!verify_signature(report, request, request->source->signature, error))
        return false;
    int telling = 0;
    FOR_EACH (signature, &source->signatures) {
        if (request->source->signature || request->inputs || signature->graph == source->entry ||
            !verdict_passes(&details->signatures.items[telling].verdict))
            continue;
        if (!verify_signature(report, request, signature->key, error))
            return false;
        int last = details->signatures.count - 1;
        if (details->signatures.items[last].verdict.kind != VERDICT_EXACT ||
            verdict_is_unjudged(&details->signatures.items[telling].verdict))
            telling = last;
    }
    details->telling = &details->signatures.items[telling];
    return true;
}

static void add_mismatch(Arena *arena, cJSON *object, const SignatureVerdict *result) {
    const Graph *graph = model_entry(result->source);
    const Mismatch *mismatch = &result->verdict.mismatch;
    const Tensor *tensor = &graph->tensors.items[mismatch->tensor];
    json_add_text(object, "input", result->verdict.trial.label);
    json_add_integer(object, "inference", result->verdict.inference);
    json_add_integer(object, "operator", mismatch->operator_index);
    json_add_text(object, "kind",
                  mismatch->operator_index == NO_SOURCE
                      ? NULL
                      : op_code_name(graph->operators.items[mismatch->operator_index].code));
    json_add_text(object, "tensor", tensor->name);
    json_add_integer(object, "element", mismatch->element);
    json_add(object, "position", cJSON_CreateRaw(element_label(arena, &tensor->shape, mismatch->element)));
    json_add_real(object, "actual", mismatch->actual);
    json_add_real(object, "expected", mismatch->expected);
    cJSON *unchecked = json_add_array(object, "unchecked_operators");
    FOR_EACH (index, &mismatch->unchecked)
        json_add_integer(unchecked, NULL, *index);
    if (mismatch->stream == NO_STREAM)
        return;
    const Operation *operation =
        &result->compiled->streams.items[mismatch->stream].operations.items[mismatch->operation];
    cJSON *writer = json_add_object(object, "writer");
    json_add_integer(writer, "stream", mismatch->stream);
    json_add_integer(writer, "operation", mismatch->operation);
    json_add_integer(writer, "first_word", operation->first_word);
    json_add_integer(writer, "last_word", operation_word(operation));
}

// What equal outputs say nothing about, in any of the signatures that were tried.
static void add_untested(Arena *arena, cJSON *json, const ReportDetails *details) {
    cJSON *blocked = json_add_array(json, "blocked_outputs");
    int streams_not_run = 0, operations_not_run = 0;
    FOR_EACH (result, &details->signatures) {
        const Graph *graph = model_entry(result->source);
        const char *const *causes = blocked_outputs(arena, result->source, result->source->entry);
        streams_not_run += result->verdict.coverage.streams_not_run;
        operations_not_run += result->verdict.coverage.operations_not_run;
        for (int i = 0; i < graph->outputs.count; i++) {
            if (!causes[i])
                continue;
            cJSON *object = json_append_object(blocked);
            json_add_integer(object, "subgraph", result->source->entry);
            json_add_integer(object, "output", i);
            json_add_text(object, "name", graph->tensors.items[graph->outputs.items[i]].name);
            json_add_text(object, "blocked_by", causes[i]);
        }
    }
    json_add_integer(json, "streams_not_run", streams_not_run);
    json_add_integer(json, "operations_not_run", operations_not_run);
}

// Over all the signatures that were tried.
static void add_proof(cJSON *json, const ReportDetails *details) {
    int proved = 0, tested = 0;
    bool is_whole = true;
    FOR_EACH (result, &details->signatures) {
        proved += result->verdict.proof.proved_count;
        tested += result->verdict.proof.tested_count;
        is_whole &= result->verdict.proof.is_whole;
    }
    json_add(json, "proved", cJSON_CreateBool(is_whole));
    json_add_integer(json, "proved_operators", proved);
    json_add_integer(json, "tested_operators", tested);
    json_add_text(json, "proof_obstacle", details->telling->verdict.proof.obstacle);
    cJSON *list = json_add_array(json, "tested");
    FOR_EACH (result, &details->signatures) {
        const Graph *graph = model_entry(result->source);
        for (int i = 0; i < graph->operators.count; i++) {
            if (result->verdict.proof.proved[i])
                continue;
            cJSON *object = json_append_object(list);
            json_add_integer(object, "subgraph", result->source->entry);
            json_add_integer(object, "operator", i);
            json_add_text(object, "kind", op_code_name(graph->operators.items[i].code));
        }
    }
}

static void add_error_size(cJSON *object, ErrorSize size) {
    if (size.largest == NOT_IN_STEPS)
        json_add_text(object, "largest_steps", NULL);
    else
        json_add_integer(object, "largest_steps", size.largest);
    json_add_integer(object, "differing_elements", size.differing);
    json_add_integer(object, "elements", size.elements);
}

static void add_difference(Arena *arena, cJSON *object, const SignatureVerdict *result) {
    const Graph *graph = model_entry(result->source);
    const OperatorDifference *difference = &result->verdict.proof.difference;
    json_add_integer(object, "operator", difference->operator_index);
    json_add_text(object, "kind", op_code_name(graph->operators.items[difference->operator_index].code));
    json_add_integer(object, "last_operator", difference->last_operator);
    json_add_text(object, "what", difference->what);
    if (difference->tensor != NO_TENSOR) {
        const Tensor *tensor = &graph->tensors.items[difference->tensor];
        json_add_text(object, "tensor", tensor->name);
        json_add(object, "position", cJSON_CreateRaw(element_label(arena, &tensor->shape, difference->element)));
    }
    json_add_integer(object, "actual", difference->actual);
    json_add_integer(object, "expected", difference->expected);
    json_add_integer(object, "largest_steps", difference->largest);
}

static bool fill_verification(void *handle, const void *context, Error *error) {
    NpusimReport *report = handle;
    Arena *arena = &report->handle.arena;
    const Verification *request = context;
    if (!model_must_be_source(request->source, error) || !model_must_be_compiled(request->compiled, error) ||
        !verify_signatures(report, request, error))
        return false;
    const SignatureVerdict *result = report->details.telling;
    const Verdict *verdict = &result->verdict;
    report->failed = !verdict_passes(verdict);

    cJSON *json = report_start(report, "verify", request->source->path);
    report_add_model(json, request->compiled);
    cJSON_SetNumberHelper(cJSON_GetObjectItem(json, "subgraph"), result->compiled->subgraph);
    report->details.runtime_differences = micro_differences(arena, result->source, result->compiled->model);
    report_add_differences(json, &report->details.runtime_differences, true);
    json_add_text(json, "verdict", verdict_name(verdict));
    json_add_text(json, "message", verdict->message);
    json_add_integer(json, "inputs_compared", verdict->compared);
    add_untested(arena, json, &report->details);
    add_proof(json, &report->details);
    if (verdict->has_mismatch) {
        add_mismatch(arena, json_add_object(json, "mismatch"), result);
        add_error_size(json_add_object(json, "error"), verdict->error_size);
    }
    if (verdict->proof.differs)
        add_difference(arena, json_add_object(json, "difference"), result);
    report_add_findings(json, result->compiled->streams.items, &verdict->findings);
    return true;
}

NpusimReport *npusim_verify(const NpusimModel *source, const NpusimModel *compiled, const NpusimSettings *settings,
                            const void *const *inputs, int samples, NpusimError *error) {
    Verification request = {source, compiled, settings_or_defaults(settings), inputs, samples};
    return handle_create(sizeof(NpusimReport), fill_verification, &request, error);
}

static void add_verdict_cell(Table *table, const Verdict *verdict) {
    table_text(table, verdict_name(verdict));
    table_style(table, verdict_is_unjudged(verdict)     ? STYLE_WARNING
                       : verdict->kind == VERDICT_EXACT ? STYLE_GOOD
                                                        : STYLE_BAD);
}

static Table pass_table(Arena *arena, const PassVerdicts *verdicts) {
    static const Column columns[] = {{"Pass", "name", COLUMN_TEXT},
                                     {"After it", "after", COLUMN_TEXT},
                                     {"Without it", "without", COLUMN_TEXT},
                                     {"Operators only tested", "tested_operators", COLUMN_COUNT}};
    Table table = TABLE(arena, columns);
    FOR_EACH (pass, &verdicts->passes) {
        table_text(&table, pass->name);
        add_verdict_cell(&table, &pass->after);
        add_verdict_cell(&table, &pass->without);
        table_integer(&table, max64(pass->after.proof.tested_count, pass->without.proof.tested_count));
    }
    return table;
}

static bool fill_pass_verification(void *handle, const void *context, Error *error) {
    NpusimReport *report = handle;
    Arena *arena = &report->handle.arena;
    const Verification *request = context;
    const Model *source = &request->source->file.model;
    PassVerdicts *verdicts = &report->details.passes;
    CompileOptions resolved;
    VerifyOptions options = verify_options(&request->settings);
    if (!model_must_be_source(request->source, error) ||
        !options_resolve(arena, &request->settings.options, &resolved, error) ||
        !gather_trials(arena, request, model_entry(source), &options.trials, error))
        return false;
    options.tolerance = 0; // npusim's own files are exact
    if (!verify_each_pass(arena, source, &resolved, &options, verdicts, error))
        return model_fail_in(request->source, error);
    report->failed = verdicts->failure != NULL;
    report->details.table = pass_table(arena, verdicts);

    cJSON *json = report_start(report, "verify", request->source->path);
    const Verdict *with_all =
        verdicts->passes.count ? &verdicts->passes.items[verdicts->passes.count - 1].after : &verdicts->before;
    json_add_text(json, "verdict", verdict_name(verdicts->failure ? verdicts->failure : with_all));
    json_add_text(json, "message", verdicts->failure ? verdicts->failure->message : NULL);
    json_add_text(json, "culprit", verdicts->culprit);
    json_add_table(json, "passes", &report->details.table);
    return true;
}

NpusimReport *npusim_verify_passes(const NpusimModel *source, const NpusimSettings *settings, const void *const *inputs,
                                   int samples, NpusimError *error) {
    Verification request = {source, NULL, settings_or_defaults(settings), inputs, samples};
    return handle_create(sizeof(NpusimReport), fill_pass_verification, &request, error);
}
