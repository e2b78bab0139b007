#include "common/ref/tflite/blocked.h"
#include "compiler/verify/verify.h"
#include "viz/cli/commands.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/samples.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

enum { OPERATORS_NAMED = 6 };

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    Subject source;
    Subject compiled; // unless each pass is checked
    VerifyOptions options;
} VerifyRequest;

static bool is_unjudged(const Verdict *verdict) {
    return verdict->kind == VERDICT_EXACT && !verdict->uses_npu;
}

static const char *verdict_name(const Verdict *verdict) {
    static const char *const names[] = {"exact", "interface", "broken", "mismatch", "hazard"};
    return is_unjudged(verdict) ? "not-judged" : names[verdict->kind];
}

static bool gather_trials(VerifyRequest *request, Error *error) {
    const Arguments *arguments = request->arguments;
    const Graph *graph = model_entry(request->source.source);
    if (!arguments->inputs.count)
        return trials_make(request->arena, graph, (uint64_t)arguments->seed, arguments->verify_count,
                           &request->options.trials, error);
    Samples samples;
    if (!samples_read_inputs(request->arena, arguments, graph, &samples, error))
        return false;
    for (int sample = 0; sample < samples.count; sample++) {
        const void **inputs = NEW_ARRAY(request->arena, const void *, graph->inputs.count);
        for (int i = 0; i < graph->inputs.count; i++)
            inputs[i] = sample_data(&samples, sample, i);
        const char *label = samples.count > 1 ? arena_printf(request->arena, "sample %d", sample) : "the given input";
        PUSH(request->arena, &request->options.trials, (Trial){label, inputs, false});
    }
    return true;
}

static const Operation *writer_of(const VerifyRequest *request, const Mismatch *mismatch) {
    return &request->compiled.compiled->streams.items[mismatch->stream].operations.items[mismatch->operation];
}

static void print_unchecked(const VerifyRequest *request, const Mismatch *mismatch) {
    FILE *out = request->arguments->results;
    if (!mismatch->unchecked.count)
        return;
    say(out,
        "Unmatched The fault may instead be in an earlier operator that was fused or has no recognisable result:\n");
    for (int i = 0; i < mismatch->unchecked.count && i < OPERATORS_NAMED; i++)
        say(out, "            %s\n",
            source_operator_label(request->arena, model_entry(request->source.source), mismatch->unchecked.items[i]));
    if (mismatch->unchecked.count > OPERATORS_NAMED)
        say(out, "            and %d more\n", mismatch->unchecked.count - OPERATORS_NAMED);
}

static void print_mismatch(const VerifyRequest *request, const Verdict *verdict) {
    Arena *arena = request->arena;
    FILE *out = request->arguments->results;
    const Graph *graph = model_entry(request->source.source);
    const Mismatch *mismatch = &verdict->mismatch;
    const Tensor *tensor = &graph->tensors.items[mismatch->tensor];
    say_styled(out, STYLE_BAD, "NOT exact");
    say(out, " on %s", request->options.trials.items[verdict->trial].label);
    say(out, verdict->inferences > 1 ? ", in inference %d\n" : "\n", verdict->inference + 1);
    if (mismatch->operator_index != NO_SOURCE)
        say(out, "First at  %s\n", source_operator_label(arena, graph, mismatch->operator_index));
    say(out, "Element   %s of '%s' is %.9g, where the reference has %.9g\n",
        element_label(arena, &tensor->shape, mismatch->element), tensor->name, mismatch->actual, mismatch->expected);
    if (mismatch->stream == NO_STREAM) {
        say(out, "Writer    %s\n", mismatch->never_written ? "none: nothing writes this element" : "the CPU");
    } else {
        const Operation *writer = writer_of(request, mismatch);
        say(out, "Writer    %s; its commands are words %d to %d in 'npusim disasm'\n",
            operation_label(arena, request->compiled.compiled, mismatch->stream, mismatch->operation),
            writer->first_word, operation_word(writer));
    }
    if (mismatch->by_shape)
        say(out, "          Its output is nothing like the reference's, so the element is told by shape alone\n");
    print_unchecked(request, mismatch);
}

static void print_verdict(const VerifyRequest *request, const Verdict *verdict) {
    Arena *arena = request->arena;
    FILE *out = request->arguments->results;
    int refused = request->options.trials.count - verdict->compared;
    say(out, "Model     %s, for the %s\nValues    ", request->compiled.path, request->compiled.compiled->npu->name);
    if (verdict->kind == VERDICT_MISMATCH) {
        print_mismatch(request, verdict);
    } else if (verdict->kind == VERDICT_INTERFACE || verdict->kind == VERDICT_BROKEN) {
        say_styled(out, STYLE_BAD, "NOT comparable\n");
    } else if (is_unjudged(verdict)) {
        summary_print_not_judged(out);
    } else {
        say_styled(out, STYLE_GOOD, "bit-exact");
        say(out, " against the reference, on %s",
            counted_text(arena, verdict->compared,
                         request->arguments->inputs.count ? "given input" : "random or extreme input"));
        if (verdict->inferences > 1)
            say(out, ", %d inferences in a row each", verdict->inferences);
        say(out, refused ? "; the network refused %d more\n" : "\n", refused);
    }
    if (verdict->kind != VERDICT_INTERFACE)
        say(out, "Checker   %s, %s\n", counted_text(arena, verdict->findings.hazards.count, "hazard"),
            counted_text(arena, verdict->findings.warnings.count, "warning"));
}

static void report_mismatch(const VerifyRequest *request, const Verdict *verdict, cJSON *object) {
    const Graph *graph = model_entry(request->source.source);
    const Mismatch *mismatch = &verdict->mismatch;
    const Tensor *tensor = &graph->tensors.items[mismatch->tensor];
    json_add_text(object, "input", request->options.trials.items[verdict->trial].label);
    json_add_integer(object, "inference", verdict->inference);
    json_add_integer(object, "operator", mismatch->operator_index);
    json_add_text(object, "kind",
                  mismatch->operator_index == NO_SOURCE
                      ? NULL
                      : op_code_name(graph->operators.items[mismatch->operator_index].code));
    json_add_text(object, "tensor", tensor->name);
    json_add_integer(object, "element", mismatch->element);
    cJSON_AddRawToObject(object, "position", element_label(request->arena, &tensor->shape, mismatch->element));
    cJSON_AddNumberToObject(object, "actual", mismatch->actual);
    cJSON_AddNumberToObject(object, "expected", mismatch->expected);
    cJSON *unchecked = cJSON_AddArrayToObject(object, "unchecked_operators");
    FOR_EACH (index, &mismatch->unchecked)
        cJSON_AddItemToArray(unchecked, cJSON_CreateNumber(*index));
    if (mismatch->stream == NO_STREAM)
        return;
    cJSON *writer = cJSON_AddObjectToObject(object, "writer");
    json_add_integer(writer, "stream", mismatch->stream);
    json_add_integer(writer, "operation", mismatch->operation);
    json_add_integer(writer, "first_word", writer_of(request, mismatch)->first_word);
    json_add_integer(writer, "last_word", operation_word(writer_of(request, mismatch)));
}

static bool open_compiled(VerifyRequest *request, Error *error) {
    const char *path = request->arguments->compiled;
    if (!path) {
        request->compiled = request->source;
        return subject_compile(request->arena, &request->compiled, error);
    }
    return subject_open_compiled(request->arena, request->arguments, path, &request->compiled, error);
}

static void warn_of_blocked_outputs(Arena *arena, const Model *source) {
    const char *const *causes = blocked_outputs(arena, source, source->entry);
    for (int i = 0; i < model_entry(source)->outputs.count; i++)
        if (causes[i])
            say_warning("output %d is not judged, since it depends on %s", i, causes[i]);
}

static bool verify_entry(VerifyRequest *request, Verdict *verdict, Error *error) {
    const Subject *compiled = &request->compiled;
    if (!verify_compiled(request->arena, request->source.source, compiled->compiled, &compiled->target->platform,
                         &request->options, verdict, error))
        return FAIL_IN(error, "%s", request->source.path);
    warn_of_blocked_outputs(request->arena, request->source.source);
    print_verdict(request, verdict);
    return true;
}

static bool turn_to_signature(VerifyRequest *request, const char *key, Error *error) {
    Model *source = arena_copy(request->arena, request->source.source, sizeof *source);
    Model compiled = *request->compiled.compiled->model;
    if (!model_choose_signature(source, key, error) || !model_choose_signature(&compiled, key, error))
        return FAIL_IN(error, "%s", request->compiled.path);
    request->source.source = source;
    request->compiled.compiled = compiled_subgraph(request->compiled.compiled, compiled.entry);
    request->options.trials = (TrialList){0};
    return gather_trials(request, error);
}

// Without a signature or inputs that are meant for one, all are verified. The report is of the first that fails or,
// if none does, of the first that uses the NPU.
static bool verify_signatures(VerifyRequest *request, Verdict *verdict, Error *error) {
    if (!verify_entry(request, verdict, error))
        return false;
    if (request->arguments->options.signature || request->arguments->inputs.count)
        return true;
    const Model *source = request->source.source;
    FOR_EACH (signature, &source->signatures) {
        if (signature->graph == source->entry || verdict->kind != VERDICT_EXACT)
            continue;
        VerifyRequest next = *request;
        Verdict its;
        say(request->arguments->results, "\nSignature %s\n", signature->key);
        if (!turn_to_signature(&next, signature->key, error) || !verify_entry(&next, &its, error))
            return false;
        if (its.kind != VERDICT_EXACT || is_unjudged(verdict)) {
            *request = next;
            *verdict = its;
        }
    }
    return true;
}

static bool verify_once(VerifyRequest *request, Error *error) {
    const Subject *compiled = &request->compiled;
    Verdict verdict;
    if (!open_compiled(request, error) || !verify_signatures(request, &verdict, error))
        return false;
    cJSON *report = report_create(request->arguments);
    subject_report(report, compiled);
    runtime_notes_print(request->arguments->results, request->source.source, compiled->compiled->model);
    runtime_notes_report(report, request->source.source, compiled->compiled->model);
    json_add_text(report, "verdict", verdict_name(&verdict));
    json_add_text(report, "message", verdict.message);
    json_add_integer(report, "inputs_compared", verdict.compared);
    if (verdict.kind == VERDICT_MISMATCH)
        report_mismatch(request, &verdict, cJSON_AddObjectToObject(report, "mismatch"));
    summary_report_findings(report, compiled->compiled, &verdict.findings);
    if (!save_json(request->arguments, report, error))
        return false;
    fflush(request->arguments->results);
    bool safe = summary_judge_findings(compiled->path, &verdict.findings, error);
    if (verdict.kind == VERDICT_EXACT || verdict.kind == VERDICT_HAZARD)
        return safe;
    return FAIL_CHECK(error, "%s does not compute %s: %s%s",
                      request->arguments->compiled ? compiled->path : "the compiled model", request->source.path,
                      verdict.message, request->arguments->compiled ? "" : "; --each-pass names the pass at fault");
}

static void add_verdict_cell(Table *table, const Verdict *verdict) {
    table_text(table, verdict_name(verdict));
    table_style(table, is_unjudged(verdict) ? STYLE_WARNING : verdict->kind == VERDICT_EXACT ? STYLE_GOOD : STYLE_BAD);
}

static bool verify_passes(VerifyRequest *request, Error *error) {
    static const Column columns[] = {
        {"Pass", "name", COLUMN_TEXT}, {"After it", "after", COLUMN_TEXT}, {"Without it", "without", COLUMN_TEXT}};
    const Subject *source = &request->source;
    PassVerdicts verdicts;
    if (!verify_each_pass(request->arena, source->source, &source->options, &request->options, &verdicts, error))
        return FAIL_IN(error, "%s", source->path);
    Table table = TABLE(request->arena, columns);
    FOR_EACH (pass, &verdicts.passes) {
        table_text(&table, pass->name);
        add_verdict_cell(&table, &pass->after);
        add_verdict_cell(&table, &pass->without);
    }
    table_print(request->arguments->results, &table);
    cJSON *report = report_create(request->arguments);
    const Verdict *with_all =
        verdicts.passes.count ? &verdicts.passes.items[verdicts.passes.count - 1].after : &verdicts.before;
    json_add_text(report, "verdict", verdict_name(verdicts.failure ? verdicts.failure : with_all));
    json_add_text(report, "message", verdicts.failure ? verdicts.failure->message : NULL);
    json_add_text(report, "culprit", verdicts.culprit);
    json_add_table(report, "passes", &table);
    if (!save_json(request->arguments, report, error))
        return false;
    if (!verdicts.failure)
        return true;
    if (!verdicts.culprit)
        return FAIL_CHECK(error, "%s: it is wrong even with every pass off: %s", source->path,
                          verdicts.failure->message);
    return FAIL_CHECK(error,
                      verdicts.needed ? "%s: it is wrong without the pass %s: %s"
                                      : "%s: the pass %s breaks it, so try --disable on that: %s",
                      source->path, verdicts.culprit, verdicts.failure->message);
}

static bool verify(Arena *arena, const Arguments *arguments, Error *error) {
    if (arguments->each_pass && arguments->compiled)
        return FAIL(error, "--each-pass compiles the model itself, so it cannot go with --compiled");
    VerifyRequest request = {.arena = arena, .arguments = arguments, .options.threads = arguments->options.threads};
    return subject_open_source(arena, arguments, arguments->files.items[0], &request.source, error) &&
           gather_trials(&request, error) && (arguments->each_pass ? verify_passes : verify_once)(&request, error);
}

const Command verify_command = {
    .name = "verify",
    .bit = FOR_VERIFY,
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Test a compiled model against its source, and find where it goes wrong",
    .description =
        "Compares the simulated NPU with the reference interpreter, on seeded random and extreme inputs or on "
        "those of --input. On a mismatch it names the first source operator that goes wrong, the element, "
        "both values and the commands that wrote it.",
    .examples = {{"models/kws.json", "Compile a network and test the result"},
                 {"model.tflite --compiled model_vela.tflite", "Check what Vela made of it"},
                 {"models/kws.json --each-pass", "Find the pass that breaks a network"}},
    .run = verify,
};
