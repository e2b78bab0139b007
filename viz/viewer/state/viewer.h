// All that the window shows and remembers. It knows nothing of SDL, so tests and screenshots need no display.
//
// Keys and the mouse work through the script language: a key stands for a line (keys.h), and the pane under the
// pointer offers a line for each thing that the mouse can do there.
#pragma once

#include "viz/viewer/drawing/canvas.h"
#include "viz/viewer/stepping/debugger.h"

#include <stdio.h>

typedef enum { PANE_COMMANDS, PANE_REGISTERS, PANE_TENSORS, PANE_MEMORY, PANE_TIMELINE, PANE_COUNT } Pane;

extern const char *const pane_names[PANE_COUNT];

typedef enum { MOUSE_CLICK, MOUSE_RIGHT_CLICK, MOUSE_DRAG, MOUSE_WHEEL_UP, MOUSE_WHEEL_DOWN, MOUSE_COUNT } MouseAction;

enum { LEAST_WIDTH = 1000, LEAST_HEIGHT = 620, USUAL_WIDTH = 1280, USUAL_HEIGHT = 720, MOST_PIXELS = 8192 };
enum { LINE_BYTES = 256, MOST_MAGNIFICATION = 10 };

// How the open file is being looked at.
typedef struct {
    int64_t from, to;      // the cycles that the timeline and the memory pane span
    int tops[PANE_COUNT];  // the first row of each pane that scrolls
    bool list_follows;     // the command list is to bring the cursor into sight
    bool registers_follow; // and the registers the one that was just set
    bool expanded;         // the command list shows the current operation's commands
    int store;
    Element selected;      // of the output
    int32_t input_channel; // where an output reads them all
    int magnification;     // of the heat maps, in doublings
} ViewState;

// What is too slow to work out for each frame, with what it was worked out for. Zeroed, it is stale.
typedef struct {
    Arena arena;
    int64_t from, to;
    int width, height, store;
    const void *data;
} PaneCache;

// What the viewer asks of the program that it runs in, which decides how files are compiled and what may be replaced.
typedef struct {
    FILE *results; // for what scripts print
    const void *context;
    // Loads a file that the user has picked, and compiles it if need be, so that it all lasts as long as `arena`.
    bool (*load)(const void *context, Arena *arena, const char *path, RecordingRequest *request, Error *error);
    // Writes a picture, but not over `open_path`.
    bool (*save)(const void *context, const char *path, Bytes contents, const char *open_path, Error *error);
} ViewerSettings;

typedef struct Viewer {
    ViewerSettings settings;
    Arena *file_arena; // holds the open file and its inference
    const char *path;
    Debugger debugger;
    ViewState view;
    PaneCache caches[PANE_COUNT];

    Canvas canvas;
    double scale;
    // Where there is a window, this draws a frame and shows it there.
    struct ViewerWindow *window;
    bool (*present)(struct ViewerWindow *window, struct Viewer *viewer, Error *error);
    Pane maximised; // or PANE_COUNT
    bool shows_help, has_quit;
    char prompt; // '/' or ':' while a line is being typed, or else 0
    char typed[LINE_BYTES], search[LINE_BYTES];
    char message[sizeof(Error)];
    bool message_is_error;

    int pointer_x, pointer_y;        // negative outside the window
    const char *offers[MOUSE_COUNT]; // as of the last frame; NULL where the mouse does nothing
    char dragged[LINE_BYTES];        // what the last click offered for dragging, without the number that ends it
} Viewer;

// Opens a compiled model under the name `path`. The models must outlive the viewer. After a failure too, call
// viewer_free.
bool viewer_start(Viewer *viewer, const ViewerSettings *settings, const char *path, const RecordingRequest *request,
                  Error *error);
void viewer_free(Viewer *viewer);

// Another file, through the settings' `load`. On failure the one that was open stays.
bool viewer_open(Viewer *viewer, const char *path, Error *error);

bool viewer_resize(Viewer *viewer, int width, int height, double scale, Error *error);

// Call it after the debugger has moved from `before`, to bring the panes along.
void viewer_follow(Viewer *viewer, Cursor before);
void viewer_seek(Viewer *viewer, Cursor cursor);

// Lets playback run for this long.
void viewer_advance(Viewer *viewer, double seconds);

// Sets the cycles in view, kept within the inference.
void viewer_span(Viewer *viewer, int64_t from, int64_t length);

// For the status line.
void viewer_tell(Viewer *viewer, const char *format, ...) PRINTF_LIKE(2);
void viewer_tell_hit(Viewer *viewer, const Breakpoint *hit);
void viewer_complain(Viewer *viewer, const Error *error);
