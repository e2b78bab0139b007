// npusim-view, which `npusim view` starts with its own command line.
#include "viz/cli/commands.h"
#include "viz/viewer/command_line.h"
#include "viz/viewer/script/script.h"
#include "viz/viewer/window.h"

extern const Command view_command;

static bool run(Arena *arena, ViewerWindow *window, Viewer *viewer, const Arguments *arguments, Error *error) {
    if (!viewer_start_from_arguments(arena, viewer, arguments, error) ||
        (window && !window_attach(window, viewer, error)) ||
        (arguments->script && !script_run_file(viewer, arguments->script, error)))
        return false;
    if (!window)
        return script_save_screenshot(viewer, arguments->screenshot, error);
    return viewer->has_quit || window_run(window, viewer, error);
}

static bool view(Arena *arena, const Arguments *arguments, Error *error) {
    ViewerWindow *window = NULL;
    if (!arguments->screenshot && !(window = window_open(arena, error)))
        return false;
    Viewer viewer;
    bool done = run(arena, window, &viewer, arguments, error);
    viewer_free(&viewer);
    if (window)
        window_close(window);
    return done;
}

int main(int argc, char **argv) {
    (void)argc;
    Command command = view_command;
    command.run = view;
    return command_main(&command, argv);
}
