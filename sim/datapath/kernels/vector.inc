// The kernels that keep cells in registers. Before including this, a file defines KERNEL, INLINE and WEIGHT_LAYOUT (see
// shared.inc); the sums that fit its registers, as TILE_PIXELS, BYTE_TILE_PIXELS (no more than that), TILE_BRICKS (1 or
// BATCH_BRICKS) and DEPTHWISE_PIXELS; and Vector, which is one cell, with the operations on it that avx512.c explains.

INLINE void add_term(Vector totals[][TILE_BRICKS], const uint8_t *const *origins, int64_t at, const Cell *weights,
                     int64_t brick_weights, int pixels, int bricks, int element_bytes) {
    Vector factors[TILE_BRICKS];
    UNROLLED for (int b = 0; b < bricks; b++) factors[b] = load_cell(weights + b * brick_weights);
    UNROLLED for (int p = 0; p < pixels; p++) {
        int32_t four_bytes;
        memcpy(&four_bytes, origins[p] + at, sizeof four_bytes);
        UNROLLED for (int b = 0; b < bricks; b++) totals[p][b] =
            add_products(totals[p][b], splat(four_bytes), factors[b], element_bytes);
    }
}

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
        for (int64_t at = run->offset, end = at + 4LL * run->terms; at < end; at += 4)
            add_term(totals, origins, at, weights++, brick_weights, pixels, bricks, element_bytes);
    if (WEIGHT_LAYOUT == (int)WEIGHTS_IN_LANES_OF_BYTE_PAIRS && element_bytes == 1)
        for (int64_t i = 0; i < batch->extra.count; i++) {
            const ExtraTerm extra = batch->extra.items[i];
            add_term(totals, origins, batch->runs[extra.run].offset + 4LL * extra.term, extra.weights, 0, pixels, 1, 1);
        }
    UNROLLED for (int p = 0; p < pixels; p++) UNROLLED for (int b = 0; b < bricks; b++)
        store_cell(&sums[b][first + p], is_half ? low_half(totals[p][b]) : totals[p][b]);
}

INLINE void convolve_bricks(const WindowBatch *batch, const Cell *weights, Cell sums[][BATCH_CELLS], int bricks,
                            int element_bytes, bool is_half) {
    const int most = element_bytes == 1 ? BYTE_TILE_PIXELS : TILE_PIXELS;
    int done = 0;
    for (; done + most <= batch->count; done += most)
        convolve_tile(batch, done, weights, sums, most, bricks, element_bytes, is_half);
    UNROLLED for (int pixels = 4; pixels > 0; pixels /= 2) if (pixels < most && batch->count - done >= pixels) {
        convolve_tile(batch, done, weights, sums, pixels, bricks, element_bytes, is_half);
        done += pixels;
    }
}

INLINE void convolve_elements(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS], int element_bytes) {
    if (TILE_BRICKS > 1 && bricks == 3)
        convolve_bricks(batch, batch->weights, sums, TILE_BRICKS > 1 ? 3 : 1, element_bytes, false);
    else if (TILE_BRICKS > 1 && bricks == 2)
        convolve_bricks(batch, batch->weights, sums, TILE_BRICKS > 1 ? 2 : 1, element_bytes, false);
    else if (TILE_BRICKS == 1 && batch->ends_in_half)
        convolve_bricks(batch, batch->weights, sums, 1, element_bytes, true);
    else
        convolve_bricks(batch, batch->weights, sums, 1, element_bytes, false);
}

KERNEL void convolve(const WindowBatch *shared, int bricks, Cell sums[][BATCH_CELLS]) {
    const WindowBatch batch = *shared; // which the stores cannot alias
    if (WEIGHT_LAYOUT != (int)WEIGHTS_IN_LANES && batch.element_bytes == 1)
        convolve_elements(&batch, bricks, sums, 1);
    else
        convolve_elements(&batch, bricks, sums, 2);
}

INLINE void convolve_depthwise_tile(const WindowBatch *batch, int first, int64_t offset, Cell *sums, int pixels) {
    Vector totals[DEPTHWISE_PIXELS];
    const uint8_t *origins[DEPTHWISE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) {
        origins[p] = batch->origins[first + p] + offset;
        totals[p] = splat(0);
    }
    const Cell *weights = batch->weights + batch->first_term;
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++) {
        Vector factors = load_cell(weights++);
        int64_t at = run->offset, partner = at + run->to_partner;
        UNROLLED for (int p = 0; p < pixels; p++) totals[p] =
            add_pair_products(totals[p], origins[p] + at, origins[p] + partner, factors);
    }
    UNROLLED for (int p = 0; p < pixels; p++) store_cell(&sums[first + p], swap_pair_order(totals[p]));
}

KERNEL void convolve_depthwise(const WindowBatch *shared, int64_t offset, Cell *sums) {
    const WindowBatch batch = *shared; // which the stores cannot alias
    int done = 0;
    for (; done + DEPTHWISE_PIXELS <= batch.count; done += DEPTHWISE_PIXELS)
        convolve_depthwise_tile(&batch, done, offset, sums, DEPTHWISE_PIXELS);
    for (; done < batch.count; done++)
        convolve_depthwise_tile(&batch, done, offset, sums, 1);
}

KERNEL void arrange_pairs(Cell *weights, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        store_cell(&weights[i], swap_pair_order(load_cell(&weights[i])));
}

INLINE void reduce_tile(const WindowBatch *batch, int first, int64_t offset, Cell *sums, int pixels,
                        WindowReduction reduction, int element_bytes) {
    Vector totals[TILE_PIXELS];
    const uint8_t *origins[TILE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) {
        origins[p] = batch->origins[first + p];
        totals[p] = splat(reduction_start(reduction));
    }
    const int64_t pitch = batch->term_bytes;
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (int64_t at = offset + run->offset, end = at + pitch * run->terms; at < end; at += pitch)
            UNROLLED for (int p = 0; p < pixels; p++) {
                Vector inputs = load_elements(origins[p] + at, element_bytes, element_bytes == 2);
                totals[p] = reduction == REDUCE_SUM   ? add(totals[p], inputs)
                            : reduction == REDUCE_MAX ? maximum(totals[p], inputs)
                                                      : minimum(totals[p], inputs);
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

// What acts on a product is in its order of lanes.
typedef struct {
    Vector bias, left, top_bits, ties_below, right;
    Factor factor;
} LoadedScale;

INLINE LoadedScale load_scale(const NarrowScale *scale, ScaleSteps steps) {
    Vector multiplier = load_cell(&scale->multiplier);
    return (LoadedScale){
        load_cell(&scale->bias),
        load_cell(&scale->left),
        less_than(multiplier, splat(0)),
        swap_product_order(load_cell(&scale->ties_below)),
        swap_product_order(subtract(load_cell(&scale->right), splat(steps == STEPS_HIGH_WORD))),
        prepare_factor(multiplier, load_cell(&scale->addend_low), load_cell(&scale->addend_high)),
    };
}

// The results are in the order of a product, except with STEPS_BIAS.
INLINE Vector scale_cell(const LoadedScale *scale, const Cell *sums, ScaleSteps steps) {
    if (steps == STEPS_BIAS)
        return add(load_cell(sums), scale->bias);
    if (steps == STEPS_HIGH_WORD)
        return shift_right(multiply_high(sums, &scale->factor, 32), scale->right);
    Cell shifted;
    if (steps == STEPS_ALL)
        store_cell(&shifted, shift_left(add(load_cell(sums), scale->bias), scale->left));
    Vector high = multiply_high(steps == STEPS_ALL ? &shifted : sums, &scale->factor, 31);
    if (steps == STEPS_ALL) { // the multiplication is signed, so a multiplier with its top bit set has lost 2^32
        Vector lost = swap_product_order(bitwise_and(load_cell(&shifted), scale->top_bits));
        high = add(high, add(lost, lost));
    }
    return shift_right(add(high, less_than(high, scale->ties_below)), scale->right);
}

INLINE void scale_steps(const NarrowScale *narrow, const Cell *sums, int count, Cell *results, ScaleSteps steps) {
    LoadedScale loaded = load_scale(narrow, steps);
    for (int i = 0; i < count; i++) {
        Vector scaled = scale_cell(&loaded, &sums[i], steps);
        store_cell(&results[i], steps == STEPS_BIAS ? scaled : swap_product_order(scaled));
    }
}

KERNEL void scale(const NarrowScale *narrow, const Cell *sums, int count, Cell *results) {
    if (narrow->steps == STEPS_BIAS)
        scale_steps(narrow, sums, count, results, STEPS_BIAS);
    else if (narrow->steps == STEPS_HIGH_WORD)
        scale_steps(narrow, sums, count, results, STEPS_HIGH_WORD);
    else if (narrow->steps == STEPS_PRODUCT)
        scale_steps(narrow, sums, count, results, STEPS_PRODUCT);
    else
        scale_steps(narrow, sums, count, results, STEPS_ALL);
}

// For a clamp that 16 bits cannot hold.
INLINE void store_words(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                        Destination destination, int element_bytes) {
    Cell scaled[BATCH_CELLS];
    scale(narrow, sums, count, scaled);
    Vector low = splat(stage->low), high = splat(stage->high), offset = splat(stage->offset);
    for (int i = 0; i < count; i++)
        store_elements(destination.addresses[i] + destination.offset,
                       add(minimum(maximum(load_cell(&scaled[i]), low), high), offset), element_bytes,
                       destination.lanes);
}

// `most_lanes` is a constant, so that whole cells take no branches and the unused half of a thin one is not computed.
INLINE void store_lanes(const LoadedScale *scale, const Clamp *clamp, const Cell *sums, int count,
                        Destination destination, ScaleSteps steps, int element_bytes, int most_lanes) {
    for (int i = 0; i < count; i++) {
        Vector results = scale_cell(scale, &sums[i], steps);
        store_clamped(destination.addresses[i] + destination.offset,
                      most_lanes <= LANES / 2 ? low_half(results) : results, clamp, steps != STEPS_BIAS, element_bytes,
                      most_lanes == LANES ? LANES : destination.lanes % LANES);
    }
}

INLINE void store_steps(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                        Destination destination, ScaleSteps steps, int element_bytes) {
    LoadedScale loaded = load_scale(narrow, steps);
    Clamp clamp = prepare_clamp(stage->low, stage->high, stage->offset);
#ifdef STORES_FOUR_CELLS
    if (element_bytes == 1 && destination.lanes == LANES && (uint32_t)(stage->high - stage->low) <= UINT8_MAX)
        for (; count >= 4; count -= 4, sums += 4, destination.addresses += 4) {
            Vector results[4];
            UNROLLED for (int i = 0; i < 4; i++) results[i] = scale_cell(&loaded, &sums[i], steps);
            store_four_clamped(destination.addresses, destination.offset, results, &clamp);
        }
#endif
    if (destination.lanes == LANES)
        store_lanes(&loaded, &clamp, sums, count, destination, steps, element_bytes, LANES);
    else if (destination.lanes > LANES / 2 || element_bytes > 1)
        store_lanes(&loaded, &clamp, sums, count, destination, steps, element_bytes, LANES - 1);
    else
        store_lanes(&loaded, &clamp, sums, count, destination, steps, element_bytes, LANES / 2);
}

INLINE void store_narrow(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                         Destination destination, int element_bytes) {
    ScaleSteps steps = stage->low < 0 ? narrow->steps : narrow->steps_above_zero;
    if (element_bytes == 4 || stage->low < INT16_MIN || stage->high > INT16_MAX || stage->low > INT16_MAX ||
        stage->high < INT16_MIN)
        store_words(narrow, stage, sums, count, destination, element_bytes);
    else if (steps == STEPS_BIAS)
        store_steps(narrow, stage, sums, count, destination, STEPS_BIAS, element_bytes);
    else if (steps == STEPS_HIGH_WORD)
        store_steps(narrow, stage, sums, count, destination, STEPS_HIGH_WORD, element_bytes);
    else if (steps == STEPS_PRODUCT)
        store_steps(narrow, stage, sums, count, destination, STEPS_PRODUCT, element_bytes);
    else
        store_steps(narrow, stage, sums, count, destination, STEPS_ALL, element_bytes);
}

KERNEL __attribute__((noinline)) void store_as_bytes(const NarrowScale *narrow, const OutputStage *stage,
                                                     const Cell *sums, int count, const Destination *destination) {
    store_narrow(narrow, stage, sums, count, *destination, 1);
}

// In two loops, since a processor overlaps only so much of one long chain with the next.
INLINE void store_through_table(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                                Destination destination) {
    uint8_t indices[BATCH_CELLS][LANES], *addresses[BATCH_CELLS];
    for (int i = 0; i < count; i++)
        addresses[i] = indices[i];
    store_as_bytes(narrow, stage, sums, count, &(Destination){addresses, 0, LANES});
    ByteTable table = prepare_table(stage->table);
    for (int i = 0; i < count; i++)
        store_entries(destination.addresses[i] + destination.offset, &table, indices[i], destination.lanes);
}

INLINE void store_as(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                     const Destination *destination, int element_bytes, bool has_table) {
    if (has_table)
        store_through_table(narrow, stage, sums, count, *destination);
    else if (element_bytes == 1)
        store_as_bytes(narrow, stage, sums, count, destination);
    else
        store_narrow(narrow, stage, sums, count, *destination, element_bytes);
}
