#include "viz/board/direct.h"

#include "common/formats/pte/method.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

#include <elf.h>

// "executor_runner -m program.pte -o out -i i0.bin -i i1.bin", with its paths taken from semihosting's folder.
typedef struct {
    const char *program, *output_stem;
    StringList inputs;
    const char *stray; // the first word that is none of these
} RunnerLine;

static RunnerLine parse_line(Arena *arena, const BoardOptions *board) {
    RunnerLine line = {0};
    char *rest = arena_printf(arena, "%s", board->command_line ? board->command_line : "");
    strtok_r(rest, " ", &rest);
    for (const char *option; (option = strtok_r(NULL, " ", &rest));) {
        bool is_known = strlen(option) == 2 && option[0] == '-' && strchr("mio", option[1]);
        const char *path = is_known ? strtok_r(NULL, " ", &rest) : NULL;
        if (path && board->folder && *path != '/')
            path = path_join(arena, board->folder, path);
        if (!path)
            line.stray = line.stray ? line.stray : option;
        else if (option[1] == 'i')
            PUSH(arena, &line.inputs, path);
        else
            *(option[1] == 'm' ? &line.program : &line.output_stem) = path;
    }
    return line;
}

// ExecuTorch's tests want a file where the runner should be. One that cannot be read is left for the board to report.
static bool is_placeholder(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char start[SELFMAG] = "";
    bool is_elf = fread(start, 1, SELFMAG, file) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return !is_elf;
}

bool runs_directly(Arena *arena, const FvpCommand *command) {
    return parse_line(arena, &command->boot.board).program &&
           (!command->has_board || !command->boot.firmware || is_placeholder(command->boot.firmware));
}

// An input that is no tensor has a file too, but its value is in the program.
static bool load_inputs(Arena *arena, const RunnerLine *line, const PteMethod *method, NpusimSimulation *simulation,
                        Error *error) {
    if (line->inputs.count != method->inputs.count)
        return FAIL(error, "%s: it has %s, and -i gives %d", line->program,
                    counted_text(arena, method->inputs.count, "input"), line->inputs.count);
    for (int i = 0, next = 0; i < line->inputs.count; i++) {
        const PteValue *value = &method->values.items[method->inputs.items[i]];
        Bytes contents;
        if (value->kind != PTE_TENSOR)
            continue;
        const Tensor *tensor = &method->tensors.items[value->tensor];
        if (!file_read(arena, line->inputs.items[i], &contents, error))
            return false;
        if ((int64_t)contents.size != tensor_bytes(tensor))
            return FAIL(error, "%s: it has %zu bytes, and input %d is %s %s", line->inputs.items[i], contents.size, i,
                        type_name(tensor->type), shape_text(arena, &tensor->shape));
        memcpy(npusim_input(simulation, next++), contents.data, contents.size);
    }
    return true;
}

static bool save_outputs(Arena *arena, const Arguments *arguments, const char *stem, const PteMethod *method,
                         const NpusimSimulation *simulation, Error *error) {
    for (int i = 0, next = 0; stem && i < method->outputs.count; i++) {
        const PteValue *value = &method->values.items[method->outputs.items[i]];
        if (value->kind != PTE_TENSOR)
            continue;
        Bytes contents = {npusim_output(simulation, next++),
                          (size_t)tensor_bytes(&method->tensors.items[value->tensor])};
        if (!save_bytes(arguments, arena_printf(arena, "%s-%d.bin", stem, i), contents, error))
            return false;
    }
    return true;
}

// ExecuTorch's tests take a line that starts with E or F and a colon or a space for a failure. None here does.
static bool run_line(Arena *arena, const Arguments *arguments, const RunnerLine *line, const Subject *subject,
                     NpusimSimulation *simulation, Error *error) {
    NpusimError failure;
    if (!load_inputs(arena, line, subject->compiled->method, simulation, error))
        return false;
    if (!npusim_run(simulation, &failure))
        return FROM_LIBRARY(error, &failure);
    const RunResult *result = simulation_latest_result(simulation);
    say(stdout, "npusim ran this program directly. No firmware ran, and the CPU operators were npusim's own.\n");
    summary_print(arena, stdout, subject, &result->counters, false);
    fflush(stdout);
    return summary_judge_findings(subject->path, &result->findings, error) &&
           save_outputs(arena, arguments, line->output_stem, subject->compiled->method, simulation, error);
}

bool run_directly(Arena *arena, const FvpCommand *command, Error *error) {
    RunnerLine line = parse_line(arena, &command->boot.board);
    if (line.stray)
        return FAIL(error,
                    "without firmware, npusim takes only -m, -i and -o of the runner's options, each with a "
                    "path, and not '%s'",
                    line.stray);
    if (command->boot.board.loads.count || command->boot.board.dumps.count)
        return FAIL(error, "--data and --dump need a board, and npusim is to run %s without one", line.program);
    Arguments arguments = {.command_name = "run", .options.accelerator_config = command->npu, .results = stdout};
    PUSH(arena, &arguments.input_files, line.program);
    FOR_EACH (input, &line.inputs)
        PUSH(arena, &arguments.input_files, *input);
    Subject subject;
    if (!subject_open(arena, &arguments, line.program, &subject, error))
        return false;
    if (!subject.compiled->method)
        return FAIL(error, "%s: this is no ExecuTorch program, so only firmware can run it here", line.program);
    NpusimError failure;
    NpusimSimulation *simulation = npusim_simulate(subject.model, NPUSIM_FULL, &failure);
    bool ran =
        simulation ? run_line(arena, &arguments, &line, &subject, simulation, error) : FROM_LIBRARY(error, &failure);
    npusim_simulation_free(simulation);
    return ran;
}
