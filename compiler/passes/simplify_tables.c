// A table holds the output unit to one element a cycle, and must be loaded. Many, such as those of QUANTIZE, RELU and
// products with a scalar, are a rounded straight line, which a scale computes faster.
#include "common/base/integers.h"
#include "compiler/ir/rewriting.h"
#include "compiler/ir/scaling.h"
#include "compiler/passes/byte_tables.h"
#include "compiler/passes/optimisations.h"

enum { LAST = BYTE_VALUES - 1 };

bool is_byte_table(const Part *part) {
    return is_unscaled_pool(part) && part->table.size == BYTE_VALUES && type_bytes(part->input.type) == 1 &&
           part->output.zero_point - part->input.zero_point == type_min(part->output.type) - type_min(part->input.type);
}

void table_values(const Part *part, int32_t values[BYTE_VALUES]) {
    for (int i = 0; i < BYTE_VALUES; i++)
        values[i] = part->output.type == TYPE_INT8 ? (int8_t)part->table.data[i] : part->table.data[i];
}

bool is_shifted_clamp(const int32_t values[BYTE_VALUES], int32_t *shift) {
    int rise = 0;
    while (rise < LAST && values[rise + 1] == values[0])
        rise++;
    *shift = values[0] - rise;
    for (int i = 0; i < BYTE_VALUES; i++)
        if (values[0] > values[LAST] || values[i] != clamp64(i + *shift, values[0], values[LAST]))
            return false;
    return true;
}

// Between its clamps, the steps of a rising line differ by 1 at most, or by 2 where it is rounded twice.
static bool may_be_line(const int32_t *values) {
    int64_t least = INT32_MAX, greatest = 0;
    for (int i = 0; i < LAST; i++) {
        int32_t step = values[i + 1] - values[i];
        if (step < 0)
            return false;
        greatest = max64(greatest, step);
        least = values[i] > values[0] && values[i + 1] < values[LAST] ? min64(least, step) : least;
    }
    return greatest - least <= 2;
}

// Looks for a multiplier that gives every value from its distance to `pivot`, with this shift and double rounding.
static bool fit_line(const int32_t *values, int pivot, int bits, Scale *scale) {
    int64_t least = 0, most = (INT64_C(1) << bits) - 1, one = INT64_C(1) << scale->shift,
            nudge = scale->shift > 31 ? 1 << 30 : 0;
    for (int n = 0; n < BYTE_VALUES && least <= most; n++) {
        int i = n * 97 % BYTE_VALUES, x = i - pivot; // a scattered order rules a pivot out soonest
        if (x == 0)
            continue;
        // Below the pivot, both sides are negated, and halves round the other way.
        int64_t distance = x > 0 ? x : -x, result = x > 0 ? values[i] - values[pivot] : values[pivot] - values[i];
        int64_t bound = result * one - one / 2 - nudge + (x < 0);
        if (bound > 0)
            least = max64(least, divide_up(bound, distance));
        if (values[i] != values[x > 0 ? LAST : 0])
            most = bound + one > 0 ? min64(most, (bound + one - 1) / distance) : -1;
    }
    scale->multiplier = (uint32_t)least;
    return least <= most;
}

static bool find_line(const int32_t *values, int bits, int *pivot, Scale *scale) {
    static const uint8_t shifts[] = {23, 32, 33, 34, 35, 36, 37, 38}; // the first rounds once
    if (!may_be_line(values))
        return false;
    for (int i = 0; i < COUNT_OF(shifts); i++)
        for (*pivot = 0, scale->shift = shifts[i]; *pivot < BYTE_VALUES; ++*pivot)
            if (fit_line(values, *pivot, bits, scale))
                return true;
    return false;
}

bool straighten_table(const Builder *builder, Part *part) {
    int32_t values[BYTE_VALUES], shift;
    table_values(part, values);
    Scale scale = UNIT_SCALE;
    int pivot = 0;
    bool is_clamp = is_shifted_clamp(values, &shift);
    if (is_clamp)
        pivot = values[0] - shift;
    else if (!find_line(values, target_dialect(builder)->multiplier_bits, &pivot, &scale))
        return false;
    part->input.zero_point = (int32_t)type_min(part->input.type) + pivot;
    part->output.zero_point = values[pivot];
    Part line = new_part(is_clamp ? OPERATION_MAX_POOL : OPERATION_AVERAGE_POOL, part->input, part->output);
    line.source = part->source;
    line.arithmetic.scale = scale;
    line.arithmetic.min = values[0];
    line.arithmetic.max = values[LAST];
    *part = line;
    return true;
}

// A table that rises in the same line on both sides of its least value is an absolute value.
static bool fold_into_abs(const Builder *builder, Part *part) {
    int32_t values[BYTE_VALUES], line[BYTE_VALUES];
    table_values(part, values);
    int first = 0, last = 0;
    for (int i = 1; i < BYTE_VALUES; i++) {
        first = values[i] < values[first] ? i : first;
        last = values[i] == values[first] ? i : last;
    }
    int tip = (first + last) / 2, direction = tip <= LAST / 2 ? 1 : -1, pivot;
    for (int i = 0; i < BYTE_VALUES; i++)
        line[i] = values[clamp64(tip + direction * i, 0, LAST)];
    for (int i = 0; i < BYTE_VALUES; i++)
        if (values[i] != line[i < tip ? tip - i : i - tip])
            return false;
    Scale scale;
    if (!find_line(line, target_dialect(builder)->multiplier_bits, &pivot, &scale) || pivot != 0)
        return false;
    part->input.zero_point = (int32_t)type_min(part->input.type) + tip;
    part->output.zero_point = line[0];
    Part magnitude = new_part(OPERATION_ABS, part->input, part->output);
    magnitude.source = part->source;
    magnitude.arithmetic.scale = scale;
    magnitude.arithmetic.max = line[LAST];
    *part = magnitude;
    return true;
}

static bool simplify_table(const Builder *builder, Part *part) {
    return straighten_table(builder, part) ||
           (view_is_dense(&part->input) && view_is_dense(&part->output) && fold_into_abs(builder, part));
}

bool simplify_tables(Builder *builder) {
    bool changed = false;
    FOR_EACH (part, &builder->program->parts)
        changed |= is_byte_table(part) && simplify_table(builder, part);
    return changed;
}
