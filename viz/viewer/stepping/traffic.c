#include "viz/viewer/stepping/traffic.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"

#include <inttypes.h>

// With two cores the engine treats their streams as one, so the first core's stands for both.
static Span part_of_stream(const Span spans[MAX_STREAMS], const TrainProgress *train) {
    int cores = spans[1].length > 0 ? 2 : 1;
    int64_t first = min64(train->first_byte / cores, spans->length),
            end = min64(train->end_byte / cores, spans->length);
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
        footprint_of_write(footprint, &operation->ofm, block_at(operation, &grid, train->work.index));
        return;
    }
    Job job = job_at(operation, &grid, train->work.index);
    if (train->of_ifm2)
        footprint_of_box(footprint, &operation->ifm2, box_input2(operation, job.block));
    else
        footprint_of_box(footprint, &operation->ifm, job_input(operation, &job));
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

typedef struct {
    Arena *arena;
    const StepInfo *step;
    bool is_timed; // the moment is of the step's stream
    BankRange *ranges;
    int count;
} Divider;

static void add_range(Divider *divider, BankRange range, WorkItem work) {
    range.occupied = divider->is_timed && work.present;
    if (range.occupied && work.operation != divider->step->at.operation)
        range.content = work.operation < divider->step->at.operation ? "earlier op" : "later op";
    else if (range.occupied)
        range.content =
            arena_printf(divider->arena, "%s %" PRId64, range.use == BANKS_INPUT ? "job" : "block", work.index + 1);
    divider->ranges[divider->count++] = range;
}

static void add_pair(Divider *divider, BankUse use, const char *name, int first, int banks, const WorkItem work[PAIR]) {
    for (int i = 0; i < PAIR && banks > 0; i++)
        add_range(divider, (BankRange){use, name, first + banks * i / PAIR, .end = first + banks * (i + 1) / PAIR},
                  work[i]);
}

int bank_ranges(Arena *arena, const Inference *inference, int index, const UnitSnapshot *moment,
                BankRange ranges[MOST_BANK_RANGES]) {
    const NpuConfig *npu = inference->compiled->npu;
    const StepInfo *step = &inference->steps.items[index];
    const Operation *operation = step->operation;
    const TimingProgress *progress = &moment->progress;
    ShramLayout layout = shram_layout(npu, operation);
    Divider divider = {arena, step, moment->stream == step->at.stream, ranges, 0};
    add_range(&divider, (BankRange){BANKS_OUTPUT, "output", .end = OUTPUT_BANKS}, progress->output);
    add_pair(&divider, BANKS_INPUT, "input", OUTPUT_BANKS, layout.input_banks, progress->inputs);
    if (reads_ifm2(operation))
        add_pair(&divider, BANKS_INPUT, "second input", operation->u55.ib2_start, layout.input_banks, progress->inputs);
    if (!is_elementwise(operation->kind))
        add_pair(&divider, BANKS_ACCUMULATORS, "accumulators", operation->u55.ab_start, layout.accumulator_banks,
                 progress->accumulators);
    if (layout.top < npu->banks)
        ranges[divider.count++] = (BankRange){BANKS_TABLES, "tables", layout.top, npu->banks,
                                              .occupied = operation->arithmetic.function == FUNCTION_TABLE};
    return divider.count;
}
