#include "viz/cli/commands.h"
#include "viz/cli/save.h"
#include "viz/cli/summary.h"

static bool compile_model(Arena *arena, const Arguments *arguments, Error *error) {
    Subject subject;
    if (!subject_open_source(arena, arguments, arguments->files.items[0], &subject, error) ||
        !subject_compile(arena, &subject, error))
        return false;
    const char *stem = path_join(arena, arguments->output_dir, path_stem(arena, subject.path));
    if (!save_bytes(arguments, arena_printf(arena, "%s_vela.tflite", stem), subject.compilation->file, error))
        return false;
    summary_print(arena, arguments->results, &subject, NULL, arguments->show_cpu_operations);
    cJSON *report = report_create(arguments);
    subject_report(report, &subject);
    return save_json(arguments, report, error);
}

const Command compile_command = {
    .name = "compile",
    .bit = FOR_COMPILE,
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Compile a network for firmware, in place of Vela",
    .description = "Writes <stem>_vela.tflite, or with --output-format raw <stem>_vela.npz, and "
                   "<stem>_summary_<system-config>.csv. It takes Vela's options and has Vela's defaults. The cycles "
                   "that it reports are simulated, not estimated.",
    .examples = {{"models/kws.json --accelerator-config ethos-u55-128", "Write output/kws_vela.tflite"},
                 {"model.tflite --config Arm/vela.ini --system-config Ethos_U55_High_End_Embedded "
                  "--memory-mode Shared_Sram --arena-cache-size 256K",
                  "The fewest cycles within 256 KiB of SRAM"}},
    .run = compile_model,
};
