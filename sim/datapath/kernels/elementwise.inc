// The kernels that load cells and combine them. Most are plain loops, which the compiler vectorises. See all.inc.
//
// Lanes past an operation's last channel hold whatever was in memory, but always a value of the operand's type.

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

KERNEL void load(const Source *source, int count, Cell *cells) {
    if (source->element_bytes == 4)
        load_as(*source, count, cells, 4, true);
    else if (source->element_bytes == 2 && source->is_signed)
        load_as(*source, count, cells, 2, true);
    else if (source->element_bytes == 2)
        load_as(*source, count, cells, 2, false);
    else if (source->is_signed)
        load_as(*source, count, cells, 1, true);
    else
        load_as(*source, count, cells, 1, false);
}

KERNEL void fill(int32_t value, int count, Cell *cells) {
    for (int i = 0; i < count; i++)
        store_cell(&cells[i], splat(value));
}

KERNEL int64_t sum_lanes(const Cell *cells, int lanes) {
    int64_t sum = 0;
    for (int i = 0; i < lanes / LANES; i++)
        for (int lane = 0; lane < LANES; lane++)
            sum += cells[i].lane[lane];
    for (int lane = 0; lane < lanes % LANES; lane++)
        sum += cells[lanes / LANES].lane[lane];
    return sum;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `results` is indexed
#define FOR_EACH_LANE(results, expression)                                                     \
    for (int i = 0; i < count; i++)                                                            \
        for (int lane = 0; lane < LANES; lane++) {                                             \
            __typeof__(results->lane[0]) a = a_cells[i].lane[lane], b = b_cells[i].lane[lane]; \
            (void)b;                                                                           \
            results[i].lane[lane] = (expression);                                              \
        }                                                                                      \
    break
// NOLINTEND(bugprone-macro-parentheses)

// The caller has seen to it that the results fit.
KERNEL void combine(OperationKind kind, Cell *restrict a_cells, const Cell *restrict b_cells, int count) {
    switch (kind) {
    case OPERATION_MUL:
        FOR_EACH_LANE(a_cells, a * b);
    case OPERATION_ADD:
        FOR_EACH_LANE(a_cells, a + b);
    case OPERATION_SUB:
        FOR_EACH_LANE(a_cells, a - b);
    case OPERATION_MIN:
        FOR_EACH_LANE(a_cells, a < b ? a : b);
    case OPERATION_MAX:
        FOR_EACH_LANE(a_cells, a > b ? a : b);
    case OPERATION_LRELU:
        FOR_EACH_LANE(a_cells, a < 0 ? b : a);
    case OPERATION_ABS:
        FOR_EACH_LANE(a_cells, a < 0 ? -a : a);
    default:
        break;
    }
}

INLINE int64_t shift_right_rounding(int64_t value, int64_t shift, bool doubles, bool truncates) {
    int64_t below = (int64_t)((1ULL << shift) - 1);
    int64_t nudge = doubles && shift > DOUBLE_ROUNDING_SHIFT ? 1 << 30 : 0;
    int64_t half = truncates ? 0 : (int64_t)(1ULL << shift >> 1);
    return (value + half + (value >= 0 ? nudge : truncates ? below : -nudge)) >> shift;
}

KERNEL void combine_wide(OperationKind kind, Rounding rounding, const Cell *restrict a_cells,
                         const Cell *restrict b_cells, int count, WideCell *restrict results) {
    switch (kind) {
    case OPERATION_MUL:
        FOR_EACH_LANE(results, a * b);
    case OPERATION_ADD:
        FOR_EACH_LANE(results, a + b);
    case OPERATION_SUB:
        FOR_EACH_LANE(results, a - b);
    case OPERATION_MIN:
        FOR_EACH_LANE(results, a < b ? a : b);
    case OPERATION_MAX:
        FOR_EACH_LANE(results, a > b ? a : b);
    case OPERATION_ABS:
        FOR_EACH_LANE(results, a < 0 ? -a : a);
    case OPERATION_CLZ:
        FOR_EACH_LANE(results, leading_zeros((int32_t)a));
    case OPERATION_SHL:
        FOR_EACH_LANE(results, (int32_t)((uint32_t)a << (b & 31)));
    case OPERATION_SHR:
        if (rounding == ROUND_TRUNCATE) {
            FOR_EACH_LANE(results, shift_right_rounding(a, b & 63, false, true));
        }
        if (rounding == ROUND_DOUBLE) {
            FOR_EACH_LANE(results, shift_right_rounding(a, b & 63, true, false));
        }
        FOR_EACH_LANE(results, shift_right_rounding(a, b & 63, false, false));
    default:
        FOR_EACH_LANE(results, a);
    }
}

KERNEL void accumulate_wide(const Cell *restrict sums, const WideCell *restrict start, int count,
                            WideCell *restrict totals) {
    for (int i = 0; start && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            totals[i].lane[lane] = start->lane[lane] + sums[i].lane[lane];
    for (int i = 0; !start && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            totals[i].lane[lane] += sums[i].lane[lane];
}
