#include "viz/viewer/stepping/traffic.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"
#include "common/isa/generation.h"

#include <inttypes.h>

// The engine treats an operation's streams as one, so the first stands for all.
static Span part_of_stream(const Span spans[MAX_STREAMS], const TrainProgress *train) {
    int count = 1;
    while (count < MAX_STREAMS && spans[count].length > 0)
        count++;
    int64_t first = min64(train->first_byte / count, spans->length),
            end = min64(train->end_byte / count, spans->length);
    return (Span){spans->region, spans->offset + first, end - first};
}

static void train_footprint(const Operation *operation, Channel channel, const TrainProgress *train,
                            Footprint *footprint) {
    if (channel == CHANNEL_COPY_READ || channel == CHANNEL_COPY_WRITE) {
        footprint_of_transfer(footprint, &operation->dma, channel == CHANNEL_COPY_WRITE);
        return;
    }
    if (channel == CHANNEL_WEIGHTS || channel == CHANNEL_SCALES) {
        footprint_of_span(footprint,
                          part_of_stream(channel == CHANNEL_WEIGHTS ? operation->weights : operation->scales, train));
        return;
    }
    JobGrid grid = job_grid(operation);
    if (channel == CHANNEL_OFM) {
        footprint_of_write(footprint, &last_link(operation)->ofm, block_at(operation, &grid, train->work.index));
        return;
    }
    Job job = job_at(operation, &grid, train->work.index);
    if (!train->of_ifm2) {
        footprint_of_box(footprint, &operation->ifm, job_input(operation, &job));
        return;
    }
    // Of a chain's other inputs, the first stands for all.
    footprint->count = 0;
    for (const Operation *link = last_link(operation); link; link = previous_link(link)) {
        if (reads_ifm2(link))
            footprint_of_box(footprint, &link->ifm2, job_input2(link, &job));
        else if (link != operation && reads_ifm(link))
            footprint_of_box(footprint, &link->ifm, box_input(link, job.block));
    }
}

int transits_at(const Inference *inference, const UnitSnapshot *moment, Transit transits[CHANNEL_COUNT]) {
    int count = 0;
    for (Channel channel = CHANNEL_IFM; channel < CHANNEL_COUNT; channel++) {
        const TrainProgress *train = &moment->progress.trains[channel];
        if (!train->work.present)
            continue;
        const Stream *stream = &inference->compiled->streams.items[moment->stream];
        Transit *transit = &transits[count];
        transit->channel = channel;
        transit->what = train->of_ifm2                                                  ? "IFM2"
                        : channel == CHANNEL_COPY_READ || channel == CHANNEL_COPY_WRITE ? "copy"
                                                                                        : channel_name(channel);
        transit->port = train->port;
        train_footprint(&stream->operations.items[train->work.operation], channel, train, &transit->footprint);
        if (transit->footprint.count == 0 || transit->footprint.region == REGION_INTERNAL)
            continue;
        transit->region = stream->regions[transit->footprint.region];
        count += transit->region.store != NO_STORE;
    }
    return count;
}

static WorkItem work_in(const TimingProgress *progress, BufferRange range) {
    return range.use == BUFFER_INPUT          ? progress->inputs[range.half]
           : range.use == BUFFER_ACCUMULATORS ? progress->accumulators[range.half]
                                              : progress->output;
}

static BufferState state_of(Arena *arena, const StepInfo *step, const UnitSnapshot *moment, BufferRange range) {
    if (range.use == BUFFER_TABLES)
        return (BufferState){range, .occupied = looks_up_table(&step->operation->arithmetic)};
    if (range.use == BUFFER_CHAIN)
        return (BufferState){range, .occupied = step->operation->ofm.is_chained || continues_chain(step->operation) ||
                                                is_resize(step->operation->kind)};
    WorkItem work = work_in(&moment->progress, range);
    if (moment->stream != step->at.stream || !work.present)
        return (BufferState){range, .occupied = false};
    if (work.operation != step_account(step))
        return (BufferState){range, true, work.operation < step->at.operation ? "earlier op" : "later op"};
    return (BufferState){
        range, true, arena_printf(arena, "%s %" PRId64, range.use == BUFFER_INPUT ? "job" : "block", work.index + 1)};
}

int buffer_states(Arena *arena, const Inference *inference, int index, const UnitSnapshot *moment,
                  BufferState states[MAX_BUFFER_RANGES]) {
    const NpuConfig *npu = inference->compiled->npu;
    const StepInfo *step = &inference->steps.items[index];
    BufferRange ranges[MAX_BUFFER_RANGES];
    int count = generation_of(npu)->buffers->ranges(npu, first_link(step->operation), ranges);
    for (int i = 0; i < count; i++)
        states[i] = state_of(arena, step, moment, ranges[i]);
    return count;
}
