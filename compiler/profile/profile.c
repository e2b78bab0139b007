#include "compiler/profile/profile.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "sim/analysis/unroll.h"

#include <math.h>

// A port that carries this much of what it can is short of bandwidth. Below it, waiting is down to latency.
#define SATURATED 0.7

// A span of time in slots, which need not be whole.
typedef struct {
    double start, end;
} SlotSpan;

static SlotSpan slots_of(const Profile *profile, const StreamTiming *stream, const OperationTiming *timing) {
    double per_cycle = LANE_SLOTS / (double)max64(profile->counters.cycles, 1);
    return (SlotSpan){(double)(stream->start + timing->start) * per_cycle,
                      (double)(stream->start + max64(timing->end, timing->start + 1)) * per_cycle};
}

static double share_of_slot(SlotSpan span, int slot) {
    return fmin(span.end, slot + 1) - fmax(span.start, slot);
}

static void add_to_lanes(Profile *profile, const StreamTiming *stream, const OperationTiming *timing) {
    double work[LANE_COUNT] = {(double)timing->busy[UNIT_MAC], (double)timing->busy[UNIT_DECODER],
                               (double)timing->busy[UNIT_OUTPUT]};
    for (int port = 0; port < PORT_COUNT; port++) {
        // Reads and writes have their own wires, and share the cap on bandwidth.
        double reads = (double)timing->ports[port].read_beats, writes = (double)timing->ports[port].write_beats;
        work[LANE_PORTS + port] = profile->platform->ports[port].bwcap > 0
                                      ? (reads + writes) / port_beat_rate(&profile->platform->ports[port])
                                      : fmax(reads, writes) / port_beat_rate(&profile->platform->ports[port]);
    }
    SlotSpan span = slots_of(profile, stream, timing);
    double cycles = (double)max64(timing->end - timing->start, 1);
    for (int slot = (int)span.start; slot < span.end && slot < LANE_SLOTS; slot++)
        for (int lane = 0; lane < LANE_COUNT; lane++)
            profile->lanes[lane][slot] += work[lane] / cycles * share_of_slot(span, slot);
}

static double mean_utilisation(const double *lane, SlotSpan span) {
    double sum = 0;
    for (int slot = (int)span.start; slot < span.end && slot < LANE_SLOTS; slot++)
        sum += lane[slot] * share_of_slot(span, slot);
    return sum / (span.end - span.start);
}

// Of two regions' ports, the external one, which is the slower.
static int slower_port(const Platform *platform, int region, int other) {
    return (int)max64(platform->region_port[region], other < REGION_COUNT ? platform->region_port[other] : 0);
}

// The port that an operation waits for, or -1 if the cause is not a port.
static int port_behind(const Platform *platform, const Operation *operation, Cause cause) {
    switch (cause) {
    case CAUSE_COMMAND_READ:
        return platform->command_port;
    case CAUSE_IFM_READ:
        return slower_port(platform, operation->ifm.region,
                           reads_ifm2(operation) ? operation->ifm2.region : REGION_COUNT);
    case CAUSE_WEIGHT_READ:
        return platform->region_port[operation->weights[0].region];
    case CAUSE_SCALE_READ:
        return platform->region_port[operation->scales[0].region];
    case CAUSE_OFM_WRITE:
        return platform->region_port[last_link(operation)->ofm.region];
    case CAUSE_COPY:
        return slower_port(platform, operation->dma.source.region, operation->dma.destination.region);
    default:
        return -1;
    }
}

static Bound bound_of(const Profile *profile, const Operation *operation, SlotSpan span, Cause cause) {
    int port = port_behind(profile->platform, operation, cause);
    if (port >= 0)
        return port_bound(port, mean_utilisation(profile->lanes[LANE_PORTS + port], span) < SATURATED);
    return cause == CAUSE_MAC       ? BOUND_MAC
           : cause == CAUSE_DECODER ? BOUND_DECODER
           : cause == CAUSE_OUTPUT  ? BOUND_OUTPUT
                                    : BOUND_CONTROL;
}

static void note_padding(Cost *cost, int depth, int padded_to) {
    if (padded_to > depth && (int64_t)padded_to * cost->padded_depth >= (int64_t)cost->padded_to * depth) {
        cost->padded_depth = depth;
        cost->padded_to = padded_to;
    }
}

static void add_written(Cost *cost, FeatureMap ofm) {
    int depth = ofm.extent.depth, stored = ofm.layout == LAYOUT_NHCWB16 ? (int)round_up(depth, BRICK_DEPTH) : depth;
    int64_t pixels = (int64_t)ofm.extent.height * ofm.extent.width;
    cost->written_bytes += pixels * stored * ofm.element_bytes;
    cost->padding_bytes += pixels * (stored - depth) * ofm.element_bytes;
    note_padding(cost, depth, stored);
}

static void add_padding(Cost *cost, const NpuConfig *npu, const Operation *operation) {
    const Extent ofm = operation->ofm.extent;
    int64_t pixels = (int64_t)ofm.height * ofm.width;
    if (writes_ofm(operation))
        add_written(cost, stored_map(&operation->ofm));
    if (!has_weights(operation->kind))
        return;

    int outputs = (int)round_up(ofm.depth, channels_at_once(npu)), inputs = 1;
    note_padding(cost, ofm.depth, outputs);
    if (operation->kind == OPERATION_CONV) {
        int group = operation->part_kernel_first ? 8 : job_grid(operation).slice_depth;
        inputs = (int)round_up(operation->ifm.extent.depth, group);
        note_padding(cost, operation->ifm.extent.depth, inputs);
    }
    int64_t taps = (int64_t)operation->arithmetic.y.taps * operation->arithmetic.x.taps;
    cost->padding_macs += pixels * outputs * inputs * taps - operation_macs(operation);
}

static void add_cost(Cost *cost, const Profile *profile, const Operation *operation, const OperationTiming *timing,
                     SlotSpan span) {
    const NpuConfig *npu = profile->compiled->npu;
    cost->cycles += timing->cycles;
    cost->dma_wait += timing->by_cause[CAUSE_COPY];
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (timing->by_cause[cause] > 0)
            cost->by_bound[bound_of(profile, operation, span, cause)] += timing->by_cause[cause];
    for (int port = 0; port < PORT_COUNT; port++) {
        cost->read_bytes[port] += timing->ports[port].read_beats * npu->beat_bytes;
        cost->write_bytes[port] += timing->ports[port].write_beats * npu->beat_bytes;
    }
    if (!is_kernel_operation(operation->kind))
        return;
    cost->macs += operation_macs(operation);
    cost->mac_busy += timing->busy[UNIT_MAC];
    add_padding(cost, npu, operation);
}

// An IF or a WHILE is one layer, with all that it runs.
static void add_call(Cost *cost, const NpuConfig *npu, const TimingCounters *counters) {
    cost->cycles += counters->cycles;
    cost->called_cycles += counters->cycles;
    cost->macs += counters->macs;
    for (int port = 0; port < PORT_COUNT; port++) {
        cost->read_bytes[port] += counters->ports[port].read_beats * npu->beat_bytes;
        cost->write_bytes[port] += counters->ports[port].write_beats * npu->beat_bytes;
    }
}

static void add_streams(Profile *profile, const RunResult *result) {
    const Image *compiled = profile->compiled;
    for (int i = 0; i < compiled->streams.count; i++)
        for (int j = 0; j < compiled->streams.items[i].operations.count && result->streams[i].runs; j++)
            add_to_lanes(profile, &result->streams[i], &result->streams[i].operations[j]);
    for (int i = 0; i < compiled->streams.count; i++) {
        const Stream *stream = &compiled->streams.items[i];
        for (int j = 0; j < stream->operations.count; j++) {
            const OperationTiming *timing = &result->streams[i].operations[j];
            SlotSpan span = slots_of(profile, &result->streams[i], timing);
            int step = step_of(&profile->layers, stream, j);
            Cost *cost = &profile->costs[profile->layers.step_layers[step]];
            for (int run = 0; run < result->streams[i].runs; run++) {
                add_cost(cost, profile, &stream->operations.items[j], timing, span);
                add_cost(&profile->total, profile, &stream->operations.items[j], timing, span);
                profile->step_cycles[step + 1] += timing->cycles;
            }
        }
    }
    FOR_EACH (call, &result->calls) {
        int step = profile->layers.first_steps[call->operator_index];
        add_call(&profile->costs[profile->layers.step_layers[step]], compiled->npu, &call->counters);
        add_call(&profile->total, compiled->npu, &call->counters);
        profile->step_cycles[step + 1] = call->counters.cycles;
    }
    for (int step = 0; step < profile->layers.step_count; step++)
        profile->step_cycles[step + 1] += profile->step_cycles[step];
}

// A DMA that fetches weights early is not its layer's time to run, so only kernel operations count, if there are any.
static void add_live_sram(Arena *arena, Profile *profile) {
    const Image *compiled = profile->compiled;
    const Layers *layers = &profile->layers;
    const int64_t *live = live_bytes_by_step(arena, &profile->liveness, sram_store(compiled));
    int64_t *of_any_step = NEW_ARRAY(arena, int64_t, layers->list.count);
    for (int step = 0; step < layers->step_count; step++) {
        of_any_step[layers->step_layers[step]] = max64(of_any_step[layers->step_layers[step]], live[step]);
        profile->total.live_sram = max64(profile->total.live_sram, live[step]);
    }
    FOR_EACH (stream, &compiled->streams)
        for (int i = 0; i < stream->operations.count; i++) {
            int step = step_of(layers, stream, i);
            Cost *cost = &profile->costs[layers->step_layers[step]];
            if (is_kernel_operation(stream->operations.items[i].kind))
                cost->live_sram = max64(cost->live_sram, live[step]);
        }
    for (int i = 0; i < layers->list.count; i++)
        if (profile->costs[i].live_sram == 0)
            profile->costs[i].live_sram = of_any_step[i];
}

static Profile *summarise(Arena *arena, const Image *compiled, const Platform *platform, const RunResult *result,
                          Error *error) {
    Profile *profile = NEW(arena, Profile);
    profile->compiled = compiled;
    profile->platform = platform;
    profile->counters = result->counters;
    profile->findings = findings_copy(arena, &result->findings);
    profile->layers = layers_of(arena, compiled);
    if (!liveness_of(arena, compiled, &profile->layers, &profile->liveness, error))
        return NULL;
    profile->costs = NEW_ARRAY(arena, Cost, profile->layers.list.count);
    profile->step_cycles = NEW_ARRAY(arena, int64_t, profile->layers.step_count + 1);
    add_streams(profile, result);
    add_live_sram(arena, profile);
    return profile;
}

Profile *profile_create(Arena *arena, const Image *compiled, const Platform *platform, Error *error) {
    SimulatorOptions options = {.platform = platform, .skip_values = true, .record_operations = true};
    compiled = unroll_branches(arena, compiled, NULL, error);
    Simulator *simulator = compiled ? simulator_create(compiled, &options, error) : NULL;
    Profile *profile = NULL;
    if (simulator && simulator_run(simulator, error))
        profile = summarise(arena, compiled, platform, simulator_result(simulator), error);
    simulator_destroy(simulator);
    return profile;
}

double profile_mac_use(const Profile *profile, const Cost *cost) {
    int64_t cycles = max64(cost->cycles, cost->mac_busy);
    return cycles ? (double)cost->macs / ((double)cycles * profile->compiled->npu->macs) : 0;
}

Bound profile_main_bound(const Cost *cost) {
    Bound main = 0;
    for (Bound bound = 1; bound < BOUND_COUNT; bound++)
        main = cost->by_bound[bound] > cost->by_bound[main] ? bound : main;
    return main;
}
