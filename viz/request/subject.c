#include "viz/request/subject.h"

#include "common/graph/calls.h"
#include "viz/report/terminal.h"

static void take_compiled(Subject *subject, const NpusimModel *model) {
    subject->model = model;
    ModelDetails details = model_details(model);
    subject->compiled = details.compiled;
    subject->target = details.target;
    subject->compilation = details.compilation;
}

// The platform decides the timing, whatever else was asked for.
static void warn_of_platform(const Arguments *arguments, const Target *target) {
    const Platform *platform = &target->platform;
    if (target->npu->is_custom)
        say_warning("%s is no real chip: drivers refuse its code, and no measurement backs its cycles",
                    target->npu->name);
    if (platform->npu && !npu_same(platform->npu, target->npu))
        say_warning("%s has an %s, so these cycles for an %s are not that chip's", platform->name, platform->npu->name,
                    target->npu->name);
    if (!arguments->options.platform || !arguments->options.memory_mode)
        return;
    bool arena_moved = platform->region_port[REGION_ARENA] != target->arena_port;
    int region = arena_moved ? REGION_ARENA : REGION_CONSTANTS;
    if (arena_moved || platform->region_port[region] != target->constants_port)
        say_warning("%s puts the %s on AXI%d, unlike memory mode %s; to time that mode, drop --platform or give a "
                    "platform file with region_ports",
                    platform->name, arena_moved ? "arena" : "constants", platform->region_port[region],
                    target->memory_mode);
}

bool subject_open_as_it_is(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error) {
    NpusimError failure;
    NpusimSettings *settings = arguments_settings(arena, arguments, error);
    if (!settings)
        return false;
    NpusimModel *model = npusim_load_with(path, settings, &failure);
    if (!model)
        return FROM_LIBRARY(error, &failure);
    *subject = (Subject){.path = path, .settings = settings, .loaded = model_free_with(arena, model)};
    ModelDetails details = model_details(model);
    if (details.compiled) {
        take_compiled(subject, model);
        if (details.record_fault && details.timing_origin == TIMING_ASSUMED)
            say_warning("%s: its record of its target is of no use: %s", path, details.record_fault);
        warn_of_platform(arguments, subject->target);
    } else {
        subject->source = details.network;
    }
    return true;
}

static bool resolve_options(Arena *arena, const Arguments *arguments, Subject *subject, Error *error) {
    if (!options_resolve(arena, &arguments->options, &subject->options, error))
        return false;
    if (!arguments->compiled)
        warn_of_platform(arguments, &subject->options.target);
    return true;
}

static bool must_be_source(const Subject *subject, Error *error) {
    return subject->source || FAIL(error, "%s: it is compiled already, for the %s; give the source network",
                                   subject->path, subject->compiled->npu->name);
}

bool subject_read_source(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error) {
    return subject_open_as_it_is(arena, arguments, path, subject, error) && must_be_source(subject, error);
}

bool subject_take_as_source(Arena *arena, const Arguments *arguments, Subject *subject, Error *error) {
    return must_be_source(subject, error) && resolve_options(arena, arguments, subject, error);
}

bool subject_open_source(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error) {
    return subject_open_as_it_is(arena, arguments, path, subject, error) &&
           subject_take_as_source(arena, arguments, subject, error);
}

bool subject_compile(Arena *arena, Subject *subject, Error *error) {
    NpusimModel *model = model_compile(subject->loaded, &subject->options, error);
    if (model)
        take_compiled(subject, model_free_with(arena, model));
    return model != NULL;
}

bool subject_open(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error) {
    static const char *const compiler_only[] = {"optimise", "effort", "disable", "ignore-ops", "arena-cache-size"};
    if (!subject_open_as_it_is(arena, arguments, path, subject, error))
        return false;
    if (subject->source)
        return resolve_options(arena, arguments, subject, error) && subject_compile(arena, subject, error);
    for (int i = 0; i < COUNT_OF(compiler_only); i++)
        if (arguments_given(arguments, compiler_only[i]))
            say_note("--%s has no effect on %s, which is compiled already", compiler_only[i], path);
    return true;
}

bool subject_open_compiled(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error) {
    if (!subject_open(arena, arguments, path, subject, error))
        return false;
    if (subject->source)
        return FAIL(error, "%s: it has no command stream; --compiled takes what a compiler made of the model", path);
    return subject->compiled->format != FILE_PAYLOAD ||
           FAIL(error, "%s: a bare payload does not say where its inputs and outputs are; give the compiled .tflite",
                path);
}

const bool *subject_subgraphs(Arena *arena, const Arguments *arguments, const Subject *subject) {
    const Image *image = subject->compiled;
    bool *listed = NEW_ARRAY(arena, bool, image->subgraph_count);
    for (int g = 0; g < image->subgraph_count; g++)
        if (!arguments->signature || g == image->subgraph)
            image_mark_called(image, g, listed);
    return listed;
}

bool subject_fits(const Subject *subject, Error *error) {
    return model_fits(subject->model, error) || FAIL_IN(error, "%s", subject->path);
}
