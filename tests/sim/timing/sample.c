#include "tests/sim/timing/sample.h"

#include "common/base/integers.h"
#include "common/isa/buffers.h"
#include "common/isa/generation.h"

#include <criterion/criterion.h>
#include <string.h>

FeatureMap sample_map(Extent extent, Layout layout, int element_bytes) {
    FeatureMap map = {extent, REGION_ARENA, element_bytes, .layout = layout};
    map.width0 = extent.width;
    map.height0 = map.height1 = extent.height;
    map.stride_x = (int64_t)(layout == LAYOUT_NHWC ? extent.depth : BRICK_DEPTH) * element_bytes;
    map.stride_c = map.stride_x * extent.width;
    map.stride_y = map.stride_c * (layout == LAYOUT_NHWC ? 1 : divide_up(extent.depth, BRICK_DEPTH));
    return map;
}

// Gives the operation the settings of the NPU's generation, with the micro-block that `choice` picks.
static void suit_npu(const NpuConfig *npu, Operation *operation, int choice) {
    operation->generation = npu->generation;
    if (npu->generation == GENERATION_U55) {
        operation->u55.cores = npu->cores;
        return;
    }
    const BufferRules *rules = generation_of(npu)->buffers;
    Extent shapes[MAX_MICRO_BLOCKS];
    int count = rules->micro_blocks(npu, operation, shapes);
    operation->u85.decoders = (uint8_t)npu->decoders;
    rules->set_traversal(operation, &(Traversal){shapes[choice % count], operation->part_kernel_first, 0});
}

Operation sample_kernel(const NpuConfig *npu, OperationKind kind, Extent ofm, int ifm_depth, int taps, Extent block) {
    Window window = {.taps = taps, .stride = 1, .dilation = 1};
    Extent ifm = {ofm.height + taps - 1, ofm.width + taps - 1, ifm_depth};
    Operation operation = {kind, .ifm = sample_map(ifm, LAYOUT_NHCWB16, 1), .ofm = sample_map(ofm, LAYOUT_NHCWB16, 1),
                           .arithmetic = {.y = window, .x = window}, .block = block};
    suit_npu(npu, &operation, 0);
    operation.ifm2 = operation.ifm;
    cr_assert(assign_buffers(npu, &operation));
    return operation;
}

Operation sample_copy(int from_region, int to_region, int64_t bytes) {
    return (Operation){OPERATION_DMA, .dma = {{from_region, 0, bytes}, {to_region, 0, bytes}, .dimensions = 1}};
}

static Window any_window(Random *random, OperationKind kind) {
    if (is_elementwise(kind) || kind == OPERATION_REDUCE_SUM)
        return (Window){.taps = 1, .stride = 1, .dilation = 1};
    int taps = random_between(random, 0, 5) ? random_between(random, 1, 3) : random_between(random, 4, 11);
    return (Window){taps, random_between(random, 1, 3), has_weights(kind) ? random_between(random, 1, 2) : 1,
                    .pad_before = random_between(random, 0, taps - 1)};
}

static FeatureMap any_map(Random *random, Extent extent, int element_bytes) {
    FeatureMap map = sample_map(extent, random_between(random, 0, 1), element_bytes);
    map.region = random_between(random, REGION_ARENA, REGION_CACHE);
    map.height0 = random_between(random, 1, extent.height);
    map.height1 = random_between(random, 1, extent.height);
    map.width0 = random_between(random, 0, 3) ? extent.width : random_between(random, 1, extent.width);
    for (int tile = 0; tile < 4; tile++)
        map.base[tile] = random_between(random, 0, 99) * (map.layout == LAYOUT_NHWC ? element_bytes : 16);
    return map;
}

static void add_constants(Random *random, const NpuConfig *npu, Operation *operation) {
    int64_t weights = (int64_t)operation->ofm.extent.depth * operation->arithmetic.y.taps *
                      operation->arithmetic.x.taps *
                      (operation->kind == OPERATION_CONV ? operation->ifm.extent.depth : 1);
    uint8_t region = random_between(random, REGION_CONSTANTS, REGION_CACHE);
    for (int core = 0; core < npu->cores; core++) {
        operation->weights[core] = (Span){region, 0, round_up(random_between(random, 1, weights), 16)};
        operation->scales[core] = (Span){region, 0, round_up(10 * operation->ofm.extent.depth / npu->cores, 16)};
    }
}

static Operation any_kernel(Random *random, const NpuConfig *npu, int longest_side) {
    OperationKind kind = random_between(random, 0, 1) ? random_between(random, OPERATION_CONV, OPERATION_DEPTHWISE)
                                                      : random_between(random, OPERATION_MAX_POOL, OPERATION_SHL);
    Operation operation = {kind, .blockdep = random_between(random, 0, limits_of(npu)->blockdep)};
    Arithmetic *arithmetic = &operation.arithmetic;
    arithmetic->y = any_window(random, kind);
    arithmetic->x = any_window(random, kind);
    arithmetic->function = random_between(random, 0, 3) ? FUNCTION_NONE : FUNCTION_TABLE;
    arithmetic->uses_scalar = is_binary(kind) && random_between(random, 0, 1);
    arithmetic->operand_scaling = random_between(random, SCALE_BOTH_16, SCALE_B_32);
    int bytes = 1 << random_between(random, 0, is_elementwise(kind) || kind == OPERATION_REDUCE_SUM ? 2 : 1);
    arithmetic->accumulator = bytes == 2 ? ACCUMULATOR_INT40 : ACCUMULATOR_INT32;

    Extent ofm = {random_between(random, 1, longest_side), random_between(random, 1, longest_side),
                  kind == OPERATION_REDUCE_SUM ? 1 : random_between(random, 1, 50)};
    Extent ifm = {window_inputs(&arithmetic->y, ofm.height), window_inputs(&arithmetic->x, ofm.width),
                  reads_all_channels(kind) ? random_between(random, 1, 80) : ofm.depth};
    operation.ifm = any_map(random, ifm, bytes);
    operation.ifm2 =
        any_map(random, (Extent){random_between(random, 0, 1) ? ifm.height : 1, ifm.width, ifm.depth}, bytes);
    operation.ofm = any_map(random, ofm, bytes);
    operation.part_kernel_first = kind == OPERATION_CONV && random_between(random, 0, 1);
    if (has_weights(kind))
        add_constants(random, npu, &operation);
    suit_npu(npu, &operation, ofm.width);
    if (npu->generation == GENERATION_U85 && kind == OPERATION_CONV)
        operation.u85.fast_weights = random_between(random, 0, 1);
    return operation;
}

Operation sample_any_kernel(Random *random, const NpuConfig *npu, int longest_side) {
    for (;;) {
        Operation operation = any_kernel(random, npu, longest_side);
        Extent unit = generation_of(npu)->buffers->block_multiple(npu, &operation);
        operation.block =
            (Extent){unit.height * random_between(random, 1, 4), unit.width * random_between(random, 1, 4),
                     unit.depth * random_between(random, 1, 4)};
        if (assign_buffers(npu, &operation))
            return operation;
    }
}

Operation sample_any(Random *random, const NpuConfig *npu) {
    switch (random_between(random, 0, 9)) {
    case 0:
        return sample_copy(REGION_CONSTANTS, REGION_INTERNAL, 256);
    case 1:
        return sample_copy(random_between(random, 0, 2), random_between(random, 1, 2),
                           16 * random_between(random, 0, 300));
    case 2:
        return (Operation){random_between(random, OPERATION_DMA_WAIT, OPERATION_PMU_MASK),
                           .parameter = random_between(random, 0, 1)};
    default:
        return sample_any_kernel(random, npu, 12);
    }
}

Platform sample_no_adapters(const NpuConfig *npu) {
    Platform platform = platform_default(npu);
    memset(platform.ports, 0, sizeof platform.ports);
    return platform;
}

Platform sample_platform(Random *random, const NpuConfig *npu) {
    Platform platform = platform_default(npu);
    platform.burst_bytes = 64 << random_between(random, 0, 2);
    for (int i = 0; i < PORT_COUNT; i++) {
        PortTiming *port = &platform.ports[i];
        if (random_between(random, 0, 2) == 0)
            continue;
        *port =
            (PortTiming){random_between(random, 0, 8), random_between(random, 0, 8), random_between(random, 0, 3) * 3,
                         random_between(random, 0, 100), .wlatency = random_between(random, 0, 100)};
        if (random_between(random, 0, 1)) {
            port->pulse_on = random_between(random, 1, 400);
            port->pulse_off = random_between(random, 0, 100);
            port->bwcap = random_between(random, 0, 200);
        }
    }
    return platform;
}

int64_t sample_parameter(const NpuConfig *npu, Parameter parameter) {
    return (int64_t)npu->parameters[parameter];
}

TimingCounters sample_run(const NpuConfig *npu, const Platform *platform, const Operation *operations, int count,
                          OperationTiming *records) {
    Timing timing;
    timing_start(&timing, npu, platform, operations, count);
    timing.records = records;
    cr_assert(timing_run(&timing, TIMING_FOREVER), "the run is stuck at operation %d", timing.pipeline.control.next);
    return timing_counters(&timing);
}
