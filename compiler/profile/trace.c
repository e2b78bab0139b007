#include "compiler/profile/trace.h"

#include "common/base/integers.h"
#include "common/base/memory_stream.h"
#include "sim/timing/timing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Slices on one track must not overlap, so a port has a track for each channel.
enum {
    TRACK_OPERATORS,
    TRACK_UNITS,
    TRACK_CHANNELS = TRACK_UNITS + UNIT_AXI0,
    TRACK_COUNT = TRACK_CHANNELS + PORT_COUNT * CHANNEL_COUNT,
};

typedef struct {
    int64_t start, end; // cycles from the start of the inference
    int layer;
    const char *name; // NULL: the layer's label
    int64_t beats;
    bool waits; // for what the name says
} TraceSlice;

typedef struct {
    Arena arena;
    FILE *file;
    const Profile *profile;
    const char **labels; // for each layer, as JSON
    const Stream *stream;
    int64_t origin;
    TraceSlice open[TRACK_COUNT];
    bool named[TRACK_COUNT];
} TraceWriter;

static const char *quoted_for_json(Arena *arena, const char *text) {
    MemoryStream *encoded = memory_stream_open();
    json_write(encoded->file, json_owned(arena, cJSON_CreateString(text)), false);
    Bytes line = memory_stream_close(arena, encoded);
    return arena_printf(arena, "%.*s", (int)line.size - 1, (const char *)line.data);
}

static void name_track(TraceWriter *tracer, int track) {
    int channel = track - TRACK_CHANNELS;
    const char *name =
        track == TRACK_OPERATORS ? "operators"
        : track < TRACK_CHANNELS
            ? timing_model(tracer->profile->compiled->npu)->unit_names[track - TRACK_UNITS]
            : arena_printf(&tracer->arena, "%s %s", port_name(tracer->profile->compiled->npu, channel / CHANNEL_COUNT),
                           channel_name(channel % CHANNEL_COUNT));
    fprintf(tracer->file,
            ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":\"%s\"}}"
            ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"thread_sort_index\",\"args\":{\"sort_index\":%d}}",
            track + 2, name, track + 2, track);
    tracer->named[track] = true;
}

// Viewers keep nanoseconds. Rounding both ends alike keeps neighbours from overlapping there.
static int64_t nanoseconds(const TraceWriter *tracer, int64_t cycles) {
    return llround((double)cycles * 1000 / tracer->profile->platform->clock_mhz);
}

static void flush(TraceWriter *tracer, int track) {
    const TraceSlice *slice = &tracer->open[track];
    if (slice->end <= slice->start)
        return;
    if (!tracer->named[track])
        name_track(tracer, track);
    int64_t start = nanoseconds(tracer, slice->start), length = nanoseconds(tracer, slice->end) - start;
    const char *label = tracer->labels[slice->layer];
    fprintf(tracer->file, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64 ".%03d,",
            track + 2, start / 1000, (int)(start % 1000), length / 1000, (int)(length % 1000));
    if (slice->name)
        fprintf(tracer->file, "\"name\":\"%s%s\",\"args\":{\"operator\":%s,", slice->waits ? "waits for " : "",
                slice->name, label);
    else
        fprintf(tracer->file, "\"name\":%s,\"args\":{", label);
    if (slice->beats > 0)
        fprintf(tracer->file, "\"beats\":%" PRId64 ",", slice->beats);
    fprintf(tracer->file, "\"cycles\":%" PRId64 "}}", slice->end - slice->start);
}

static void add_slice(TraceWriter *tracer, int track, TraceSlice slice) {
    TraceSlice *open = &tracer->open[track];
    bool continues = slice.start <= open->end && slice.layer == open->layer && slice.name == open->name;
    if (continues || slice.end <= open->end) {
        open->end = max64(open->end, slice.end);
        open->beats += slice.beats;
        return;
    }
    flush(tracer, track);
    slice.start = max64(slice.start, open->end);
    *open = slice;
}

static void observe(void *context, const TimingEvent *event) {
    TraceWriter *tracer = context;
    const Layers *layers = &tracer->profile->layers;
    int operation = (int)clamp64(event->operation, 0, tracer->stream->operations.count - 1);
    TraceSlice slice = {tracer->origin + event->start, tracer->origin + event->end,
                        .layer = layers->step_layers[step_of(layers, tracer->stream, operation)]};
    if (event->kind == EVENT_STATE && event->unit < UNIT_AXI0) {
        slice.waits = !unit_is_working(event->unit, event->cause);
        slice.name = slice.waits ? timing_model(tracer->profile->compiled->npu)->cause_names[event->cause] : "working";
        add_slice(tracer, TRACK_UNITS + (int)event->unit, slice);
    } else if (event->kind == EVENT_TRAIN) {
        slice.name = channel_name(event->channel);
        slice.beats = event->beats;
        add_slice(tracer, TRACK_CHANNELS + event->port * CHANNEL_COUNT + (int)event->channel, slice);
    } else if (event->kind == EVENT_OPERATION &&
               is_kernel_operation(tracer->stream->operations.items[operation].kind)) {
        add_slice(tracer, TRACK_OPERATORS, slice);
    }
}

void trace_write(FILE *stream, const Profile *profile) {
    const Image *compiled = profile->compiled;
    TraceWriter tracer = {.file = stream, .profile = profile};
    tracer.labels = NEW_ARRAY(&tracer.arena, const char *, profile->layers.list.count);
    for (int i = 0; i < profile->layers.list.count; i++)
        tracer.labels[i] = quoted_for_json(&tracer.arena, layer_label(&tracer.arena, &profile->layers, i));
    fprintf(stream,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"%s\"}}",
            compiled->npu->name);
    Timing *timing = NEW(&tracer.arena, Timing);
    FOR_EACH (next, &compiled->streams) {
        tracer.stream = next;
        timing_start(timing, compiled->npu, profile->platform, next->operations.items, next->operations.count);
        timing->observer = observe;
        timing->observer_context = &tracer;
        timing_run(timing, TIMING_FOREVER);
        tracer.origin += timing_now(timing);
    }
    for (int track = 0; track < TRACK_COUNT; track++)
        flush(&tracer, track);
    fputs("\n]}\n", stream);
    arena_free(&tracer.arena);
}
