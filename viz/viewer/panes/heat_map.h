// A volume as a grid of tiles, one for each channel, with as many channels as can be made out in the room that there
// is.
#pragma once

#include "viz/viewer/panes/frame.h"

// One axis of a tile. Positions are those of the volume, so padding lies below 0 and beyond its extent.
typedef struct {
    int32_t pad_before, pad_after;
    int32_t first, count; // of the positions in sight
    int pixels;
} HeatAxis;

typedef struct {
    // The caller sets these, and the padding.
    const Volume *volume;
    int32_t filter; // see volume_value
    Element focus;  // stays in sight
    int magnification;
    HeatAxis y, x;

    // heat_lay_out sets the rest.
    Rect area;
    int32_t first_channel, tile_count;
    int columns, pitch_x, pitch_y, label_height;

    // heat_paint sets these.
    const double *values; // those in sight, tile by tile
    double low, high;     // the values at the ends of the colours
} HeatMap;

void heat_lay_out(const Frame *frame, HeatMap *map, Rect area);
void heat_paint(Frame *frame, HeatMap *map);

// Over the painted cells, however they have been shaded since. Either every value has room or none is written.
void heat_write_values(Frame *frame, const HeatMap *map);

// A box on the tile of one channel. It is empty if that is out of sight, and otherwise at least a pixel.
Rect heat_rect(const HeatMap *map, Box box, int32_t channel);

// On each of the box's channels.
void heat_outline(Frame *frame, const HeatMap *map, Box box, Colour colour);

// The position under the pointer, which may be padding.
bool heat_hovered(const Frame *frame, const HeatMap *map, Element *element);

// The colours with the values at their ends.
void heat_draw_scale(Frame *frame, const HeatMap *map, Rect row);
