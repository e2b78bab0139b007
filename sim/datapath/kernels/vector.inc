// The kernels that keep cells in registers. Before including this, a file defines KERNEL, INLINE and WEIGHT_LAYOUT (see
// shared.inc); TILE_PIXELS and TILE_BRICKS (1 or BATCH_BRICKS), the sums that fit its registers; and Vector, which is
// one cell, with the operations on it that avx512.c explains.

// The last four arguments are constants, so that the sums stay in registers and unused halves are not computed.
INLINE void convolve_tile(const WindowBatch *batch, int first, const Cell *weights, Cell sums[][BATCH_CELLS],
                          int pixels, int bricks, int element_bytes, bool is_half) {
    Vector totals[TILE_PIXELS][TILE_BRICKS];
    const uint8_t *origins[TILE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) {
        origins[p] = batch->origins[first + p];
        UNROLLED for (int b = 0; b < bricks; b++) totals[p][b] = splat(0);
    }
    const int64_t brick_weights = batch->brick_weights;
    weights += batch->first_term;
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (int64_t at = run->offset, end = at + 4LL * run->terms; at < end; at += 4, weights++) {
            Vector factors[TILE_BRICKS];
            UNROLLED for (int b = 0; b < bricks; b++) factors[b] = load_cell(weights + b * brick_weights);
            UNROLLED for (int p = 0; p < pixels; p++) {
                int32_t four_bytes;
                memcpy(&four_bytes, origins[p] + at, sizeof four_bytes);
                UNROLLED for (int b = 0; b < bricks; b++) totals[p][b] =
                    add_products(totals[p][b], splat(four_bytes), factors[b], element_bytes);
            }
        }
    UNROLLED for (int p = 0; p < pixels; p++) UNROLLED for (int b = 0; b < bricks; b++)
        store_cell(&sums[b][first + p], is_half ? low_half(totals[p][b]) : totals[p][b]);
}

INLINE void convolve_bricks(const WindowBatch *batch, const Cell *weights, Cell sums[][BATCH_CELLS], int bricks,
                            int element_bytes, bool is_half) {
    int done = 0;
    for (; done + TILE_PIXELS <= batch->count; done += TILE_PIXELS)
        convolve_tile(batch, done, weights, sums, TILE_PIXELS, bricks, element_bytes, is_half);
    for (; TILE_PIXELS > 3 && done + 3 <= batch->count; done += 3)
        convolve_tile(batch, done, weights, sums, TILE_PIXELS > 3 ? 3 : 1, bricks, element_bytes, is_half);
    for (; done < batch->count; done++)
        convolve_tile(batch, done, weights, sums, 1, bricks, element_bytes, is_half);
}

INLINE void convolve_elements(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS], int element_bytes) {
    if (TILE_BRICKS > 1 && bricks == 3)
        convolve_bricks(batch, batch->weights, sums, TILE_BRICKS > 1 ? 3 : 1, element_bytes, false);
    else if (TILE_BRICKS > 1 && bricks == 2)
        convolve_bricks(batch, batch->weights, sums, TILE_BRICKS > 1 ? 2 : 1, element_bytes, false);
    else
        for (int b = 0; b < bricks; b++)
            if (TILE_BRICKS == 1 && b == bricks - 1 && batch->ends_in_half)
                convolve_bricks(batch, batch->weights + b * batch->brick_weights, sums + b, 1, element_bytes, true);
            else
                convolve_bricks(batch, batch->weights + b * batch->brick_weights, sums + b, 1, element_bytes, false);
}

KERNEL void convolve(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS]) {
    if (WEIGHT_LAYOUT != (int)WEIGHTS_IN_LANES && batch->element_bytes == 1)
        convolve_elements(batch, bricks, sums, 1);
    else
        convolve_elements(batch, bricks, sums, 2);
}

INLINE void reduce_tile(const WindowBatch *batch, int first, int64_t offset, Cell *sums, int pixels,
                        WindowReduction reduction, int element_bytes) {
    Vector totals[TILE_PIXELS];
    const uint8_t *origins[TILE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) {
        origins[p] = batch->origins[first + p];
        totals[p] = splat(reduction_start(reduction));
    }
    const Cell *weights = reduction == REDUCE_WEIGHTED ? batch->weights + batch->first_term : NULL;
    const int64_t pitch = batch->term_bytes;
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (int64_t at = offset + run->offset, end = at + pitch * run->terms; at < end; at += pitch) {
            Vector factor = reduction == REDUCE_WEIGHTED ? load_cell(weights++) : splat(0);
            UNROLLED for (int p = 0; p < pixels; p++) {
                const uint8_t *from = origins[p] + at;
                Vector inputs = load_elements(from, element_bytes, element_bytes == 2);
                totals[p] = reduction == REDUCE_WEIGHTED ? add_low_products(totals[p], from, factor, element_bytes)
                            : reduction == REDUCE_SUM    ? add(totals[p], inputs)
                            : reduction == REDUCE_MAX    ? maximum(totals[p], inputs)
                                                         : minimum(totals[p], inputs);
            }
        }
    UNROLLED for (int p = 0; p < pixels; p++) store_cell(&sums[first + p], totals[p]);
}

INLINE void reduce_elements(const WindowBatch *batch, int64_t offset, Cell *sums, WindowReduction reduction,
                            int element_bytes) {
    int done = 0;
    for (; done + TILE_PIXELS <= batch->count; done += TILE_PIXELS)
        reduce_tile(batch, done, offset, sums, TILE_PIXELS, reduction, element_bytes);
    for (; done < batch->count; done++)
        reduce_tile(batch, done, offset, sums, 1, reduction, element_bytes);
}

INLINE void load_as(Source source, int count, Cell *cells, int element_bytes, bool is_signed) {
    Cell spare;
    Vector zero_point = splat(source.zero_point), factor = splat(source.factor);
    for (int i = 0; i < count; i++) {
        const uint8_t *from = source.addresses[i];
        Vector elements = source.repeats
                              ? splat((int32_t)load_element(from, element_bytes, is_signed))
                              : load_elements(readable(from, LANES * element_bytes, source.region_end, &spare),
                                              element_bytes, is_signed);
        elements = subtract(elements, zero_point);
        store_cell(&cells[i], source.factor == 1 ? elements : multiply(elements, factor));
    }
}

typedef struct {
    Vector bias, left, multiplier, half, sign_shift, right;
    Factor factor;
    bool large_multiplier;
} LoadedScale;

INLINE LoadedScale load_scale(const NarrowScale *scale) {
    return (LoadedScale){load_cell(&scale->bias),
                         load_cell(&scale->left),
                         load_cell(&scale->multiplier),
                         load_cell(&scale->half),
                         load_cell(&scale->sign_shift),
                         load_cell(&scale->right),
                         prepare_factor(load_cell(&scale->multiplier), load_cell(&scale->nudge)),
                         scale->large_multiplier};
}

// How much of a NarrowScale is needed. Each has a loop of its own.
typedef enum { STEPS_BIAS, STEPS_UNSIGNED, STEPS_SIGNED, STEPS_ALL } ScaleSteps;

INLINE Vector scale_vector(const LoadedScale *scale, Vector sums, ScaleSteps steps) {
    Vector value = add(sums, scale->bias);
    if (steps == STEPS_BIAS)
        return value;
    Vector shifted = steps == STEPS_ALL ? shift_left(value, scale->left) : value;
    Vector high = add(multiply_high(shifted, &scale->factor), scale->half);
    // The multiplication is signed, so a multiplier with its top bit set has lost 2^32.
    if (steps == STEPS_ALL && __builtin_expect(scale->large_multiplier, 0))
        high = add(high, multiply(add(shifted, shifted), shift_right_unsigned(scale->multiplier, splat(31))));
    if (steps != STEPS_UNSIGNED)
        high = subtract(high, shift_right_unsigned(value, scale->sign_shift));
    return shift_right(high, scale->right);
}

KERNEL void scale(const NarrowScale *narrow, const Cell *sums, int count, Cell *results) {
    LoadedScale loaded = load_scale(narrow);
    for (int i = 0; i < count; i++)
        store_cell(&results[i], scale_vector(&loaded, load_cell(&sums[i]), narrow->is_unit ? STEPS_BIAS : STEPS_ALL));
}

INLINE void store_steps(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                        Destination destination, ScaleSteps steps, int element_bytes, bool has_table) {
    LoadedScale loaded = load_scale(narrow);
    Vector low = splat(stage->low), high = splat(stage->high), offset = splat(stage->offset);
    // Each step has a loop of its own, since a processor overlaps only so much of one long chain with the next.
    Cell scaled[BATCH_CELLS];
    uint8_t indices[BATCH_CELLS][LANES];
    for (int i = 0; steps != STEPS_BIAS && i < count; i++)
        store_cell(&scaled[i], scale_vector(&loaded, load_cell(&sums[i]), steps));
    for (int i = 0; i < count; i++) {
        Vector results = steps == STEPS_BIAS ? scale_vector(&loaded, load_cell(&sums[i]), steps) : load_cell(&scaled[i]);
        results = add(minimum(maximum(results, low), high), offset);
        if (has_table)
            store_elements(indices[i], results, 1, LANES);
        else
            store_elements(destination.addresses[i] + destination.offset, results, element_bytes, destination.lanes);
    }
    if (!has_table)
        return;
    ByteTable table = prepare_table(stage->table);
    for (int i = 0; i < count; i++)
        store_entries(destination.addresses[i] + destination.offset, &table, indices[i], destination.lanes);
}

INLINE void store_as(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                     Destination destination, bool is_unit, int element_bytes, bool has_table) {
    if (is_unit)
        store_steps(narrow, stage, sums, count, destination, STEPS_BIAS, element_bytes, has_table);
    else if (element_bytes > 1 || narrow->shifts_left || narrow->large_multiplier)
        store_steps(narrow, stage, sums, count, destination, STEPS_ALL, element_bytes, has_table);
    else if (narrow->heeds_sign && stage->low < 0) // after a ReLU it does not matter how negative sums are rounded
        store_steps(narrow, stage, sums, count, destination, STEPS_SIGNED, element_bytes, has_table);
    else
        store_steps(narrow, stage, sums, count, destination, STEPS_UNSIGNED, element_bytes, has_table);
}
