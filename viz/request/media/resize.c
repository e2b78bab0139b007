// Fits a picture to an input. Pixel centres lie at halves, as in TensorFlow 2, PyTorch, Pillow and OpenCV.
#include "common/base/integers.h"
#include "viz/request/media/media.h"
#include "viz/request/media/picture.h"

#include <math.h>
#include <string.h>

typedef struct {
    int height, width, channels;
    bool planar;
} PictureLayout;

static bool is_colour_count(int size) {
    return size == 1 || size == MOST_COLOURS;
}

static bool find_layout(Arena *arena, const Tensor *input, PictureLayout *layout, Error *error) {
    const int32_t *dims = input->shape.dims;
    int rank = input->shape.rank;
    for (; rank > 3 && dims[0] == 1; rank--)
        dims++;
    if (rank == 3 && is_colour_count(dims[2]))
        *layout = (PictureLayout){dims[0], dims[1], dims[2], false};
    else if (rank == 3 && is_colour_count(dims[0]))
        *layout = (PictureLayout){dims[1], dims[2], dims[0], true};
    else
        return FAIL(error,
                    "it is a picture, but input '%s' is %s, and not [1,H,W,C] or [1,C,H,W] with 1 or 3 channels; "
                    "prepare the values yourself, and give a .npy",
                    input->name, shape_text(arena, &input->shape));
    return shape_elements(&input->shape) > 0 || FAIL(error, "input '%s' is empty", input->name);
}

// A run of pixels along one axis.
typedef struct {
    int start, size;
} PixelRun;

// The part of `whole` in its middle that has `factor` times `other` pixels.
static PixelRun centred(int whole, int other, double factor) {
    int size = (int)fmax(1, fmin(whole, round(other * factor)));
    return (PixelRun){(whole - size) / 2, size};
}

// The source pixels that make up one pixel of the result along an axis.
typedef struct {
    int first, count; // a count of 0 is padding
    float *weights;
} PixelTaps;

static PixelTaps taps_at(Arena *arena, Interpolation interpolation, PixelRun from, int size, int index) {
    double step = (double)from.size / size, centre = (index + 0.5) * step;
    double radius = interpolation == INTERPOLATE_ANTIALIASED ? fmax(step, 1) : 1, total = 0;
    int first = (int)fmax(0, floor(centre - radius + 0.5)), end = (int)fmin(from.size, floor(centre + radius + 0.5));
    if (interpolation == INTERPOLATE_NEAREST) {
        // In single precision, so that a centre on the edge between two pixels falls as in TensorFlow.
        first = (int)min64((int64_t)(((float)index + 0.5F) * ((float)from.size / (float)size)), from.size - 1);
        end = first + 1;
    }
    PixelTaps taps = {from.start + first, end - first, NEW_ARRAY(arena, float, end - first)};
    for (int i = 0; i < taps.count; i++)
        total += taps.weights[i] = (float)fmax(0, 1 - fabs(first + i + 0.5 - centre) / radius);
    for (int i = 0; i < taps.count; i++)
        taps.weights[i] = (float)(taps.weights[i] / total);
    return taps;
}

// `scale` is the source's pixels for each of the result's, when both axes keep their proportion.
static const PixelTaps *axis_taps(Arena *arena, const MediaRecipe *recipe, int source, int result, double scale) {
    PixelRun from = recipe->resize == RESIZE_CROP ? centred(source, result, scale) : (PixelRun){0, source};
    PixelRun to = recipe->resize == RESIZE_PAD ? centred(result, source, 1 / scale) : (PixelRun){0, result};
    PixelTaps *taps = NEW_ARRAY(arena, PixelTaps, result);
    for (int i = 0; i < to.size; i++)
        taps[to.start + i] = taps_at(arena, recipe->interpolation, from, to.size, i);
    return taps;
}

// Rows are blended first, whole, which the host's vectors do quickly.
static void blend_rows(const DecodedPicture *picture, const PixelTaps *rows, float *restrict line) {
    size_t size = MOST_COLOURS * (size_t)picture->width;
    memset(line, 0, size * sizeof *line);
    for (int y = 0; y < rows->count; y++) {
        const uint8_t *restrict row = picture->pixels + (size_t)(rows->first + y) * size;
        float weight = rows->weights[y];
        for (size_t i = 0; i < size; i++)
            line[i] += weight * (float)row[i];
    }
}

static void blend_columns(const float *line, const PixelTaps *columns, float *colour) {
    for (int x = 0; x < columns->count; x++)
        for (int c = 0; c < MOST_COLOURS; c++)
            colour[c] += columns->weights[x] * line[MOST_COLOURS * (columns->first + x) + c];
}

static void resample(Arena *arena, const DecodedPicture *picture, const MediaRecipe *recipe, PictureLayout layout,
                     InputScaler *scaler, uint8_t *data) {
    double across = (double)picture->width / layout.width, down = (double)picture->height / layout.height;
    double scale = recipe->resize == RESIZE_CROP ? fmin(across, down) : fmax(across, down);
    const PixelTaps *rows = axis_taps(arena, recipe, picture->height, layout.height, scale);
    const PixelTaps *columns = axis_taps(arena, recipe, picture->width, layout.width, scale);
    int64_t pixels = (int64_t)layout.height * layout.width;
    float *line = NEW_ARRAY(arena, float, MOST_COLOURS * picture->width);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        float colour[MOST_COLOURS] = {0};
        if (pixel % layout.width == 0)
            blend_rows(picture, &rows[pixel / layout.width], line);
        blend_columns(line, &columns[pixel % layout.width], colour);
        for (int c = 0; c < layout.channels; c++) {
            // Grey is BT.601's luma, in a form that leaves a grey pixel exactly as it was.
            double value = layout.channels == 1
                               ? colour[1] + 0.299 * (colour[0] - colour[1]) + 0.114 * (colour[2] - colour[1])
                               : colour[recipe->bgr ? 2 - c : c];
            scaler_store(scaler, data, layout.planar ? c * pixels + pixel : pixel * layout.channels + c, c, value);
        }
    }
}

bool picture_to_samples(Arena *arena, Bytes file, const MediaRecipe *recipe, const Tensor *input, MediaSamples *samples,
                        Error *error) {
    PictureLayout layout;
    DecodedPicture picture;
    InputScaler scaler;
    if (!find_layout(arena, input, &layout, error) || !picture_decode(arena, file, &picture, error))
        return false;
    bool fits = picture.width == layout.width && picture.height == layout.height;
    if (!fits && (recipe->resize == RESIZE_NONE || recipe->resize == RESIZE_SPLIT))
        return FAIL(error, "it is %d x %d pixels, but input '%s' is %d x %d; give --resize stretch, crop or pad%s",
                    picture.width, picture.height, input->name, layout.width, layout.height,
                    recipe->normalisation == NORMALISE_UNSTATED ? ", and --normalise" : "");
    if (!scaler_start(recipe, input, 0, 255, layout.channels, &scaler, error))
        return false;
    *samples = (MediaSamples){.data = arena_try_alloc(arena, (size_t)tensor_bytes(input)), .count = 1};
    if (!samples->data)
        return FAIL(error, "there is not enough memory for input '%s'", input->name);
    resample(arena, &picture, recipe, layout, &scaler, samples->data);
    samples->clamped = scaler.clamped;
    return true;
}
