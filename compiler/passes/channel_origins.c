#include "compiler/passes/channel_origins.h"

enum { DEEPEST_SEARCH = 256 };

// The elements of a copy that lie in the first pixel, in channels, and in two levels of loop above the depth.
typedef struct {
    int64_t length, from_stride, to_stride;
} Level;

static int64_t pixel_bytes(const Program *program, int buffer, int64_t pixels) {
    int64_t bytes = program->buffers.items[buffer].bytes;
    return bytes % pixels ? 0 : bytes / pixels;
}

// Cuts the pixels off the copy's outermost axis. False if that axis does not step through them alike on both sides.
static bool first_pixel(const Part *copy, int64_t pixels, int64_t from_pixel, int64_t to_pixel, Level *outer,
                        Level *inner) {
    const View *from = &copy->input, *to = &copy->output;
    *outer = (Level){to->extent.height, from->stride_y, to->stride_y};
    *inner = (Level){to->extent.width, from->stride_x, to->stride_x};
    if (outer->length == 1 || (outer->from_stride == inner->from_stride * inner->length &&
                               outer->to_stride == inner->to_stride * inner->length)) {
        *outer = (Level){outer->length * inner->length, inner->from_stride, inner->to_stride};
        inner->length = 1;
    }
    if (outer->length % pixels)
        return false;
    outer->length /= pixels;
    return outer->from_stride * outer->length == from_pixel && outer->to_stride * outer->length == to_pixel;
}

static bool trace_copy(OriginSearch *search, const Part *copy, int64_t pixels, DataType type, Origin *origins) {
    int source = copy->input.buffer, bytes = type_bytes(type);
    if (!is_copy(copy) || copy->input.type != type || source == copy->output.buffer || search->uses[source].is_variable)
        return false;
    int64_t from_pixel = pixel_bytes(search->program, source, pixels),
            to_pixel = pixel_bytes(search->program, copy->output.buffer, pixels);
    Level outer, inner;
    if (!from_pixel || from_pixel > search->limits->extent ||
        !first_pixel(copy, pixels, from_pixel, to_pixel, &outer, &inner))
        return false;
    const Origin *earlier = find_origins(search, source, pixels, type);
    for (int64_t i = 0; i < outer.length * inner.length; i++) {
        int64_t from = copy->input.offset + i / inner.length * outer.from_stride + i % inner.length * inner.from_stride;
        int64_t to = copy->output.offset + i / inner.length * outer.to_stride + i % inner.length * inner.to_stride;
        int64_t run = (int64_t)copy->output.extent.depth * bytes;
        if (from < 0 || to < 0 || from + run > from_pixel || to + run > to_pixel)
            return false;
        for (int32_t c = 0; c < copy->output.extent.depth; c++) {
            int32_t channel = (int32_t)(from / bytes) + c;
            origins[to / bytes + c] = earlier ? earlier[channel] : (Origin){source, channel};
        }
    }
    return true;
}

static const Origin *trace_writers(OriginSearch *search, int buffer, int64_t pixels, DataType type) {
    const UseList *writers = &search->uses[buffer].writers;
    int64_t depth = pixel_bytes(search->program, buffer, pixels) / type_bytes(type), written = 0;
    if (depth < 1 || depth > search->limits->extent || !writers->count || search->uses[buffer].is_variable ||
        !is_copy(&search->program->parts.items[writers->items[0].part]))
        return NULL;
    Origin *origins = NEW_ARRAY(search->scratch, Origin, depth);
    FOR_EACH (writer, writers) {
        const Part *copy = &search->program->parts.items[writer->part];
        if (!trace_copy(search, copy, pixels, type, origins))
            return NULL;
        written += view_bytes(&copy->output);
    }
    return written == search->program->buffers.items[buffer].bytes ? origins : NULL;
}

const Origin *find_origins(OriginSearch *search, int buffer, int64_t pixels, DataType type) {
    Origins *known = &search->known[buffer];
    if ((known->pixels != pixels || known->type != type) && search->depth < DEEPEST_SEARCH) {
        *known = (Origins){pixels, type, NULL};
        search->depth++;
        known->channels = trace_writers(search, buffer, pixels, type);
        search->depth--;
    }
    return known->pixels == pixels && known->type == type ? known->channels : NULL;
}
