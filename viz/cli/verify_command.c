#include "common/ref/tflite/blocked.h"
#include "viz/cli/commands.h"
#include "viz/cli/proof_text.h"
#include "viz/cli/verify_bundle.h"
#include "viz/cli/witnesses.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/samples.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

enum { OPERATORS_NAMED = 6 };

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    Subject source;
    Subject compiled;    // unless each pass is checked
    const void **inputs; // those of --input, as the library takes them
    int samples;
} VerifyRequest;

static bool read_inputs(VerifyRequest *request, Error *error) {
    const Graph *graph = model_entry(request->source.source);
    Samples samples;
    if (!request->arguments->inputs.count)
        return true;
    if (!samples_read_inputs(request->arena, request->arguments, graph, &samples, error))
        return false;
    request->samples = samples.count;
    const void **next = request->inputs =
        NEW_ARRAY(request->arena, const void *, (size_t)samples.count *(size_t)graph->inputs.count);
    for (int sample = 0; sample < samples.count; sample++)
        for (int i = 0; i < graph->inputs.count; i++)
            *next++ = sample_data(&samples, sample, i);
    return true;
}

static void print_unchecked(const VerifyRequest *request, const Graph *graph, const Mismatch *mismatch) {
    FILE *out = request->arguments->results;
    if (!mismatch->unchecked.count)
        return;
    say(out,
        "Unmatched The fault may instead be in an earlier operator that was fused or has no recognisable result:\n");
    for (int i = 0; i < mismatch->unchecked.count && i < OPERATORS_NAMED; i++)
        say(out, "            %s\n", source_operator_label(request->arena, graph, mismatch->unchecked.items[i]));
    if (mismatch->unchecked.count > OPERATORS_NAMED)
        say(out, "            and %d more\n", mismatch->unchecked.count - OPERATORS_NAMED);
}

static void print_mismatch(const VerifyRequest *request, const SignatureVerdict *result) {
    const Verdict *verdict = &result->verdict;
    Arena *arena = request->arena;
    FILE *out = request->arguments->results;
    const Graph *graph = model_entry(result->source);
    const Mismatch *mismatch = &verdict->mismatch;
    const Tensor *tensor = &graph->tensors.items[mismatch->tensor];
    say_styled(out, verdict->kind == VERDICT_TOLERATED ? STYLE_WARNING : STYLE_BAD, "NOT exact");
    say(out, " on %s", verdict->trial.label);
    say(out, verdict->inferences > 1 ? ", in inference %d\n" : "\n", verdict->inference + 1);
    if (mismatch->operator_index != NO_SOURCE)
        say(out, "First at  %s\n", source_operator_label(arena, graph, mismatch->operator_index));
    say(out, "Element   %s of '%s' is %.9g, where the reference has %.9g\n",
        element_label(arena, &tensor->shape, mismatch->element), tensor->name, mismatch->actual, mismatch->expected);
    if (mismatch->stream == NO_STREAM) {
        say(out, "Writer    %s\n", mismatch->never_written ? "none: nothing writes this element" : "the CPU");
    } else {
        const Operation *writer =
            &result->compiled->streams.items[mismatch->stream].operations.items[mismatch->operation];
        say(out, "Writer    %s; its commands are words %d to %d in 'npusim disasm'\n",
            operation_label(arena, result->compiled, mismatch->stream, mismatch->operation), writer->first_word,
            operation_word(writer));
    }
    if (mismatch->by_shape)
        say(out, "          Its output is nothing like the reference's, so the element is told by shape alone\n");
    if (!verdict->proof.differs)
        print_unchecked(request, graph, mismatch);
}

static void print_tolerance(const VerifyRequest *request, const Verdict *verdict) {
    FILE *out = request->arguments->results;
    int tolerance = request->arguments->tolerance;
    if (verdict->kind == VERDICT_TOLERATED)
        say(out,
            "Accepted  no error that was found is beyond --tolerance %d; that is a test, and no proof\n"
            "          The search ends at the first difference, so a larger one behind it is seen only if an output "
            "showed it\n",
            tolerance);
    else if (tolerance > 0 && verdict->proof.differs && verdict->proof.difference.largest > tolerance &&
             verdict->error_size.largest <= tolerance && !verdict_passes(verdict))
        say(out, "Refused   that operator's own result is off by %s, which is beyond --tolerance %d\n",
            counted_text(request->arena, verdict->proof.difference.largest, "step"), tolerance);
}

static void print_verdict(const VerifyRequest *request, const SignatureVerdict *result) {
    const Verdict *verdict = &result->verdict;
    Arena *arena = request->arena;
    FILE *out = request->arguments->results;
    int refused = result->trials.count - verdict->compared;
    say(out, "Model     %s, for the %s\nValues    ", request->compiled.path, request->compiled.compiled->npu->name);
    if (verdict->has_mismatch) {
        print_mismatch(request, result);
        print_error_size(arena, out, verdict->error_size);
    } else if (verdict->proof.differs && verdict->kind != VERDICT_EXACT) {
        say_styled(out, verdict->kind == VERDICT_TOLERATED ? STYLE_WARNING : STYLE_BAD, "NOT exact");
        say(out, ", though no input of the network was found that shows it in an output\n");
    } else if (verdict->kind == VERDICT_INTERFACE || verdict->kind == VERDICT_BROKEN) {
        say_styled(out, STYLE_BAD, "NOT comparable\n");
    } else if (verdict_is_unjudged(verdict)) {
        summary_print_not_judged(out, &verdict->coverage);
    } else {
        say_styled(out, STYLE_GOOD, "bit-exact");
        say(out, " against the reference, on %s",
            counted_text(arena, verdict->compared,
                         request->arguments->inputs.count ? "given input" : "random or extreme input"));
        if (verdict->inferences > 1)
            say(out, ", %d inferences in a row each", verdict->inferences);
        say(out, refused ? "; the network refused %d more\n" : "\n", refused);
        summary_print_untested(arena, out, &verdict->coverage);
    }
    if (verdict->proof.differs && verdict->kind == VERDICT_EXACT) {
        say(out, "Proof     ");
        say_styled(out, STYLE_WARNING, "NOT equal");
        say(out, " on other inputs; without --input, this fails\n");
    }
    if (verdict->proof.differs)
        print_difference(arena, out, result);
    else if (verdict->kind == VERDICT_EXACT && !verdict_is_unjudged(verdict) && !request->arguments->no_proof)
        print_proof(arena, out, result);
    print_tolerance(request, verdict);
    if (verdict->kind != VERDICT_INTERFACE)
        say(out, "Checker   %s\n", summary_findings_text(arena, &verdict->findings));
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

static bool verify_once(VerifyRequest *request, Error *error) {
    const Subject *compiled = &request->compiled;
    if (!open_compiled(request, error))
        return false;
    NpusimError failure;
    NpusimReport *report = npusim_verify(request->source.loaded, compiled->model, request->source.settings,
                                         request->inputs, request->samples, &failure);
    if (!report_free_with(request->arena, report))
        return FROM_LIBRARY(error, &failure);
    const ReportDetails *details = report_details(report);
    FOR_EACH (result, &details->signatures) {
        if (result != details->signatures.items)
            say(request->arguments->results, "\nSignature %s\n", result->key);
        warn_of_blocked_outputs(request->arena, result->source);
        print_verdict(request, result);
    }
    runtime_notes_print_list(request->arguments->results, &details->runtime_differences, true);
    if (!save_report(request->arguments, request->arguments->json, report, "json", error) ||
        !save_witnesses(request->arena, request->arguments, details->telling, error))
        return false;
    const Verdict verdict = details->telling->verdict;
    fflush(request->arguments->results);
    bool safe = summary_judge_findings(compiled->path, &verdict.findings, error);
    if (verdict_passes(&verdict) || verdict.kind == VERDICT_HAZARD)
        return safe;
    return FAIL_CHECK(error, "%s does not compute %s: %s%s",
                      request->arguments->compiled ? compiled->path : "the compiled model", request->source.path,
                      verdict.message, request->arguments->compiled ? "" : "; --each-pass names the pass at fault");
}

static bool verify_passes(VerifyRequest *request, Error *error) {
    const Subject *source = &request->source;
    NpusimError failure;
    NpusimReport *report =
        npusim_verify_passes(source->loaded, source->settings, request->inputs, request->samples, &failure);
    if (!report_free_with(request->arena, report))
        return FROM_LIBRARY(error, &failure);
    const PassVerdicts verdicts = report_details(report)->passes;
    table_print(request->arguments->results, &report_details(report)->table);
    if (!save_report(request->arguments, request->arguments->json, report, "json", error))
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
    if (arguments->each_pass && (arguments->tolerance || arguments->output_dir))
        return FAIL(error, "--each-pass cannot go with --%s", arguments->tolerance ? "tolerance" : "output-dir");
    VerifyRequest request = {.arena = arena, .arguments = arguments};
    if (!subject_open_as_it_is(arena, arguments, arguments->files.items[0], &request.source, error))
        return false;
    if (request.source.compiled && request.source.compiled->method)
        return verify_bundle(arena, arguments, &request.source, error);
    return subject_take_as_source(arena, arguments, &request.source, error) && read_inputs(&request, error) &&
           (arguments->each_pass ? verify_passes : verify_once)(&request, error);
}

const Command verify_command = {
    .name = "verify",
    .bit = FOR_VERIFY,
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Prove a compiled model equal to its source, or find where it differs",
    .description =
        "Tries to prove each operator equal for every input, by npusim's model of the NPU, and says which are proved "
        "and which are only tested. It also compares the simulated NPU with the reference interpreter, on seeded "
        "random and extreme inputs or on those of --input. On a difference it names the first source operator that "
        "goes wrong, what differs and the commands that compute it. Given a .bpte, it runs the tests in that.",
    .examples = {{"models/kws.json", "Compile a network and verify the result"},
                 {"model.tflite --compiled model_vela.tflite", "Check what Vela made of it"},
                 {"models/kws.json --each-pass", "Find the pass that breaks a network"}},
    .run = verify,
};
