// Drawing the window. Panes only draw and make offers; scripts do the rest.
#pragma once

#include "viz/report/terminal.h"
#include "viz/viewer/drawing/palette.h"
#include "viz/viewer/state/viewer.h"

// Draws the viewer's canvas, and renews its offers.
void frame_draw(Viewer *viewer);

typedef struct {
    Viewer *viewer;
    ViewState *view;
    const Debugger *debugger;
    const Inference *inference;
    Cursor cursor;
    const StepInfo *step;
    Canvas *canvas;
    Arena *arena; // lasts until the next frame
    int column, line, hair;
    const char *tip; // to show beside the pointer
} Frame;

void draw_toolbar(Frame *frame, Rect area);
void draw_status(Frame *frame, Rect area);
void draw_help(Frame *frame, Rect area);
void draw_commands(Frame *frame, Rect area);
void draw_registers(Frame *frame, Rect area);
void draw_tensors(Frame *frame, Rect area);
void draw_memory(Frame *frame, Rect area);
void draw_timeline(Frame *frame, Rect area);

// What the panes share.

#define TEXT(frame, ...) arena_printf((frame)->arena, __VA_ARGS__)

bool frame_hovers(const Frame *frame, Rect rect);

// Call it where the pointer hovers. A later offer replaces an earlier one.
void frame_offer(Frame *frame, MouseAction action, const char *line);

// Takes a pane's title bar off the top of `area`, and returns what is left of the bar.
Rect frame_title(Frame *frame, Rect *area, Pane pane, const char *title);

// Each takes its own width off the left of `row`.
void frame_label(Frame *frame, Rect *row, Colour colour, const char *text);
void frame_button(Frame *frame, Rect *row, Colour colour, const char *label, const char *line, const char *help);
typedef enum { SWATCH_SOLID, SWATCH_HATCHED, SWATCH_OUTLINE } Swatch;
void frame_legend(Frame *frame, Rect *row, Swatch swatch, Colour colour, const char *text); // nothing if it won't fit

// The first of the texts that fits, if any does, in the middle of `rect`.
void frame_fit(Frame *frame, Rect rect, Colour colour, const char *const *texts, int count);

void frame_hatch(Frame *frame, Rect rect, Colour colour);

// In place of what a pane cannot show.
void frame_notice(Frame *frame, Rect area, const char *text);

// Takes a scroll bar off the right of `area`, and returns the first of `count` rows to show.
int frame_scroll(Frame *frame, Rect *area, Pane pane, int count);

// The pane's cache, emptied unless it was made for the present span and store at this size.
PaneCache *frame_cache(Frame *frame, Pane pane, int width, int height);

// The timeline and the memory pane share one axis of time, between their labels and their notes on the cursor's cycle.
typedef struct {
    Rect labels, plot, notes;
} TimeColumns;

TimeColumns time_columns(const Frame *frame, Rect area);
int time_x(const Frame *frame, Rect plot, int64_t cycle); // may lie a little outside the plot
int64_t time_at_pointer(const Frame *frame, Rect plot);

// Room for a label in the middle of `rect`, or beside the cursor if that would strike it through and there is space.
Rect time_label_place(const Frame *frame, Rect plot, Rect rect, int width);
void time_fit(Frame *frame, Rect plot, Rect rect, Colour colour, const char *const *texts, int count); // see frame_fit

// Draws the cursor, and offers to move it and to zoom.
void time_cursor(Frame *frame, Rect plot);

Colour cause_colour(Cause cause);
