// Convolutions and pools with vector kernels: patch by patch, then batch by batch of pixels, then brick by brick.
#include "common/isa/footprint.h"
#include "sim/datapath/inside.h"
#include "sim/datapath/patch.h"

typedef struct {
    Task *task;
    WindowPlan plan;
    Patch patch;
    WindowBatch windows;
    uint8_t **inputs, **outputs; // the batch's addresses
    bool is_listed;              // it is a single batch, whose addresses are kept
    Box box;                     // what the patch holds the inputs of
    int32_t first_pixel;         // of the batch, counted row by row within `box`
} WindowSweep;

// A last tap on its own is its own partner, with a weight of 0.
static int list_tap_pairs(const WindowSweep *sweep, TapRun *runs) {
    const Arithmetic *arithmetic = &sweep->task->operation->arithmetic;
    int tap = 0;
    for (int64_t y = 0; y < arithmetic->y.taps; y++)
        for (int64_t x = 0; x < arithmetic->x.taps; x++, tap++) {
            int64_t offset = y * arithmetic->y.dilation * sweep->patch.row_bytes +
                             x * arithmetic->x.dilation * sweep->patch.pixel_bytes;
            if (tap % 2 == 0)
                runs[tap / 2] = (TapRun){offset, .terms = 1};
            else
                runs[tap / 2].to_partner = offset - runs[tap / 2].offset;
        }
    return (tap + 1) / 2;
}

static int list_segments(const WindowSweep *sweep, TapRun *runs) {
    const Arithmetic *arithmetic = &sweep->task->operation->arithmetic;
    const WindowPlan *plan = &sweep->plan;
    int64_t tap_pitch = arithmetic->x.dilation * sweep->patch.pixel_bytes;
    int64_t row_pitch = arithmetic->y.dilation * sweep->patch.row_bytes;
    int32_t longest = plan->in_pieces ? SAFE_TERMS : plan->segment_terms;
    int32_t segments_in_row = plan->segments == arithmetic->y.taps ? 1 : arithmetic->x.taps;
    int count = 0;
    for (int32_t y = 0; y < arithmetic->y.taps; y++)
        for (int32_t x = 0; x < segments_in_row; x++)
            for (int32_t term = 0; term < plan->segment_terms; term += longest)
                runs[count++] = (TapRun){y * row_pitch + x * tap_pitch + term * sweep->windows.term_bytes,
                                         .terms = (int32_t)min64(longest, plan->segment_terms - term)};
    return count;
}

static bool list_tap_runs(WindowSweep *sweep, bool keeps, Error *error) {
    Task *task = sweep->task;
    const WindowPlan *plan = &sweep->plan;
    bool in_pairs = task->operation->kind == OPERATION_DEPTHWISE;
    size_t most = plan->segments * (in_pairs          ? plan->segment_terms
                                    : plan->in_pieces ? divide_up(plan->segment_terms, SAFE_TERMS)
                                                      : 1);
    TapRun *runs = keeps ? task_keep(task, most * sizeof *runs)
                         : scratch_reserve(task->datapath, &task->datapath->taps, most * sizeof *runs, error);
    if (!runs)
        return false;
    int64_t tap_pitch = task->operation->arithmetic.x.dilation * sweep->patch.pixel_bytes;
    sweep->windows = (WindowBatch){.origins = sweep->inputs,
                                   .element_bytes = plan->patch_bytes,
                                   .runs = runs,
                                   .term_bytes = reads_all_channels(task->operation->kind) ? 4 : tap_pitch,
                                   .brick_weights = (int64_t)plan->segments * plan->segment_terms};
    sweep->windows.run_count = in_pairs ? list_tap_pairs(sweep, runs) : list_segments(sweep, runs);
    return true;
}

// Fills the batch's sums. Only a convolution does several bricks at once.
static inline void compute_sums(const WindowSweep *sweep, const WindowBatch *windows, int32_t channel, int bricks) {
    const Kernels *kernels = sweep->task->datapath->kernels;
    Batch *batch = sweep->task->datapath->batch;
    OperationKind kind = sweep->task->operation->kind;
    int64_t offset = (int64_t)(channel - sweep->box.c) * windows->element_bytes;
    if (kind == OPERATION_DEPTHWISE)
        kernels->convolve_depthwise(windows, offset, batch->sums[0]);
    else if (reads_all_channels(kind))
        kernels->convolve(windows, bricks, batch->sums);
    else
        kernels->reduce_windows(windows,
                                kind == OPERATION_MAX_POOL   ? REDUCE_MAX
                                : kind == OPERATION_MIN_POOL ? REDUCE_MIN
                                                             : REDUCE_SUM,
                                offset, batch->sums[0]);
}

static const BrickScale *scale_at(const WindowSweep *sweep, int32_t channel) {
    return &sweep->plan.scales[sweep->plan.scales_alike ? 0 : channel / LANES];
}

// Fills the batch's wide sums, from as many runs of taps at a time as are safe.
static void compute_in_pieces(const WindowSweep *sweep, int32_t channel, int bricks) {
    const Datapath *datapath = sweep->task->datapath;
    WindowBatch piece = sweep->windows;
    for (const TapRun *end = piece.runs + piece.run_count; piece.runs < end; piece.runs += piece.run_count) {
        int32_t terms = 0;
        for (piece.run_count = 0;
             piece.runs + piece.run_count < end && terms + piece.runs[piece.run_count].terms <= SAFE_TERMS;)
            terms += piece.runs[piece.run_count++].terms;
        compute_sums(sweep, &piece, channel, bricks);
        for (int b = 0; b < bricks; b++)
            datapath->kernels->accumulate_wide(
                datapath->batch->sums[b], piece.first_term ? NULL : &scale_at(sweep, channel + b * LANES)->correction,
                piece.count, datapath->batch->wide[b]);
        piece.first_term += terms;
    }
}

// How many taps of the batch's window `i` are not padding.
static int32_t taps_of_window(const WindowSweep *sweep, int i) {
    const Operation *operation = sweep->task->operation;
    const Window *down = &operation->arithmetic.y, *across = &operation->arithmetic.x;
    int32_t pixel = sweep->first_pixel + i, width = sweep->box.extent.width;
    return taps_inside(down, window_inputs(down, operation->ofm.extent.height), sweep->box.y + pixel / width) *
           taps_inside(across, window_inputs(across, operation->ofm.extent.width), sweep->box.x + pixel % width);
}

static void store_averages(const WindowSweep *sweep, const WideCell *sums, const Destination *destination) {
    Cell *results = sweep->task->datapath->batch->sums[0];
    for (int i = 0; i < sweep->windows.count; i++) {
        int32_t taps = taps_of_window(sweep, i);
        for (int lane = 0; lane < destination->lanes; lane++)
            results[i].lane[lane] = (int32_t)padded_average(sums[i].lane[lane], taps);
    }
    store_results(sweep->task, results, sweep->windows.count, destination);
}

static void add_to_accumulators(const WindowSweep *sweep, const WideCell *sums, int32_t channel, int lanes) {
    OperationKind kind = sweep->task->operation->kind;
    for (int i = 0; i < sweep->windows.count; i++) {
        if (picks_one_tap(kind) && taps_of_window(sweep, i) == 0) // the padding is no value to compare
            continue;
        int32_t pixel = sweep->first_pixel + i, width = sweep->box.extent.width;
        int64_t *held =
            accumulators_at(sweep->task, sweep->box.y + pixel / width, sweep->box.x + pixel % width, channel);
        for (int lane = 0; lane < lanes; lane++)
            held[lane] = kind == OPERATION_MAX_POOL   ? max64(held[lane], sums[i].lane[lane])
                         : kind == OPERATION_MIN_POOL ? min64(held[lane], sums[i].lane[lane])
                                                      : add_wrapping(held[lane], sums[i].lane[lane]);
    }
}

static void store_brick(const WindowSweep *sweep, int32_t channel, int brick) {
    Task *task = sweep->task;
    const Operation *operation = task->operation;
    Batch *batch = task->datapath->batch;
    const BrickScale *scale = scale_at(sweep, channel);
    int count = sweep->windows.count;
    Destination destination = {sweep->outputs, channel / LANES * brick_pitch(&operation->ofm),
                               (int)min64(LANES, sweep->box.c + sweep->box.extent.depth - channel)};
    if (scale->tier == TIER_NARROW) {
        store_sums(task, scale, batch->sums[brick], count, &destination);
        return;
    }
    if (!sweep->plan.in_pieces)
        task->datapath->kernels->accumulate_wide(batch->sums[brick], &scale->correction, count, batch->wide[brick]);
    if (task->accumulators) {
        add_to_accumulators(sweep, batch->wide[brick], channel, destination.lanes);
        return;
    }
    if (sweep->plan.may_overflow)
        check_overflow(task, batch->wide[brick], count, destination.lanes);
    if (divides_by_taps(operation->kind, &operation->arithmetic))
        store_averages(sweep, batch->wide[brick], &destination);
    else
        store_wide_sums(task, scale, batch->wide[brick], count, &destination);
}

static void run_batch(WindowSweep *sweep) {
    int32_t end = sweep->box.c + sweep->box.extent.depth;
    int most = reads_all_channels(sweep->task->operation->kind) ? sweep->task->datapath->kernels->bricks_at_once : 1;
    for (int32_t channel = sweep->box.c, bricks; channel < end; channel += bricks * LANES) {
        int32_t left = (end - channel + LANES - 1) / LANES;
        bricks = (int32_t)min64(most, left == 4 ? 2 : left); // a lone brick makes poor use of the multipliers
        sweep->windows.ends_in_half = end - channel <= bricks * LANES - LANES / 2;
        if (sweep->plan.weights)
            sweep->windows.weights = sweep->plan.weights + channel / LANES * sweep->windows.brick_weights;
        if (sweep->plan.extras)
            sweep->windows.extra = sweep->plan.extras[channel / LANES];
        if (sweep->plan.in_pieces)
            compute_in_pieces(sweep, channel, bricks);
        else
            compute_sums(sweep, &sweep->windows, channel, bricks);
        for (int brick = 0; brick < bricks; brick++)
            store_brick(sweep, channel + brick * LANES, brick);
    }
}

// Lists the windows of the sweep's box, and runs them a batch at a time.
static void run_patch(WindowSweep *sweep) {
    const Task *task = sweep->task;
    const FeatureMap *ofm = &task->operation->ofm;
    const Box box = sweep->box;
    int64_t input_pitch = task->operation->arithmetic.x.stride * sweep->patch.pixel_bytes,
            output_pitch = pixel_pitch(ofm);
    patch_fill(task, &sweep->patch, box);
    sweep->first_pixel = sweep->windows.count = 0;
    for (int32_t y = 0; y < box.extent.height; y++) {
        uint8_t *row = sweep->patch.data + y * task->operation->arithmetic.y.stride * sweep->patch.row_bytes;
        for (int32_t x = box.x, end = box.x + box.extent.width, length; x < end; x += length) {
            if (sweep->windows.count == BATCH_CELLS) {
                run_batch(sweep);
                sweep->first_pixel += BATCH_CELLS;
                sweep->windows.count = 0;
            }
            int count = sweep->windows.count;
            length = (int32_t)min64(tile_end(ofm, x, end) - x, BATCH_CELLS - count);
            list_addresses(sweep->inputs + count, length, row + (x - box.x) * input_pitch, input_pitch);
            if (!task->accumulators)
                list_addresses(sweep->outputs + count, length, element_address(task->regions, ofm, box.y + y, x, 0),
                               output_pitch);
            sweep->windows.count += length;
        }
    }
    run_batch(sweep);
}

static void run_patches(WindowSweep *sweep) {
    const Box all = sweep->task->box;
    const Extent fitting = sweep->patch.outputs;
    for (int32_t c = 0; c < all.extent.depth; c += fitting.depth)
        for (int32_t y = 0; y < all.extent.height; y += fitting.height)
            for (int32_t x = 0; x < all.extent.width; x += fitting.width) {
                sweep->box = (Box){all.y + y,
                                   all.x + x,
                                   all.c + c,
                                   {(int32_t)min64(fitting.height, all.extent.height - y),
                                    (int32_t)min64(fitting.width, all.extent.width - x),
                                    (int32_t)min64(fitting.depth, all.extent.depth - c)}};
                run_patch(sweep);
            }
}

static bool plan_and_run(Task *task, bool keeps, Error *error) {
    WindowSweep passing;
    BrickScale spare;
    WindowSweep *sweep = keeps ? task_keep(task, sizeof *sweep) : &passing;
    sweep->task = task;
    if (!plan_windows(task, &sweep->plan, &spare, error) || !patch_start(task, &sweep->plan, &sweep->patch, error))
        return false;
    const Extent all = task->box.extent;
    size_t pixels = (size_t)all.height * all.width;
    sweep->is_listed = keeps && pixels <= BATCH_CELLS && same_extent(sweep->patch.outputs, all);
    Batch *batch = task->datapath->batch;
    sweep->inputs = sweep->is_listed ? task_keep(task, 2 * pixels * sizeof(uint8_t *)) : batch->inputs[0];
    sweep->outputs = sweep->is_listed ? sweep->inputs + pixels : batch->outputs;
    if (!list_tap_runs(sweep, keeps, error))
        return false;
    run_patches(sweep);
    if (keeps)
        task->plan = sweep;
    return true;
}

// A matrix product's weights, and streams that have changed since the plan was kept, are planned for this run alone.
bool run_windows(Task *task, Error *error) {
    WindowSweep *sweep = task->plan;
    if (!sweep || !plan_is_current(task, &sweep->plan))
        return plan_and_run(task, task->is_kept && !sweep && task->operation->kind != OPERATION_MATMUL, error);
    if (sweep->is_listed) {
        patch_fill(task, &sweep->patch, sweep->box);
        run_batch(sweep);
    } else {
        run_patches(sweep);
    }
    return true;
}
