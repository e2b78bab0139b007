// Resizes with vector kernels: for a batch of one row, the two rows of inputs are blended, and then their columns.
#include "common/isa/jobs.h"
#include "sim/datapath/results.h"

static Blend blend_at(const Operation *operation, ResizeRatio ratio, int32_t output, int32_t inputs) {
    ResizePosition position = resize_position(ratio, output, inputs);
    if (operation->kind == OPERATION_RESIZE_BILINEAR)
        return (Blend){{position.before, position.after}, {ratio.numerator - position.fraction, position.fraction}};
    bool is_after = operation->kind == OPERATION_RESIZE_NEAREST && 2 * position.fraction >= ratio.numerator;
    int32_t place = is_after ? position.after : position.before;
    return (Blend){{place, place}, {1, 0}};
}

static Blend row_blend(const Operation *operation, int32_t y) {
    return blend_at(operation, operation->arithmetic.resize_y, y, operation->ifm.extent.height);
}

static Blend column_blend(const Operation *operation, int32_t x) {
    return blend_at(operation, operation->arithmetic.resize_x, x, operation->ifm.extent.width);
}

int resize_taps(const Operation *operation, int32_t y, int32_t x, ResizeTap taps[RESIZE_TAPS]) {
    const Blend rows = row_blend(operation, y), columns = column_blend(operation, x);
    int count = operation->kind == OPERATION_RESIZE_BILINEAR ? RESIZE_TAPS : 1;
    for (int i = 0; i < count; i++)
        taps[i] = (ResizeTap){rows.places[i / 2], columns.places[i % 2], rows.weights[i / 2] * columns.weights[i % 2]};
    return count;
}

static int64_t sum_bound(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool blends = operation->kind == OPERATION_RESIZE_BILINEAR;
    return largest_input(&operation->ifm) *
           (blends ? arithmetic->resize_y.numerator * arithmetic->resize_x.numerator : 1);
}

bool can_run_resize(const Operation *operation) {
    return is_resize(operation->kind) && operation->ifm.element_bytes < 4 && sum_bound(operation) <= INT32_MAX;
}

// Columns of the OFM, and those of the IFM that they read.
typedef struct {
    int32_t first;
    int count, input_count;
    Blend blends[BATCH_CELLS]; // whose places are in `inputs`
    int32_t inputs[BATCH_CELLS];
} ResizeColumns;

// An input that is listed already is one of the last two.
static int32_t list_input(ResizeColumns *columns, int32_t x) {
    for (int i = (int)max64(0, columns->input_count - 2); i < columns->input_count; i++)
        if (columns->inputs[i] == x)
            return i;
    columns->inputs[columns->input_count] = x;
    return columns->input_count++;
}

// As many as fit a batch.
static void list_columns(const Operation *operation, int32_t first, int32_t end, ResizeColumns *columns) {
    columns->first = first;
    columns->count = columns->input_count = 0;
    for (int32_t x = first; x < end && columns->count < BATCH_CELLS && columns->input_count + 2 <= BATCH_CELLS; x++) {
        Blend blend = column_blend(operation, x);
        for (int tap = 0; tap < 2; tap++)
            blend.places[tap] = list_input(columns, blend.places[tap]);
        columns->blends[columns->count++] = blend;
    }
}

static void run_row(const Task *task, const ResizeColumns *columns, int32_t y, const BrickScale *scale) {
    const Operation *operation = task->operation;
    const FeatureMap *ifm = &operation->ifm, *ofm = &operation->ofm;
    const Kernels *kernels = task->datapath->kernels;
    Batch *batch = task->datapath->batch;
    const Blend rows = row_blend(operation, y);
    const int taps = rows.weights[1] ? 2 : 1;
    for (int32_t x = columns->first, end = x + columns->count, stop; x < end; x = stop) {
        stop = tile_end(ofm, x, end);
        list_addresses(batch->outputs + (x - columns->first), stop - x, element_address(task->regions, ofm, y, x, 0),
                       pixel_pitch(ofm));
    }
    for (int32_t c = task->box.c, end = c + task->box.extent.depth; c < end; c += LANES) {
        for (int tap = 0; tap < taps; tap++) {
            for (int i = 0; i < columns->input_count; i++)
                batch->inputs[0][i] = element_address(task->regions, ifm, rows.places[tap], columns->inputs[i], c);
            Source source = {batch->inputs[0], region_end(task->regions, ifm), ifm->element_bytes,
                             ifm->is_signed,   .zero_point = ifm->zero_point,  .factor = rows.weights[tap]};
            kernels->load(&source, columns->input_count, batch->sums[1 + tap]);
        }
        if (taps == 2)
            kernels->combine(OPERATION_ADD, batch->sums[1], batch->sums[2], columns->input_count);
        kernels->blend(batch->sums[1], columns->blends, columns->count, batch->sums[0]);
        store_sums(task, scale, batch->sums[0], columns->count,
                   &(Destination){batch->outputs, c / LANES * brick_pitch(ofm), (int)min64(LANES, end - c)});
    }
}

bool run_resize(Task *task, Error *error) {
    (void)error;
    const Operation *operation = task->operation;
    BrickScale scale;
    plan_brick_scale(&(LanePlan){.bound = sum_bound(operation), .channel.scale = global_scale_of(operation)}, 1,
                     operation->arithmetic.rounding, TIER_NARROW, &scale);
    ResizeColumns columns;
    for (int32_t x = task->box.x, end = x + task->box.extent.width; x < end; x += columns.count) {
        list_columns(operation, x, end, &columns);
        for (int32_t y = task->box.y; y < task->box.y + task->box.extent.height; y++)
            run_row(task, &columns, y, &scale);
    }
    return true;
}
