// The pipeline: import, legalise, optimise, schedule, emit, check.
//
// The first four make a variant of one graph. schedule_model drafts several and finishes the best: for each subgraph
// (subgraphs.c), until the budget is met (fit.c), with and without each trial pass (variants.c).
#include "compiler/compiler.h"

#include "common/formats/tflite/tflite.h"
#include "common/image/tflite_writer.h"
#include "compiler/emit/describe.h"
#include "compiler/import/tflite/resources.h"
#include "compiler/link/link.h"
#include "compiler/replay.h"
#include "compiler/stages.h"
#include "compiler/subgraphs.h"
#include "compiler/summary.h"
#include "compiler/variants.h"
#include "sim/simulator.h"

bool build_variant(SourceNetwork source, const CompileOptions *options, Variant *variant, Error *error) {
    *variant = (Variant){0};
    Arena *arena = variant->arena = NEW(&variant->holder, Arena);
    variant->options = arena_copy(arena, options, sizeof *options);
    variant->program = NEW(arena, Program);
    return import_and_legalise(arena, source, variant->options, variant->program, error) &&
           optimise(arena, variant->options, variant->program, variant->changed, error);
}

bool draft_variant(SourceNetwork source, const CompileOptions *options, Variant *variant, Error *error) {
    if (!build_variant(source, options, variant, error))
        return false;
    variant->draft = schedule_draft(variant->arena, variant->program, variant->options);
    return true;
}

bool compile(Arena *arena, const Model *source, const CompileOptions *options, Compilation *result, Error *error) {
    ModelSchedule whole;
    ImageDescription description;
    *result = (Compilation){0};
    Error trial_error = {0};
    CompileOptions own = *options;
    own.trial_error = options->strict ? &trial_error : NULL;
    if (own.schedule_file.data)
        replay_model_switches(&own);
    own.joins_blocks = can_join_blocks(source, &own);
    options = &own;
    bool compiled = schedule_model(arena, hold_resources(arena, source, options), options, &whole, result, error) &&
                    link_model(arena, &whole, options, error) &&
                    describe_image(arena, source, &whole, options, &description, error) &&
                    tflite_model_of(arena, &description, &result->model, error) &&
                    tflite_write(arena, &result->model, &result->file, error);
    if (trial_error.message[0])
        return FAIL_CHECK(error, "in a trial: %s", trial_error.message);
    if (compiled)
        summarise_compilation(arena, &whole, options, result);
    return compiled;
}

bool check_compiled(Arena *arena, const Image *image, const Platform *platform, Findings *findings, Error *error) {
    if (!simulator_check(arena, image, platform, findings, error))
        return false;
    return !findings->hazards.count ||
           FAIL_CHECK(error,
                      "npusim made a stream that is not safe to run, which is a fault of its own ('npusim verify "
                      "--each-pass' may name a pass to disable); the first hazard is '%s': %s",
                      finding_kind_name(findings->hazards.items[0].kind), findings->hazards.items[0].message);
}
