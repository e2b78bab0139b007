// The window is a program of its own, so that npusim needs no display libraries. This hands the command line over.
#include "common/base/file.h"
#include "viz/cli/commands.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static bool start_viewer(Arena *arena, const Arguments *arguments, Error *error) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return FAIL(error, "cannot find the folder that npusim is in: %s", strerror(errno));
    const char *viewer = path_join(arena, dirname(self), "npusim-view");
    execv(viewer, arguments->words);
    return FAIL(
        error,
        "cannot start the viewer, %s: %s. Plain 'make' builds it, if SDL2, SDL2_ttf and fontconfig are installed (on "
        "Debian, libsdl2-ttf-dev libfontconfig-dev). "
        "'npusim profile FILE --html report.html' needs no window",
        viewer, strerror(errno));
}

const Command view_command = {
    .name = "view",
    .bit = FOR_VIEW,
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Step through a command stream in a window",
    .description = "Opens a debugger for the NPU: commands, registers, a timeline, memory and tensors, all tied to one "
                   "cursor that steps forwards and backwards. A source network is compiled first.",
    .examples = {{"models/kws.json", "Open the window"},
                 {"model.tflite --compiled model_vela.tflite", "Compare Vela's stream with its source"},
                 {"model_vela.tflite --screenshot window.png", "Save a picture of it and exit"}},
    .run = start_viewer,
};
