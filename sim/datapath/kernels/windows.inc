// The kernels that fill a patch and run windows over it. See all.inc.

// 16 elements.
INLINE void copy_elements(const uint8_t *from, uint8_t *to, int from_bytes, int to_bytes, uint16_t flip) {
    typedef uint8_t Narrow __attribute__((vector_size(LANES)));
    typedef uint16_t Wide __attribute__((vector_size(2 * LANES)));
    Narrow narrow;
    Wide wide;
    if (from_bytes == 1) {
        memcpy(&narrow, from, sizeof narrow);
        narrow ^= (uint8_t)flip;
        if (to_bytes == 1)
            memcpy(to, &narrow, sizeof narrow);
        else
            widen_bytes((const uint8_t *)&narrow, to);
    } else {
        memcpy(&wide, from, sizeof wide);
        wide ^= flip;
        memcpy(to, &wide, sizeof wide);
    }
}

// Returns `from`, or a copy of the rest of the region if fewer than `size` bytes are left.
INLINE const uint8_t *readable(const uint8_t *from, int size, const uint8_t *region_end, Cell *spare) {
    if (__builtin_expect(region_end - from >= size, 1))
        return from;
    *spare = (Cell){0};
    return memcpy(spare, from, region_end - from);
}

INLINE void copy_pixels(RowCopy copy, int32_t first, int32_t pixels, uint8_t *to, int from_bytes, int to_bytes) {
    int64_t depth = copy.depth;
    bool channels_adjoin = depth <= LANES || copy.brick_pitch == LANES * from_bytes;
    if (channels_adjoin && copy.pixel_pitch == depth * from_bytes && !copy.doubles) {
        copy.from += first * copy.pixel_pitch;
        copy.brick_pitch = LANES * from_bytes;
        depth *= pixels;
        first = 0;
        pixels = 1;
    }
    Cell spare;
    int64_t whole = depth / LANES;
    for (int32_t i = first; i < first + pixels; i++, to += depth * to_bytes) {
        const uint8_t *from = copy.from + (i >> copy.doubles) * copy.pixel_pitch;
        for (int64_t brick = 0; brick < whole; brick++)
            copy_elements(from + brick * copy.brick_pitch, to + brick * LANES * to_bytes, from_bytes, to_bytes,
                          copy.flip);
        if (depth % LANES)
            copy_elements(readable(from + whole * copy.brick_pitch, LANES * from_bytes, copy.region_end, &spare),
                          to + whole * LANES * to_bytes, from_bytes, to_bytes, copy.flip);
    }
}

KERNEL void copy_row(const RowCopy *copy, int32_t first, int32_t pixels, uint8_t *to) {
    if (copy->to_bytes == 1)
        copy_pixels(*copy, first, pixels, to, 1, 1);
    else if (copy->from_bytes == 1)
        copy_pixels(*copy, first, pixels, to, 1, 2);
    else
        copy_pixels(*copy, first, pixels, to, 2, 2);
}

// `pixels`, `bricks` and `element_bytes` are constants, so that the sums stay in registers.
INLINE void convolve_tile(const WindowBatch *batch, int first, const Cell *weights, Cell sums[][BATCH_CELLS],
                          int pixels, int bricks, int element_bytes) {
    Vector totals[TILE_PIXELS][TILE_BRICKS];
    const uint8_t *origins[TILE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) {
        origins[p] = batch->origins[first + p];
        UNROLLED for (int b = 0; b < bricks; b++) totals[p][b] = splat(0);
    }
    const int64_t brick_weights = batch->brick_weights;
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (int64_t at = run->offset, end = at + 4LL * run->steps; at < end; at += 4, weights++) {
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
        store_cell(&sums[b][first + p], totals[p][b]);
}

INLINE void convolve_bricks(const WindowBatch *batch, const Cell *weights, Cell sums[][BATCH_CELLS], int bricks,
                            int element_bytes) {
    int done = 0;
    for (; done + TILE_PIXELS <= batch->count; done += TILE_PIXELS)
        convolve_tile(batch, done, weights, sums, TILE_PIXELS, bricks, element_bytes);
    for (; TILE_PIXELS > 3 && done + 3 <= batch->count; done += 3)
        convolve_tile(batch, done, weights, sums, TILE_PIXELS > 3 ? 3 : 1, bricks, element_bytes);
    for (; done < batch->count; done++)
        convolve_tile(batch, done, weights, sums, 1, bricks, element_bytes);
}

INLINE void convolve_elements(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS], int element_bytes) {
    if (TILE_BRICKS > 1 && bricks == 3)
        convolve_bricks(batch, batch->weights, sums, TILE_BRICKS > 1 ? 3 : 1, element_bytes);
    else if (TILE_BRICKS > 1 && bricks == 2)
        convolve_bricks(batch, batch->weights, sums, TILE_BRICKS > 1 ? 2 : 1, element_bytes);
    else
        for (int b = 0; b < bricks; b++)
            convolve_bricks(batch, batch->weights + b * batch->brick_weights, sums + b, 1, element_bytes);
}

KERNEL void convolve(const WindowBatch *batch, int bricks, Cell sums[][BATCH_CELLS]) {
    if (MULTIPLIES_BYTES && batch->element_bytes == 1)
        convolve_elements(batch, bricks, sums, 1);
    else
        convolve_elements(batch, bricks, sums, 2);
}

INLINE void reduce_tile(const WindowBatch *batch, int first, int64_t offset, Cell *sums, int pixels,
                        Reduction reduction, int element_bytes) {
    Vector totals[TILE_PIXELS];
    const uint8_t *origins[TILE_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) {
        origins[p] = batch->origins[first + p];
        totals[p] = splat(reduction == REDUCE_MAX ? INT32_MIN : 0);
    }
    const Cell *weights = batch->weights;
    const int64_t step = batch->step_bytes;
    for (const TapRun *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (int64_t at = offset + run->offset, end = at + step * run->steps; at < end; at += step) {
            Vector factor = reduction == REDUCE_WEIGHTED ? load_cell(weights++) : splat(0);
            UNROLLED for (int p = 0; p < pixels; p++) {
                Vector inputs = load_elements(origins[p] + at, element_bytes, element_bytes == 2);
                totals[p] = reduction == REDUCE_WEIGHTED ? add_low_products(totals[p], inputs, factor)
                            : reduction == REDUCE_SUM    ? add(totals[p], inputs)
                                                         : maximum(totals[p], inputs);
            }
        }
    UNROLLED for (int p = 0; p < pixels; p++) store_cell(&sums[first + p], totals[p]);
}

INLINE void reduce_elements(const WindowBatch *batch, int64_t offset, Cell *sums, Reduction reduction,
                            int element_bytes) {
    int done = 0;
    for (; done + TILE_PIXELS <= batch->count; done += TILE_PIXELS)
        reduce_tile(batch, done, offset, sums, TILE_PIXELS, reduction, element_bytes);
    for (; done < batch->count; done++)
        reduce_tile(batch, done, offset, sums, 1, reduction, element_bytes);
}

INLINE void reduce_as(const WindowBatch *batch, int64_t offset, Cell *sums, Reduction reduction) {
    if (batch->element_bytes == 1)
        reduce_elements(batch, offset, sums, reduction, 1);
    else
        reduce_elements(batch, offset, sums, reduction, 2);
}

KERNEL void reduce_windows(const WindowBatch *batch, Reduction reduction, int64_t offset, Cell *sums) {
    if (reduction == REDUCE_WEIGHTED)
        reduce_as(batch, offset, sums, REDUCE_WEIGHTED);
    else if (reduction == REDUCE_SUM)
        reduce_as(batch, offset, sums, REDUCE_SUM);
    else
        reduce_as(batch, offset, sums, REDUCE_MAX);
}
