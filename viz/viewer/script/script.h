// The language that drives the viewer, whether from a file, the prompt, a key or the mouse. docs/use/viewer.md
// describes it.
#pragma once

#include "viz/viewer/state/viewer.h"

bool script_run_line(Viewer *viewer, const char *line, Error *error);

// Stops at the first line that fails, and names it.
bool script_run_file(Viewer *viewer, const char *path, Error *error);

// What a person does. A failure goes to the status line.
void script_perform(Viewer *viewer, const char *line);
void script_press(Viewer *viewer, const char *key); // as keys.h names them
void script_type(Viewer *viewer, const char *text);
void script_mouse(Viewer *viewer, MouseAction action);

bool script_save_screenshot(Viewer *viewer, const char *path, Error *error);
