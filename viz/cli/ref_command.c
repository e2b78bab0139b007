#include "common/image/image.h"
#include "common/image/load.h"
#include "viz/cli/commands.h"
#include "viz/request/reference.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/save.h"

static bool ref(Arena *arena, const Arguments *arguments, Error *error) {
    const char *path = arguments->files.items[0];
    Model model;
    Samples inputs, outputs;
    if (!load_model(arena, path, &model, error))
        return false;
    if (model_is_compiled(&model))
        return FAIL(error, "%s: it is compiled already; give the source network, or use 'npusim run'", path);
    if (arguments->options.signature && !model_choose_signature(&model, arguments->options.signature, error))
        return FAIL_IN(error, "%s", path);
    if (!samples_read_inputs(arena, arguments, model_entry(&model), &inputs, error))
        return false;
    if (!reference_run_samples(arena, arguments, &model, &inputs, arguments->repeat, &outputs, error))
        return FAIL_IN(error, "%s", path);
    if (!samples_save_outputs(arena, arguments, &outputs, error))
        return false;
    samples_print_outputs(arena, arguments->results, &outputs);
    runtime_notes_print(arguments->results, &model, NULL);
    cJSON *report = report_create(arguments);
    runtime_notes_report(report, &model, NULL);
    samples_report(report, &inputs, &outputs);
    return save_json(arguments, report, error);
}

const Command ref_command = {
    .name = "ref",
    .bit = FOR_REF,
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run the reference interpreter",
    .description = "Computes what a network should give, by the rules of TensorFlow Lite's reference kernels. No NPU "
                   "is involved.",
    .examples = {{"models/kws.json --output-dir expected", "Save the outputs for seeded random input"},
                 {"model.tflite --input images.npy --dequantise --output-dir scores", "Real scores for a data set"}},
    .run = ref,
};
