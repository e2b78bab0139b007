// The kernels that scale sums and store them. See all.inc.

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

INLINE Vector scale_vector(const LoadedScale *scale, Vector sums, bool is_unit) {
    Vector value = add(sums, scale->bias);
    if (is_unit)
        return value;
    Vector shifted = shift_left(value, scale->left), high = multiply_high(shifted, &scale->factor);
    // The multiplication is signed, so a multiplier with its top bit set has lost 2^32.
    if (__builtin_expect(scale->large_multiplier, 0))
        high = add(high, multiply(add(shifted, shifted), shift_right_unsigned(scale->multiplier, splat(31))));
    return shift_right(subtract(add(high, scale->half), shift_right_unsigned(value, scale->sign_shift)), scale->right);
}

KERNEL void scale(const NarrowScale *narrow, const Cell *sums, int count, Cell *results) {
    LoadedScale loaded = load_scale(narrow);
    for (int i = 0; i < count; i++)
        store_cell(&results[i], scale_vector(&loaded, load_cell(&sums[i]), narrow->is_unit));
}

KERNEL void scale_wide(const WideScale *restrict wide, const WideCell *restrict sums, int count,
                       Cell *restrict results) {
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < LANES; lane++) {
            int64_t value = sums[i].lane[lane] + wide->bias.lane[lane], nudge = wide->nudge.lane[lane];
            int64_t product = value * wide->multiplier.lane[lane] + wide->half.lane[lane];
            results[i].lane[lane] = saturate32((product + (value < 0 ? -nudge : nudge)) >> wide->shift.lane[lane]);
        }
}

INLINE void store_as(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                     Destination destination, bool is_unit, int element_bytes, bool has_table) {
    LoadedScale loaded = load_scale(narrow);
    Vector low = splat(stage->low), high = splat(stage->high), offset = splat(stage->offset);
    ByteTable table = has_table ? prepare_table(stage->table) : (ByteTable){0};
    for (int i = 0; i < count; i++) {
        Vector results = scale_vector(&loaded, load_cell(&sums[i]), is_unit);
        results = add(minimum(maximum(results, low), high), offset);
        store_elements(destination.addresses[i] + destination.offset,
                       has_table ? look_up_bytes(&table, results) : results, element_bytes, destination.lanes);
    }
}

INLINE void store_scaled(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                         Destination destination, bool is_unit) {
    if (stage->kind == OUTPUT_TABLE)
        store_as(narrow, stage, sums, count, destination, is_unit, 1, true);
    else if (stage->element_bytes == 1)
        store_as(narrow, stage, sums, count, destination, is_unit, 1, false);
    else if (stage->element_bytes == 2)
        store_as(narrow, stage, sums, count, destination, is_unit, 2, false);
    else
        store_as(narrow, stage, sums, count, destination, is_unit, 4, false);
}

KERNEL void store(const NarrowScale *narrow, const OutputStage *stage, const Cell *sums, int count,
                  const Destination *destination) {
    if (narrow->is_unit)
        store_scaled(narrow, stage, sums, count, *destination, true);
    else
        store_scaled(narrow, stage, sums, count, *destination, false);
}
