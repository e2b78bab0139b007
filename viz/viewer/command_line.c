#include "viz/viewer/command_line.h"

#include "viz/report/terminal.h"
#include "viz/request/samples.h"
#include "viz/request/save.h"
#include "viz/request/subject.h"
#include "viz/viewer/script/script.h"

static bool open_subjects(Arena *arena, const Arguments *arguments, const char *path, Subject *source,
                          Subject *compiled, Error *error) {
    if (arguments->compiled)
        return subject_open_source(arena, arguments, path, source, error) &&
               subject_open_compiled(arena, arguments, arguments->compiled, compiled, error);
    if (!subject_open(arena, arguments, path, source, error))
        return false;
    *compiled = *source;
    return true;
}

static bool load_request(Arena *arena, const Arguments *arguments, const char *path, RecordingRequest *request,
                         Error *error) {
    Subject source, compiled;
    if (!open_subjects(arena, arguments, path, &source, &compiled, error))
        return false;
    if (model_details(compiled.model).timing_origin == TIMING_ASSUMED)
        say_note("%s records no target, so the timing of %s is assumed", compiled.path, compiled.target->platform.name);
    Samples samples;
    if (!samples_read_inputs(arena, arguments, compiled.compiled->graph, &samples, error))
        return false;
    const void **inputs = NEW_ARRAY(arena, const void *, samples.tensors.count);
    for (int i = 0; i < samples.tensors.count; i++)
        inputs[i] = sample_data(&samples, 0, i);
    *request = (RecordingRequest){compiled.model, source.source ? source.loaded : NULL, inputs, arguments->difference,
                                  (uint64_t)arguments->seed};
    return true;
}

// --compiled, --difference and --input belong to the first file, so another gets random input.
static bool load_another(const void *context, Arena *arena, const char *path, RecordingRequest *request, Error *error) {
    Arguments arguments = *(const Arguments *)context;
    arguments.compiled = NULL;
    arguments.difference = false;
    arguments.inputs = (StringList){0};
    return load_request(arena, &arguments, path, request, error);
}

static bool save_picture(const void *context, const char *path, Bytes contents, const char *open_path, Error *error) {
    Arena arena = {0};
    Arguments arguments = *(const Arguments *)context;
    arguments.input_files.capacity = arguments.input_files.count; // so that the push makes a copy
    PUSH(&arena, &arguments.input_files, open_path);
    bool saved = save_bytes(&arguments, path, contents, error);
    arena_free(&arena);
    return saved;
}

bool viewer_start_from_arguments(Arena *arena, Viewer *viewer, const Arguments *arguments, Error *error) {
    const char *path = arguments->files.items[0];
    ViewerSettings settings = {arguments->results, arguments, load_another, save_picture};
    RecordingRequest request;
    *viewer = (Viewer){0};
    if (arguments->difference && arguments->inputs.count)
        return FAIL(error, "--difference chooses the input itself, so it cannot go with --input");
    return load_request(arena, arguments, path, &request, error) &&
           viewer_start(viewer, &settings, arguments->compiled ? arguments->compiled : path, &request, error) &&
           (!arguments->difference || script_run_line(viewer, "goto mismatch", error));
}
