#include "compiler/cost/cost.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "compiler/cost/blocks.h"
#include "sim/timing/timing.h"

#include <string.h>

enum { FINALISTS = 6, FINALISTS_IN_ONE_ORDER = 2 }; // how many blocks are simulated

static int64_t transfer_cycles(const CostModel *model, int64_t bytes) {
    Operation dma = {.kind = OPERATION_DMA,
                     .dma = {{REGION_CONSTANTS, 0, bytes}, {model->fast_region, 0, bytes}, .dimensions = 1}};
    prepare_operation(model->npu, &dma);
    return timing_cycles(model->npu, model->platform, &dma, 1, TIMING_FOREVER);
}

static int64_t smallest_operation_cycles(const CostModel *model) {
    FeatureMap map = {{1, 1, 1}, model->fast_region, .element_bytes = 1, .width0 = 1, .height0 = 1, .height1 = 1};
    Operation copy = {OPERATION_MAX_POOL, .ifm = map, .ofm = map, .arithmetic = {.y = ONE_TAP, .x = ONE_TAP}};
    prepare_operation(model->npu, &copy);
    BlockChoice smallest = smallest_block(model->npu, &copy);
    apply_block(model->npu, &copy, &smallest);
    return timing_cycles(model->npu, model->platform, &copy, 1, TIMING_FOREVER);
}

CostModel cost_model(Arena *arena, const CompileOptions *options) {
    enum { LONG_TRANSFER = 64 * 1024 };
    const Target *target = &options->target;
    CostModel model = {.arena = arena,
                       .npu = target->npu,
                       .platform = &target->platform,
                       .effort = options->effort,
                       .only_part_kernel_first = options->only_part_kernel_first,
                       .simulates = is_enabled(options, SWITCH_TUNE_BLOCKS),
                       .encodings = (is_enabled(options, SWITCH_FAST_WEIGHTS) ? WEIGHTS_FAST : 0) |
                                    (is_enabled(options, SWITCH_SPARSE_WEIGHTS) ? WEIGHTS_SPARSE : 0),
                       .fast_region = target->dedicated_cache ? REGION_CACHE : REGION_ARENA};
    const uint8_t *ports = model.platform->region_port;
    model.can_stage =
        ports[REGION_CONSTANTS] != ports[model.fast_region] && is_enabled(options, SWITCH_PREFETCH_WEIGHTS);
    model.start_cycles = smallest_operation_cycles(&model);
    model.dma_cycles = model.platform->ports[ports[REGION_CONSTANTS]].rlatency;
    model.cycles_per_byte = (double)transfer_cycles(&model, LONG_TRANSFER) / LONG_TRANSFER;
    return model;
}

static int statistics_index(CostModel *model, const Filter *filter) {
    int64_t count = (int64_t)filter->outputs * filter->height * filter->width * filter->inputs;
    int64_t key[] = {(int64_t)(intptr_t)filter->weights, count, filter->inputs};
    int *index = map_slot(model->arena, &model->filter_index, (Bytes){(const uint8_t *)key, sizeof key});
    if (*index < 0) {
        *index = model->statistics.count;
        WeightStatistics statistics = weights_measure(filter->weights, count);
        weights_find_encodings(model->npu, filter->weights, count, filter->inputs, &statistics);
        PUSH(model->arena, &model->statistics, statistics);
    }
    return *index;
}

void cost_model_forget_filters(CostModel *model) {
    map_clear(&model->filter_index);
    model->statistics.count = 0;
}

static const WeightStatistics *statistics_of(CostModel *model, const Part *part) {
    if (!part->filter)
        return NULL;
    int index = statistics_index(model, part->filter);
    return &model->statistics.items[index];
}

int64_t estimate_weights(CostModel *model, const Part *part, Operation *operation) {
    return expect_weights(model->npu, statistics_of(model, part), part->scales != NULL, operation);
}

const View *stageable_operand(const Program *program, const Part *part) {
    const View *inputs[2];
    for (int i = part_inputs(part, inputs) - 1; i >= 0 && !part->scales && !part->filter; i--)
        if (program->buffers.items[inputs[i]->buffer].constant)
            return inputs[i];
    return NULL;
}

// All that the choice of a block depends on. Padding and addresses count too little to be worth telling apart.
typedef struct {
    int64_t maps[PART_OPERANDS][8];
    int64_t windows[2][3];
    int64_t kind, upscale, accumulator, function, operand_scaling, has_scalar, has_scales, weight_bits;
    int64_t staged, simulate, max_depth, depth, part_kernel_first;
    int64_t micro_depth, encoding, encodings, fast_values, arrangement, resize_step;
} ChoiceKey;

static ChoiceKey choice_key(const BlockSearch *search, const Operation *operation, BlockRequest request) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    const WeightStatistics *statistics = search->statistics;
    ChoiceKey key = {.windows = {{arithmetic->y.taps, arithmetic->y.stride, arithmetic->y.dilation},
                                 {arithmetic->x.taps, arithmetic->x.stride, arithmetic->x.dilation}},
                     operation->kind,
                     arithmetic->upscale,
                     arithmetic->accumulator,
                     arithmetic->function,
                     arithmetic->operand_scaling,
                     arithmetic->uses_scalar,
                     search->has_scales,
                     statistics ? (int64_t)(2 * statistics->bits_without_zeros * (1 - statistics->zero_share)) : 0,
                     request.staged,
                     request.simulate,
                     search->max_depth,
                     search->depth,
                     search->traversal.part_kernel_first,
                     search->traversal.micro_block.depth,
                     search->traversal.encoding,
                     search->encodings,
                     statistics && search->encodings & WEIGHTS_FAST ? statistics->values : 0,
                     operation->ofm.arrangement,
                     arithmetic->resize_x.numerator * 65536 + arithmetic->resize_x.denominator};
    const FeatureMap *maps[] = {&operation->ifm, &operation->ifm2, &operation->ofm};
    for (int i = 0; i < PART_OPERANDS; i++) {
        const FeatureMap *map = maps[i];
        int32_t height = i == PART_INPUT ? 0 : map->extent.height; // it follows from the OFM's, but for padding
        int64_t fields[] = {height,      map->extent.width,  map->extent.depth, map->region,
                            map->layout, map->element_bytes, map->stride_x,     map->stride_y};
        memcpy(key.maps[i], fields, sizeof fields);
    }
    return key;
}

// Also points the operation's constants at the region that the request asks about.
static BlockSearch prepare_search(CostModel *model, const Part *part, Operation *operation, BlockRequest request) {
    uint8_t constants = request.staged ? model->fast_region : REGION_CONSTANTS;
    for (int core = 0; core < MAX_STREAMS; core++) {
        operation->scales[core].region = constants;
        if (!reads_weight_streams(part))
            operation->weights[core].region = constants;
    }
    if (!part->filter && !part->scales) {
        bool second = reads_ifm2(operation) && operation->ifm2.region == REGION_CONSTANTS;
        FeatureMap *operand = second ? &operation->ifm2 : &operation->ifm;
        operand->region = operand->region == REGION_CONSTANTS ? constants : operand->region;
    }
    BlockSearch search = {.npu = model->npu,
                          .platform = model->platform,
                          .statistics = statistics_of(model, part),
                          .has_scales = part->scales != NULL,
                          .start_cycles = model->start_cycles,
                          .only_part_kernel_first = model->only_part_kernel_first,
                          .max_depth = request.max_depth};
    if (part->kind == OPERATION_CONV) {
        search.encodings = search.statistics->encodings & model->encodings;
        search.cycles_per_byte = request.staged && model->can_stage ? model->cycles_per_byte : 0;
    }
    if (request.simulate && model->simulates)
        search.simulations = (request.same_order ? FINALISTS_IN_ONE_ORDER : FINALISTS) << model->effort;
    if (request.same_order && part->filter) {
        search.depth = request.same_order->block.depth;
        search.traversal = request.same_order->traversal;
    } else if (reads_weight_streams(part)) {
        search.depth = part->streams.block_depth;
        search.traversal = (Traversal){.micro_block = model->npu->micro_block};
    }
    return search;
}

int list_blocks(CostModel *model, const Part *part, const Operation *operation, BlockRequest request, BlockChoice *best,
                int capacity) {
    Operation trial = *operation;
    BlockSearch search = prepare_search(model, part, &trial, request);
    return rank_blocks(&search, &trial, best, capacity);
}

BlockChoice choose_block(CostModel *model, const Part *part, const Operation *operation, BlockRequest request) {
    Operation trial = *operation;
    BlockSearch search = prepare_search(model, part, &trial, request);
    ChoiceKey key = choice_key(&search, &trial, request);
    int *index = map_slot(model->arena, &model->choice_index, (Bytes){(const uint8_t *)&key, sizeof key});
    if (*index < 0) {
        *index = model->choices.count;
        PUSH(model->arena, &model->choices, search_blocks(&search, &trial));
    }
    return model->choices.items[*index];
}

static void assume_bricks(FeatureMap *map) {
    int64_t pixel = (int64_t)map->extent.depth * map->element_bytes;
    if (map->stride_x != pixel || map->stride_y != pixel * map->extent.width || map->extent.depth <= BRICK_DEPTH)
        return;
    map->layout = LAYOUT_NHCWB16;
    map->stride_x = (int64_t)BRICK_DEPTH * map->element_bytes;
    map->stride_c = map->stride_x * map->extent.width;
    map->stride_y = map->stride_c * divide_up(map->extent.depth, BRICK_DEPTH);
}

int64_t estimate_part_cycles(CostModel *model, const Part *part) {
    Storage fast = {.region = model->fast_region};
    Operation operation = describe_operation(model->npu, NULL, part, whole_output(part), (Storage[]){fast, fast, fast});
    assume_bricks(&operation.ifm);
    assume_bricks(&operation.ifm2);
    assume_bricks(&operation.ofm);
    BlockChoice choice = choose_block(model, part, &operation, (BlockRequest){.staged = true});
    apply_block(model->npu, &operation, &choice);
    int64_t weight_bytes = estimate_weights(model, part, &operation);
    return choice.cycles + (model->can_stage && weight_bytes ? fetch_cycles(model, weight_bytes) : 0);
}
