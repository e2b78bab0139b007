#include "viz/viewer/panes/heat_map.h"

#include "common/base/integers.h"

#include <math.h>

// Sizes of a cell, in hairs.
enum { LEAST_TILED_CELL = 5, LEAST_DOT = 4, STRIPE_CELL = 8, STRETCHED_CELL = 16, LARGEST_MAGNIFIED_CELL = 64 };
enum { LEAST_TILES = 4, STRIPE_RATIO = 8, SHADES = 256 };

static int64_t padded(const HeatAxis *axis, int32_t extent) {
    return (int64_t)axis->pad_before + extent + axis->pad_after;
}

// Enough for the longest number of the volume's type.
static int largest_cell(const Frame *frame, const Volume *volume) {
    int bytes = volume->tensor ? (int)type_bytes(volume->tensor->type) : volume->map.element_bytes;
    return (bytes <= 1 ? 5 : bytes == 2 ? 7 : 12) * frame->column + frame->hair;
}

// Sets the grid for tiles of this size, and returns how many fit. Channels of one value each are packed like pixels.
static int64_t arrange(const Frame *frame, HeatMap *map, int64_t width, int64_t height, bool is_dot) {
    int gap = is_dot ? width >= 2 * LEAST_DOT * frame->hair ? frame->hair : 0 : 4 * frame->hair;
    map->x.pixels = (int)min64(width, map->area.w);
    map->y.pixels = (int)min64(height, map->area.h);
    map->label_height = !is_dot && map->volume->extent.depth > 1 && width >= 7 * frame->column ? frame->line : 0;
    map->pitch_x = map->x.pixels + gap;
    map->pitch_y = map->y.pixels + gap + map->label_height;
    map->columns = (map->area.w + gap) / map->pitch_x;
    return width > map->area.w || height > map->area.h ? 0
                                                       : (int64_t)map->columns * ((map->area.h + gap) / map->pitch_y);
}

static void show_around(HeatAxis *axis, int32_t extent, int32_t focus, double cell, int room) {
    int64_t all = padded(axis, extent);
    axis->count = (int32_t)clamp64((int64_t)(room / cell + 1e-6), 1, all);
    axis->first = (int32_t)clamp64(focus - axis->count / 2, -axis->pad_before, all - axis->pad_before - axis->count);
    axis->pixels = (int)clamp64((int64_t)(axis->count * cell), 1, room);
}

static void lay_out_one(const Frame *frame, HeatMap *map, int doublings) {
    Extent extent = map->volume->extent;
    double fit_y = map->area.h / (double)padded(&map->y, extent.height);
    double fit_x = map->area.w / (double)padded(&map->x, extent.width);
    double largest = largest_cell(frame, map->volume), cell = fmin(fmin(fit_y, fit_x), largest);
    cell = fmin(ldexp(cell, doublings), fmax(largest, LARGEST_MAGNIFIED_CELL * frame->hair));
    // A long thin map would be a line, so its short side is stretched.
    double thin = fmax(fit_y, fit_x) > 8 * fmin(fit_y, fit_x) ? STRETCHED_CELL * frame->hair : 0;
    show_around(&map->y, extent.height, map->focus.y, fmax(cell, fmin(thin, fit_y)), map->area.h);
    show_around(&map->x, extent.width, map->focus.x, fmax(cell, fmin(thin, fit_x)), map->area.w);
    map->columns = map->tile_count = 1;
    map->label_height = 0;
    map->pitch_x = map->x.pixels;
    map->pitch_y = map->y.pixels;
}

static bool lay_out_tiles(const Frame *frame, HeatMap *map) {
    Extent extent = map->volume->extent;
    int64_t height = padded(&map->y, extent.height), width = padded(&map->x, extent.width), tiles = 0;
    bool is_dot = height * width == 1;
    int least = (is_dot ? LEAST_DOT : LEAST_TILED_CELL) * frame->hair;

    for (int cell = largest_cell(frame, map->volume); tiles < extent.depth; cell--) {
        tiles = arrange(frame, map, width * cell, height * cell, is_dot);
        if (cell <= least << (is_dot ? map->magnification : 0))
            break;
    }
    // The stripes of a cascade are a few long rows. Squeezed to the width, several channels fit one above another.
    if (width * least > map->area.w && width > STRIPE_RATIO * height)
        tiles = arrange(frame, map, map->area.w, height * STRIPE_CELL * frame->hair, false);
    map->y = (HeatAxis){map->y.pad_before, map->y.pad_after, -map->y.pad_before, (int32_t)height, map->y.pixels};
    map->x = (HeatAxis){map->x.pad_before, map->x.pad_after, -map->x.pad_before, (int32_t)width, map->x.pixels};
    map->tile_count = (int32_t)min64(tiles, extent.depth);
    return extent.depth > 1 && tiles >= min64(LEAST_TILES, extent.depth);
}

void heat_lay_out(const Frame *frame, HeatMap *map, Rect area) {
    map->area = area;
    if (area.w < frame->line || area.h < frame->line) {
        map->tile_count = 0;
        return;
    }
    // The first step of magnification goes from several channels to one.
    bool is_tiled = lay_out_tiles(frame, map);
    if (!is_tiled || (map->magnification > 0 && map->y.count * map->x.count > 1))
        lay_out_one(frame, map, map->magnification - is_tiled);
    int32_t depth = map->volume->extent.depth;
    map->first_channel = (int32_t)clamp64(map->focus.c, 0, depth - 1) / map->tile_count * map->tile_count;
    int columns = (int)min64(map->columns, map->tile_count), rows = (int)divide_up(map->tile_count, map->columns);
    map->area.x += (area.w - (columns - 1) * map->pitch_x - map->x.pixels) / 2;
    map->area.y += (area.h - (rows - 1) * map->pitch_y - map->y.pixels - map->label_height) / 2;
    map->tile_count = (int32_t)min64(map->tile_count, depth - map->first_channel);
}

static Rect tile_rect(const HeatMap *map, int tile) {
    return (Rect){map->area.x + tile % map->columns * map->pitch_x,
                  map->area.y + tile / map->columns * map->pitch_y + map->label_height, map->x.pixels, map->y.pixels};
}

static int axis_pixel(const HeatAxis *axis, int64_t position) {
    return (int)(clamp64(position - axis->first, 0, axis->count) * axis->pixels / axis->count);
}

static bool axis_shows(const HeatAxis *axis, int32_t first, int32_t count) {
    return count > 0 && first < axis->first + axis->count && (int64_t)first + count > axis->first;
}

Rect heat_rect(const HeatMap *map, Box box, int32_t channel) {
    int tile = channel - map->first_channel;
    if (tile < 0 || tile >= map->tile_count || !axis_shows(&map->y, box.y, box.extent.height) ||
        !axis_shows(&map->x, box.x, box.extent.width))
        return (Rect){0};
    Rect whole = tile_rect(map, tile);
    int left = axis_pixel(&map->x, box.x), top = axis_pixel(&map->y, box.y);
    return (Rect){whole.x + left, whole.y + top,
                  (int)max64(axis_pixel(&map->x, (int64_t)box.x + box.extent.width) - left, 1),
                  (int)max64(axis_pixel(&map->y, (int64_t)box.y + box.extent.height) - top, 1)};
}

void heat_outline(Frame *frame, const HeatMap *map, Box box, Colour colour) {
    int32_t end = (int32_t)min64((int64_t)box.c + box.extent.depth, map->first_channel + map->tile_count);
    for (int32_t channel = (int32_t)max64(box.c, map->first_channel); channel < end; channel++) {
        Rect rect = heat_rect(map, box, channel);
        if (rect.w == 0)
            continue;
        bool is_roomy = map->tile_count == 1 || map->label_height;
        if (is_roomy)
            canvas_outline(frame->canvas, rect_inset(rect, -2 * frame->hair, -2 * frame->hair), frame->hair, INK_DARK);
        canvas_outline(frame->canvas, rect_inset(rect, -frame->hair, -frame->hair),
                       is_roomy && rect.w > 6 * frame->hair ? 2 * frame->hair : frame->hair, colour);
    }
}

bool heat_hovered(const Frame *frame, const HeatMap *map, Element *element) {
    int x = frame->viewer->pointer_x, y = frame->viewer->pointer_y;
    for (int tile = 0; tile < map->tile_count; tile++) {
        Rect rect = tile_rect(map, tile);
        if (!rect_holds(rect, x, y))
            continue;
        *element = (Element){map->y.first + (int32_t)(((int64_t)(y - rect.y + 1) * map->y.count - 1) / rect.h),
                             map->x.first + (int32_t)(((int64_t)(x - rect.x + 1) * map->x.count - 1) / rect.w),
                             map->first_channel + tile};
        return true;
    }
    return false;
}

// Values run from dark to light. Weights run from blue, through dark at 0, to orange.
static Colour shade_colour(const HeatMap *map, int shade) {
    static const Colour values[] = {0x0A1430, 0x173F7A, 0x2779B8, 0x6DBBDD, 0xE4F6FA};
    static const Colour weights[] = {0x9AD6FA, 0x2C6F9E, 0x20242C, 0x9A6A10, 0xFFC24D};
    const Colour *stops = map->volume->is_weights ? weights : values;
    int position = shade * (COUNT_OF(values) - 1);
    return colour_mix(stops[position / SHADES], stops[position / SHADES + 1], position % SHADES);
}

// Where there are more positions than pixels, each pixel shows one of them.
static int axis_samples(const HeatAxis *axis) {
    return (int)min64(axis->count, axis->pixels);
}

static int32_t *sampled_positions(Arena *arena, const HeatAxis *axis) {
    int samples = axis_samples(axis);
    int32_t *positions = NEW_ARRAY(arena, int32_t, samples);
    for (int i = 0; i < samples; i++)
        positions[i] = axis->first + (int32_t)((int64_t)i * axis->count / samples);
    return positions;
}

static double *sample(const Frame *frame, HeatMap *map) {
    int rows = axis_samples(&map->y), columns = axis_samples(&map->x);
    const int32_t *ys = sampled_positions(frame->arena, &map->y), *xs = sampled_positions(frame->arena, &map->x);
    double *values = NEW_ARRAY(frame->arena, double, (int64_t)map->tile_count *rows *columns), *next = values;
    double low = INFINITY, high = -INFINITY;
    for (int32_t c = map->first_channel; c < map->first_channel + map->tile_count; c++)
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++) {
                double value = *next++ = volume_value(map->volume, map->filter, (Element){ys[row], xs[column], c});
                low = value < low && isfinite(value) ? value : low;
                high = value > high && isfinite(value) ? value : high;
            }
    map->low = low > high ? 0 : low;
    map->high = low > high ? 0 : high;
    if (map->volume->is_weights) {
        map->high = fmax(fmax(-map->low, map->high), 1);
        map->low = -map->high;
    }
    return values;
}

static const char *value_text(Frame *frame, double value) {
    return value == floor(value) && fabs(value) < 1e15 ? TEXT(frame, "%.0f", value) : TEXT(frame, "%.3g", value);
}

void heat_write_values(Frame *frame, const HeatMap *map) {
    if (map->tile_count == 0)
        return;
    Canvas *canvas = frame->canvas;
    int rows = map->y.count, columns = map->x.count, room = map->x.pixels / columns - frame->column / 2;
    if (room < 4 * frame->column || map->y.pixels / rows < frame->line)
        return;
    int count = map->tile_count * rows * columns;
    for (int i = 0; i < count; i++)
        if (canvas_text_width(canvas, value_text(frame, map->values[i])) > room)
            return;
    for (int i = 0; i < count; i++) {
        Box at = {map->y.first + i / columns % rows, map->x.first + i % columns, .extent = {1, 1, 1}};
        Rect cell = heat_rect(map, at, map->first_channel + i / columns / rows);
        if (!isfinite(map->values[i]))
            continue;
        Colour ground = canvas->pixels[(int64_t)(cell.y + cell.h / 2) * canvas->width + cell.x + cell.w / 2];
        canvas_text(canvas, cell, ALIGN_CENTRE, (ground >> 8 & 0xFF) > 0x90 ? INK_DARK : INK_BRIGHT,
                    value_text(frame, map->values[i]));
    }
}

static void paint_tile(Frame *frame, const HeatMap *map, int tile, const double *values, const Colour *shades) {
    Rect rect = tile_rect(map, tile);
    int rows = axis_samples(&map->y), columns = axis_samples(&map->x);
    double scale = map->high > map->low ? (SHADES - 1) / (map->high - map->low) : 0;
    if (map->y.pad_before + map->y.pad_after + map->x.pad_before + map->x.pad_after > 0)
        frame_hatch(frame, rect, OKABE_PURPLE);
    for (int row = 0; row < rows; row++) {
        int top = row * rect.h / rows, height = (row + 1) * rect.h / rows - top;
        for (int column = 0, left = 0, right; column < columns; column++, left = right) {
            right = (column + 1) * rect.w / columns;
            double value = *values++;
            if (!isfinite(value))
                continue;
            Rect cell = {rect.x + left, rect.y + top, right - left, height};
            Colour colour = shades[(int)((value - map->low) * scale)];
            if (cell.h == 1 && cell.w == 1)
                frame->canvas->pixels[(int64_t)cell.y * frame->canvas->width + cell.x] = colour;
            else
                canvas_fill(frame->canvas, cell, colour);
        }
    }
    if (map->label_height)
        canvas_text(frame->canvas, (Rect){rect.x, rect.y - map->label_height - frame->hair, rect.w, map->label_height},
                    ALIGN_LEFT, INK_FAINT, TEXT(frame, "ch %d", map->first_channel + tile));
}

void heat_paint(Frame *frame, HeatMap *map) {
    if (map->tile_count == 0)
        return;
    const double *values = map->values = sample(frame, map);
    Colour shades[SHADES];
    for (int shade = 0; shade < SHADES; shade++)
        shades[shade] = shade_colour(map, shade);
    int64_t tile_values = (int64_t)axis_samples(&map->y) * axis_samples(&map->x);
    for (int tile = 0; tile < map->tile_count; tile++)
        paint_tile(frame, map, tile, values + tile * tile_values, shades);
}

void heat_draw_scale(Frame *frame, const HeatMap *map, Rect row) {
    const char *low = value_text(frame, map->low), *high = value_text(frame, map->high);
    int ramp = 4 * frame->column;
    int width = canvas_text_width(frame->canvas, low) + ramp + frame->column + canvas_text_width(frame->canvas, high);
    if (width > row.w || map->tile_count == 0)
        return;
    row = cut_right(&row, width);
    cut_left(&row, canvas_text(frame->canvas, row, ALIGN_LEFT, INK_FAINT, low) + frame->column / 2);
    for (int x = 0; x < ramp; x++)
        canvas_fill(frame->canvas, rect_inset(cut_left(&row, 1), 0, row.h / 4), shade_colour(map, x * SHADES / ramp));
    canvas_text(frame->canvas, row, ALIGN_RIGHT, INK_FAINT, high);
}
