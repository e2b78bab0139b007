#include "viz/cli/commands.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"
#include "viz/selftest/selftest.h"

#include <string.h>
#include <unistd.h>

static bool may_replace(Arena *arena, const char *path, Error *error) {
    Bytes file;
    return access(path, F_OK) != 0 ||
           (file_read(arena, path, &file, error) &&
            (strncmp((const char *)file.data, SELF_TEST_BANNER, strlen(SELF_TEST_BANNER)) == 0 ||
             FAIL(error, "%s: this is not a self-test, and would be overwritten; choose another --output-dir", path)));
}

static bool make_self_test(Arena *arena, const Arguments *arguments, Error *error) {
    const char *path = path_join(arena, arguments->output_dir, "npusim_selftest.c");
    SelfTest test;
    OutputFile output;
    if (!may_replace(arena, path, error) || !self_test_make(arena, &arguments->options, &test, error) ||
        !save_start(arguments, path, &output, error))
        return false;
    self_test_write(output.stream, &test);
    if (!save_finish(&output, error))
        return false;
    say(arguments->results, "Target    %s, memory mode %s, timing of %s\nStreams   %d\n", test.target->npu->name,
        test.target->memory_mode, test.target->platform.name, test.streams.count);
    FOR_EACH (name, &test.left_out)
        say(arguments->results, "Left out  %s: its network does not bring it about on this target\n", *name);
    say(arguments->results, "Wrote     %s; build it with the core driver, and call npusim_selftest\n", path);
    return true;
}

const Command selftest_command = {
    .name = "selftest",
    .bit = FOR_SELFTEST,
    .operands = "",
    .summary = "Write C that tests npusim's code on a real board",
    .description =
        "Writes npusim_selftest.c, which needs only Arm's core driver. On a board or Arm's FVP it runs a small "
        "stream for each construct that npusim's compiler emits and Vela does not, and prints pass or fail "
        "with the measured and the predicted cycles.",
    .examples = {{"--accelerator-config ethos-u55-128", "For that NPU"},
                 {"--platform alif-ensemble-hp --output-dir board", "For a chip's NPU and memory timing"}},
    .run = make_self_test,
};
