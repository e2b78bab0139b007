#include "compiler/cost/cost.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "sim/timing/timing.h"

enum { FINALISTS = 6, FINALISTS_IN_ONE_ORDER = 2 }; // how many blocks are simulated

// A fetch may be held back by its own buffer, and then leaves some of the port to others.
static void measure_transfer(CostModel *model) {
    enum { LONG_TRANSFER = 64 * 1024 };
    Operation dma = {
        .kind = OPERATION_DMA,
        .dma = {{REGION_CONSTANTS, 0, LONG_TRANSFER}, {model->fast_region, 0, LONG_TRANSFER}, .dimensions = 1}};
    prepare_operation(model->npu, &dma);
    int port = model->platform->region_port[REGION_CONSTANTS];
    model->dma_cycles = model->platform->ports[port].rlatency;
    int64_t alone = timing_cycles(model->npu, model->platform, &dma, 1, TIMING_FOREVER);
    int64_t on_port = operation_demand(model->npu, model->platform, &dma).ports[port];
    model->port_cycles_per_byte = (double)on_port / LONG_TRANSFER;
    model->cycles_per_byte = (double)max64(alone - model->start_cycles - model->dma_cycles, on_port) / LONG_TRANSFER;
}

// Of up to two copies of one element, where the second reads what the first writes.
static int64_t smallest_operations_cycles(const CostModel *model, int count) {
    FeatureMap map = {{1, 1, 1}, model->fast_region, .element_bytes = 1, .width0 = 1, .height0 = 1, .height1 = 1};
    Operation copy = {OPERATION_MAX_POOL, .ifm = map, .ofm = map, .arithmetic = {.y = ONE_TAP, .x = ONE_TAP}};
    prepare_operation(model->npu, &copy);
    BlockChoice smallest = smallest_block(model->npu, &copy);
    apply_block(model->npu, &copy, &smallest);
    Operation pair[] = {copy, copy};
    pair[1].end_word = TILE_COMMAND_BYTES / sizeof(uint32_t);
    return timing_cycles(model->npu, model->platform, pair, count, TIMING_FOREVER);
}

CostModel cost_model(Arena *arena, const CompileOptions *options) {
    const Target *target = &options->target;
    CostModel model = {.arena = arena,
                       .npu = target->npu,
                       .platform = &target->platform,
                       .effort = options->effort,
                       .only_part_kernel_first = options->only_part_kernel_first,
                       .simulates = is_enabled(options, SWITCH_TUNE_BLOCKS),
                       .encodings = (is_enabled(options, SWITCH_FAST_WEIGHTS) ? WEIGHTS_FAST : 0) |
                                    (is_enabled(options, SWITCH_SPARSE_WEIGHTS) ? WEIGHTS_SPARSE : 0),
                       .fast_region = fast_region_of(target)};
    const uint8_t *ports = model.platform->region_port;
    model.can_stage =
        ports[REGION_CONSTANTS] != ports[model.fast_region] && is_enabled(options, SWITCH_PREFETCH_WEIGHTS);
    model.memo = options->search_memo ? options->search_memo
                                      : arena_copy(arena, &(SearchMemo){arena, .base = NULL}, sizeof(SearchMemo));
    model.start_cycles = smallest_operations_cycles(&model, 1);
    model.link_cycles = smallest_operations_cycles(&model, 2) - model.start_cycles;
    measure_transfer(&model);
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
    return remembered_block(model->memo, search, &trial);
}

int64_t cycles_in_stream(const CostModel *model, const BlockChoice *choice) {
    return max64(choice->cycles - choice->overlap - model->start_cycles, 0) + model->link_cycles;
}

bool block_suits(CostModel *model, const Part *part, const Operation *operation, const BlockChoice *choice) {
    Operation trial = *operation;
    BlockSearch search = prepare_search(model, part, &trial, (BlockRequest){0});
    return is_candidate_block(&search, &trial, choice);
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
