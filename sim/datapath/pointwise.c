// Operations without a window, with vector kernels: the elementwise ones, REDUCE_SUM, and pools of one tap, which are
// how streams copy, rescale and apply tables.
#include "common/isa/footprint.h"
#include "sim/datapath/results.h"

#include <stdlib.h>

enum { A, B, OUTPUT, MAP_COUNT };

typedef struct {
    int count;
    Source sources[2]; // of A and B
    Destination destination;
} CellBatch;

enum { MAX_KEPT_BATCHES = 2 }; // of whole bricks, and of the channels after them

typedef struct {
    Task *task;
    OperationKind kind;
    bool in_memory[MAP_COUNT];
    bool is_copy;                        // it changes no bit of an element
    bool is_wide;                        // the operands combine in 64 bits
    int32_t scalar;                      // as a loaded operand
    int scalar_operand;                  // A, B or -1
    const BrickScale *scales[MAP_COUNT]; // NULL for an operand that is not scaled
    // A kept task with few cells lists them only once.
    CellBatch *kept;
    int kept_count;

    CellBatch batch; // so far
    Box box;
    FeatureMap maps[MAP_COUNT]; // those that are in memory. On a broadcast axis, an operand's extent is 1
} Pointwise;

static bool loads_as_int32(const FeatureMap *map) {
    return map->element_bytes < 4 || (map->is_signed && map->zero_point == 0);
}

// An operand is multiplied by `factor` as it is loaded, and then scaled unless that is all.
typedef struct {
    int64_t factor;
    bool is_scaled;
    Scale scale;
    Rounding rounding;
} OperandPlan;

static OperandPlan scaled_by(Scale scale, Rounding rounding, int double_shift) {
    if (is_exact(scale))
        return (OperandPlan){.factor = scale.multiplier >> scale.shift};
    int left = rounding == ROUND_DOUBLE ? double_shift : 0;
    return (OperandPlan){INT64_C(1) << left, true, {scale.multiplier, (uint8_t)(scale.shift + left)}, rounding};
}

// LRELU takes its input as both operands, and chooses between them.
static OperandPlan operand_plan(const Operation *operation, int operand) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (arithmetic->operand_scaling == SCALE_EACH)
        return operand == A ? scaled_by(arithmetic->a_scale, arithmetic->operand_rounding, arithmetic->a_double_shift)
                            : scaled_by(arithmetic->b_scale, arithmetic->b_rounding, arithmetic->b_double_shift);
    if (operation->kind == OPERATION_LRELU && operand == B)
        return (OperandPlan){1, true, global_scale_of(operation), arithmetic->rounding};
    if ((operation->kind != OPERATION_ADD && operation->kind != OPERATION_SUB) || operation->ifm.element_bytes == 4)
        return (OperandPlan){.factor = 1};
    if (arithmetic->operand_scaling == SCALE_BOTH_16)
        return (OperandPlan){.factor =
                                 (operand == A ? arithmetic->a_scale : arithmetic->b_scale).multiplier & UINT16_MAX};
    if (arithmetic->operand_scaling != (operand == A ? SCALE_A_32 : SCALE_B_32))
        return (OperandPlan){.factor = 1 << (operand_headroom(operation) - 1)};
    return scaled_by(arithmetic->a_scale, arithmetic->operand_rounding, operand_headroom(operation));
}

static int operand_count(const Operation *operation) {
    return is_binary(operation->kind) || operation->kind == OPERATION_LRELU ? 2 : 1;
}

static bool is_second(const Operation *operation, int operand) {
    return is_binary(operation->kind) && (operand == B) != operation->arithmetic.swap_operands;
}

static int64_t loaded_bound(const Operation *operation, int operand) {
    int64_t largest = !is_second(operation, operand) ? largest_input(&operation->ifm)
                      : !operation->arithmetic.uses_scalar
                          ? largest_input(&operation->ifm2)
                          : llabs((int64_t)operation->arithmetic.scalar - operation->ifm2.zero_point);
    return min64(largest, INT64_C(1) << 32) * min64(operand_plan(operation, operand).factor, INT64_C(1) << 30);
}

static int64_t operand_bound(const Operation *operation, int operand) {
    if (operand >= operand_count(operation))
        return 0;
    OperandPlan plan = operand_plan(operation, operand);
    int64_t bound = loaded_bound(operation, operand);
    return plan.is_scaled ? scale_value(bound, plan.scale.multiplier, plan.scale.shift, ROUND_NATURAL) + 1 : bound;
}

// Operands are held in 32 bits. Whole words may reach one further, downwards.
static bool operand_fits(const Operation *operation, int operand) {
    OperandPlan plan = operand_plan(operation, operand);
    bool is_as_stored = plan.factor == 1 && !plan.is_scaled;
    int64_t bound = max64(loaded_bound(operation, operand), operand_bound(operation, operand));
    bool is_shifted_scalar = operation->arithmetic.uses_scalar && operation->ifm2.zero_point != 0;
    return plan.factor <= 1 << 30 && bound <= (int64_t)INT32_MAX + (is_as_stored && !is_shifted_scalar);
}

static bool has_kernel(const Operation *operation) {
    Rounding rounding = operation->arithmetic.rounding;
    switch (operation->kind) {
    case OPERATION_SHR:
        return rounding != ROUND_DOUBLE_UP && rounding != ROUND_SYMMETRIC;
    case OPERATION_REDUCE_SUM:
        return operation->ofm.extent.depth == 1;
    default:
        return is_elementwise(operation->kind) || operation->kind == OPERATION_AVERAGE_POOL ||
               operation->kind == OPERATION_SUM_POOL || operation->kind == OPERATION_MAX_POOL ||
               operation->kind == OPERATION_MIN_POOL;
    }
}

bool can_run_pointwise(const Operation *operation) {
    if (!has_kernel(operation) || !has_one_tap(&operation->arithmetic) || reads_scale_records(operation) ||
        operation->ifm.is_absent || !loads_as_int32(&operation->ifm))
        return false;
    if (is_binary(operation->kind) && !loads_as_int32(&operation->ifm2))
        return false;
    return operand_fits(operation, A) && (operand_count(operation) == 1 || operand_fits(operation, B));
}

static int64_t result_bound(const Operation *operation) {
    int64_t a = operand_bound(operation, A), b = operand_bound(operation, B);
    switch (operation->kind) {
    case OPERATION_MUL:
        return a * b;
    case OPERATION_ADD:
    case OPERATION_SUB:
        return a + b;
    case OPERATION_CLZ:
    case OPERATION_SHL:
    case OPERATION_SHR:
    case OPERATION_DIV:
        return -(int64_t)INT32_MIN;
    case OPERATION_LSR:
        return UINT32_MAX;
    default:
        if (has_trait(operation->kind, TRAIT_BITWISE))
            return min64(2 * max64(a, b) + 1, -(int64_t)INT32_MIN);
        return max64(max64(a, b), has_trait(operation->kind, TRAIT_COMPARISON));
    }
}

static void plan_operand(Pointwise *pointwise, int operand, BrickScale *spare) {
    const Task *task = pointwise->task;
    const Operation *operation = task->operation;
    FeatureMap *map = &pointwise->maps[operand];
    bool second = is_second(operation, operand);
    OperandPlan plan = operand_plan(operation, operand);
    int32_t factor = (int32_t)plan.factor;
    if (plan.is_scaled)
        pointwise->scales[operand] =
            uniform_scale(task, (LanePlan){.bound = loaded_bound(operation, operand), .channel.scale = plan.scale},
                          plan.rounding, TIER_NARROW, spare);
    if (second && operation->arithmetic.uses_scalar) {
        pointwise->scalar_operand = operand;
        pointwise->scalar = (operation->arithmetic.scalar - operation->ifm2.zero_point) * factor;
        return;
    }
    *map = second ? operation->ifm2 : operation->ifm;
    pointwise->in_memory[operand] = true;
    pointwise->batch.sources[operand] = (Source){
        .addresses = task->datapath->batch->inputs[operand],
        .region_end = region_end(task->regions, map),
        .element_bytes = map->element_bytes,
        .is_signed = map->is_signed,
        .repeats = map->extent.depth < operation->ofm.extent.depth,
        .zero_point = map->zero_point,
        .factor = factor,
    };
}

static void plan_output(Pointwise *pointwise, BrickScale *spare) {
    const Operation *operation = pointwise->task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool is_scaled_already = operation->kind == OPERATION_LRELU && arithmetic->operand_scaling != SCALE_EACH;
    LanePlan result = {.bound = result_bound(operation),
                       .channel.scale = is_scaled_already ? (Scale){1, 0} : global_scale_of(operation)};
    pointwise->is_wide = result.bound > INT32_MAX;
    // A REDUCE_SUM has one value in each cell, so lanes would not help it.
    Tier least = operation->kind == OPERATION_REDUCE_SUM ? TIER_EXACT : pointwise->is_wide ? TIER_WIDE : TIER_NARROW;
    pointwise->scales[OUTPUT] = uniform_scale(pointwise->task, result, arithmetic->rounding, least, spare);
}

static bool is_copy(const Pointwise *pointwise) {
    const Operation *operation = pointwise->task->operation;
    const OutputStage *stage = &pointwise->task->stage;
    const FeatureMap *ifm = &operation->ifm;
    ValueRange range = type_range(ifm->element_bytes, ifm->is_signed);
    return has_trait(operation->kind, TRAIT_POOL) && pointwise->batch.sources[A].factor == 1 && !pointwise->scales[A] &&
           is_unit_scale(global_scale_of(operation)) && stage->kind == OUTPUT_CLAMP &&
           stage->element_bytes == ifm->element_bytes && stage->offset == ifm->zero_point &&
           stage->low <= range.min - ifm->zero_point && stage->high >= range.max - ifm->zero_point;
}

static inline void copy_cells_of(const CellBatch *cells, size_t bytes) {
    uint8_t *const *from = cells->sources[A].addresses, *const *to = cells->destination.addresses;
    for (int i = 0, count = cells->count; i < count; i++) {
        Cell cell;
        memcpy(&cell, from[i], bytes);
        memcpy(to[i], &cell, bytes);
    }
}

static void copy_batch(const CellBatch *cells) {
    if (cells->sources[A].element_bytes == 1)
        copy_cells_of(cells, LANES);
    else if (cells->sources[A].element_bytes == 2)
        copy_cells_of(cells, LANES * sizeof(int16_t));
    else
        copy_cells_of(cells, LANES * sizeof(int32_t));
}

static void reduce_batch(const Pointwise *pointwise, const CellBatch *cells) {
    Task *task = pointwise->task;
    const FeatureMap *ifm = &task->operation->ifm;
    WideCell *sums = task->datapath->batch->wide[0];
    task->datapath->kernels->sum_channels(&cells->sources[A], cells->count, ifm->extent.depth, brick_pitch(ifm), sums);
    check_overflow(task, sums, cells->count, 1);
    store_wide_sums(task, pointwise->scales[OUTPUT], sums, cells->count, &cells->destination);
}

static bool holds_zero(const Cell *cells, int count, int lanes) {
    bool has_zero = false;
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < lanes; lane++)
            has_zero |= cells[i].lane[lane] == 0;
    return has_zero;
}

// Leaves just the bits of the IFM's type.
static void drop_sign_extension(const Task *task, Cell *cells, int count) {
    Cell *masks = task->datapath->batch->sums[OUTPUT];
    task->datapath->kernels->fill((int32_t)type_range(task->operation->ifm.element_bytes, false).max, count, masks);
    task->datapath->kernels->combine(OPERATION_AND, cells, masks, count);
}

static void combine_batch(const Pointwise *pointwise, const CellBatch *cells) {
    Task *task = pointwise->task;
    const Kernels *kernels = task->datapath->kernels;
    Batch *batch = task->datapath->batch;
    int count = cells->count;
    UNROLLED for (int operand = A; operand <= B; operand++) {
        Cell *loaded = batch->sums[operand];
        if (pointwise->in_memory[operand])
            kernels->load(&cells->sources[operand], count, loaded);
        else if (operand == pointwise->scalar_operand)
            kernels->fill(pointwise->scalar, count, loaded);
        if (pointwise->scales[operand])
            scale_sums(task, pointwise->scales[operand], loaded, count, loaded);
    }
    Cell *a = batch->sums[A], *b = batch->sums[B];
    if (pointwise->kind == OPERATION_DIV)
        task->divided_by_zero |= holds_zero(b, count, cells->destination.lanes);
    else if (pointwise->kind == OPERATION_LSR)
        drop_sign_extension(task, a, count);
    if (pointwise->is_wide) {
        kernels->combine_wide(pointwise->kind, task->operation->arithmetic.rounding, a, b, count, batch->wide[0]);
        store_wide_sums(task, pointwise->scales[OUTPUT], batch->wide[0], count, &cells->destination);
    } else {
        if (is_elementwise(pointwise->kind))
            kernels->combine(pointwise->kind, a, b, count);
        store_sums(task, pointwise->scales[OUTPUT], a, count, &cells->destination);
    }
}

static void run_batch(const Pointwise *pointwise, const CellBatch *cells) {
    if (pointwise->kind == OPERATION_REDUCE_SUM)
        reduce_batch(pointwise, cells);
    else if (pointwise->is_copy && cells->destination.lanes == LANES && !cells->sources[A].repeats)
        copy_batch(cells);
    else
        combine_batch(pointwise, cells);
}

static uint8_t *const *keep_addresses(const Pointwise *pointwise, uint8_t *const *addresses) {
    size_t size = pointwise->batch.count * sizeof *addresses;
    return memcpy(task_keep(pointwise->task, size), addresses, size);
}

static void finish_batch(Pointwise *pointwise) {
    run_batch(pointwise, &pointwise->batch);
    if (pointwise->kept) {
        CellBatch *kept = &pointwise->kept[pointwise->kept_count++];
        *kept = pointwise->batch;
        for (int operand = A; operand <= B; operand++)
            if (pointwise->in_memory[operand])
                kept->sources[operand].addresses = keep_addresses(pointwise, kept->sources[operand].addresses);
        kept->destination.addresses = keep_addresses(pointwise, kept->destination.addresses);
    }
    pointwise->batch.count = 0;
}

// Cells that are evenly spaced in every map.
typedef struct {
    uint8_t *starts[MAP_COUNT];
    int64_t pitches[MAP_COUNT];
} CellLine;

static void add_line(Pointwise *pointwise, const CellLine *line, int32_t length) {
    Batch *batch = pointwise->task->datapath->batch;
    for (int32_t done = 0, part; done < length; done += part) {
        part = (int32_t)min64(length - done, BATCH_CELLS - pointwise->batch.count);
        for (int m = 0; m < MAP_COUNT; m++)
            if (pointwise->in_memory[m])
                list_addresses((m == OUTPUT ? batch->outputs : batch->inputs[m]) + pointwise->batch.count, part,
                               line->starts[m] + done * line->pitches[m], line->pitches[m]);
        pointwise->batch.count += part;
        if (pointwise->batch.count == BATCH_CELLS)
            finish_batch(pointwise);
    }
}

// Adds the cells of columns [x, end) of a row, which cross no tile's edge, in lines along the longer axis.
static void add_columns(Pointwise *pointwise, int32_t y, int32_t x, int32_t end, int32_t channel, int32_t bricks) {
    bool along_row = end - x > bricks;
    CellLine line = {0};
    int64_t between_lines[MAP_COUNT] = {0};
    for (int m = 0; m < MAP_COUNT; m++) {
        const FeatureMap *map = &pointwise->maps[m];
        if (!pointwise->in_memory[m])
            continue;
        bool tall = map->extent.height > 1, wide = map->extent.width > 1, deep = map->extent.depth > 1;
        int64_t pixels_apart = wide ? pixel_pitch(map) : 0, bricks_apart = deep ? brick_pitch(map) : 0;
        line.starts[m] = element_address(pointwise->task->regions, map, tall ? y : 0, wide ? x : 0, deep ? channel : 0);
        line.pitches[m] = along_row ? pixels_apart : bricks_apart;
        between_lines[m] = along_row ? bricks_apart : pixels_apart;
    }
    for (int32_t i = 0; i < (along_row ? bricks : end - x); i++) {
        for (int m = 0; i > 0 && m < MAP_COUNT; m++)
            line.starts[m] = pointwise->in_memory[m] ? line.starts[m] + between_lines[m] : NULL;
        add_line(pointwise, &line, along_row ? end - x : bricks);
    }
}

static void run_bricks(Pointwise *pointwise, int32_t channel, int32_t bricks, int lanes) {
    Box box = pointwise->box;
    pointwise->batch.destination.lanes = lanes;
    for (int32_t y = box.y; y < box.y + box.extent.height; y++)
        for (int32_t x = box.x, end; x < box.x + box.extent.width; x = end) {
            end = box.x + box.extent.width;
            for (int m = 0; m < MAP_COUNT; m++)
                if (pointwise->in_memory[m] && pointwise->maps[m].extent.width > 1)
                    end = tile_end(&pointwise->maps[m], x, end);
            add_columns(pointwise, y, x, end, channel, bricks);
        }
    if (pointwise->batch.count)
        finish_batch(pointwise);
}

static bool is_one_element(const FeatureMap *map) {
    return map->extent.height == 1 && map->extent.width == 1 && map->extent.depth == 1;
}

// Whether each pixel's channels run on into the next pixel's, so that a row can be taken as one deep pixel.
static bool has_dense_rows(const FeatureMap *map, Extent whole) {
    bool adjoin = map->layout == LAYOUT_NHWC || whole.depth <= BRICK_DEPTH;
    return map->extent.width == whole.width && map->extent.depth == whole.depth && adjoin &&
           (whole.width == 1 ||
            (map->width0 >= whole.width && pixel_pitch(map) == (int64_t)whole.depth * map->element_bytes));
}

// Turns each row into one pixel, and the rows into columns, if all the maps allow it. Thin maps then fill their cells.
static bool fold_rows(Pointwise *pointwise) {
    Extent whole = pointwise->box.extent;
    if ((int64_t)whole.width * whole.depth > INT32_MAX / 2)
        return false;
    for (int m = 0; m < MAP_COUNT; m++) {
        const FeatureMap *map = &pointwise->maps[m];
        if (pointwise->in_memory[m] && !is_one_element(map) &&
            !(has_dense_rows(map, whole) && map->height0 >= map->extent.height))
            return false;
    }
    pointwise->box.extent = (Extent){1, whole.height, whole.width * whole.depth};
    for (int m = 0; m < MAP_COUNT; m++) {
        FeatureMap *map = &pointwise->maps[m];
        if (!pointwise->in_memory[m])
            continue;
        map->extent = (Extent){1, map->extent.height, map->extent.width * map->extent.depth};
        map->layout = LAYOUT_NHWC;
        map->stride_x = map->stride_y;
        map->width0 = map->extent.width;
        if (m != OUTPUT)
            pointwise->batch.sources[m].repeats = map->extent.depth < pointwise->box.extent.depth;
    }
    return true;
}

static void run_cells(Pointwise *pointwise) {
    int32_t channel = pointwise->box.c, depth = pointwise->box.extent.depth;
    if (depth >= LANES)
        run_bricks(pointwise, channel, depth / LANES, LANES);
    if (depth % LANES)
        run_bricks(pointwise, channel + depth / LANES * LANES, 1, depth % LANES);
}

// Member by member, since clearing it all would take much of a small operation's time.
static void plan_pointwise(Task *task, Pointwise *pointwise, BrickScale spares[MAP_COUNT]) {
    const Operation *operation = task->operation;
    memset(pointwise, 0, offsetof(Pointwise, batch));
    pointwise->task = task;
    pointwise->kind = operation->kind;
    pointwise->scalar_operand = -1;
    pointwise->box = task->box;
    pointwise->maps[OUTPUT] = operation->ofm;
    pointwise->in_memory[OUTPUT] = true;
    pointwise->batch.count = 0;
    pointwise->batch.destination = (Destination){.addresses = task->datapath->batch->outputs};
    for (int operand = A; operand < operand_count(operation); operand++)
        plan_operand(pointwise, operand, &spares[operand]);
    plan_output(pointwise, &spares[OUTPUT]);
    pointwise->is_copy = is_copy(pointwise);
    if (operation->kind != OPERATION_REDUCE_SUM && same_extent(task->box.extent, operation->ofm.extent) &&
        fold_rows(pointwise))
        fold_rows(pointwise);
}

static bool is_few_cells(Extent extent) {
    return (int64_t)extent.height * extent.width * max64(1, extent.depth / LANES) <= BATCH_CELLS;
}

static void plan_and_run(Task *task) {
    Pointwise passing;
    BrickScale spares[MAP_COUNT];
    Pointwise *pointwise = task->is_kept ? task_keep(task, sizeof *pointwise) : &passing;
    plan_pointwise(task, pointwise, spares);
    if (task->is_kept) {
        task->plan = pointwise;
        if (is_few_cells(pointwise->box.extent))
            pointwise->kept = task_keep(task, MAX_KEPT_BATCHES * sizeof(CellBatch));
    }
    run_cells(pointwise);
}

bool run_pointwise(Task *task, Error *error) {
    (void)error;
    Pointwise *pointwise = task->plan;
    if (!pointwise)
        plan_and_run(task);
    else if (!pointwise->kept)
        run_cells(pointwise);
    else
        for (int i = 0; i < pointwise->kept_count; i++)
            run_batch(pointwise, &pointwise->kept[i]);
    return true;
}
