// The viewer on a display: all that needs SDL's video.
#pragma once

#include "viz/viewer/state/viewer.h"

typedef struct ViewerWindow ViewerWindow;

// Fails if there is no display. It comes before the file is opened, which may take a while.
ViewerWindow *window_open(Arena *arena, Error *error);
void window_close(ViewerWindow *window);

// Gives the viewer the window, and its canvas the size and the density of that.
bool window_attach(ViewerWindow *window, Viewer *viewer, Error *error);

// Shows the viewer and handles events until it quits. It sleeps while nothing happens. With a driver that shows
// nothing, such as SDL_VIDEODRIVER=dummy, it returns once no event is waiting.
bool window_run(ViewerWindow *window, Viewer *viewer, Error *error);
