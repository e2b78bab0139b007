#include "viz/cli/commands.h"
#include "viz/request/accuracy.h"
#include "viz/request/reference.h"
#include "viz/request/runtime_notes.h"
#include "viz/request/save.h"

static bool ref(Arena *arena, const Arguments *arguments, Error *error) {
    const char *path = arguments->files.items[0];
    const NpusimSettings *settings = arguments_settings(arena, arguments, error);
    if (!settings)
        return false;
    NpusimError failure;
    const NpusimModel *model = model_free_with(arena, npusim_load_with(path, settings, &failure));
    if (!model)
        return FROM_LIBRARY(error, &failure);
    if (model_details(model).compiled)
        return FAIL(error, "%s: it is compiled already; give the source network, or use 'npusim run'", path);
    Samples inputs, outputs;
    Labels labels;
    Accuracy accuracy;
    const Graph *graph = model_entry(model_details(model).network);
    if (!labels_prepare(arena, arguments, graph, &labels, error) ||
        !samples_read_inputs(arena, arguments, graph, &inputs, error) ||
        !samples_choose_kept(arena, arguments, graph, &inputs.kept, error) ||
        !labels_read(arena, arguments, &inputs, &labels, error) ||
        !reference_run_samples(arena, arguments, model, &inputs, arguments->repeat, &outputs, error) ||
        !samples_save_outputs(arena, arguments, &outputs, error) ||
        !accuracy_measure(arena, arguments, &labels, &outputs, &accuracy, error))
        return false;
    samples_print_outputs(arena, arguments->results, &outputs);
    accuracy_print(arena, arguments->results, &accuracy);
    runtime_notes_print(arguments->results, model);
    cJSON *report = report_create(arguments);
    report_add_run(report, model, NULL, inputs.count, NULL);
    accuracy_add_to_report(report, &accuracy, &inputs);
    return save_json(arguments, report, error);
}

const Command ref_command = {
    .name = "ref",
    .bit = FOR_REF,
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run the reference interpreter",
    .description = "Computes what a network should give, by the rules of TensorFlow Lite's reference kernels or of "
                   "TOSA's specification. No NPU is involved.",
    .examples = {{"models/kws.json --output-dir expected", "Save the outputs for seeded random input"},
                 {"model.tflite --input images.npy --dequantise --output-dir scores", "Real scores for a data set"}},
    .run = ref,
};
