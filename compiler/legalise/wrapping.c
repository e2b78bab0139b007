// The NPU's arithmetic saturates, or is not known to wrap. So a result that must wrap around is put together from
// pieces that cannot overflow, with the left shift, which does wrap.
#include "compiler/legalise/int32.h"
#include "compiler/legalise/pointwise.h"

// The sum keeps 33 bits until it is halved. What the halving rounded away is found from the operands' distances to it.
Array int32_wrapping_add(Builder *builder, Array a, Array b) {
    Array half = int32_compute(builder, OPERATION_ADD, a, b, 1);
    Array odd = int32_add(builder, int32_sub(builder, a, half), int32_sub(builder, b, half)); // 0 or -1
    return int32_sub(builder, int32_shift_left(builder, int32_add(builder, half, odd), 1), odd);
}

Array int32_complement(Builder *builder, Array a) {
    return int32_sub(builder, int32_constant(builder, -1), a);
}

Array int32_wrapping_sub(Builder *builder, Array a, Array b) {
    return int32_complement(builder, int32_wrapping_add(builder, int32_complement(builder, a), b));
}

static Array low_half(Builder *builder, Array a) {
    return int32_shift_right(builder, int32_shift_left(builder, a, 16), 16);
}

Array int32_wrapping_mul(Builder *builder, Array a, Array b) {
    Array a_low = low_half(builder, a), b_low = low_half(builder, b);
    Array first = int32_compute(builder, OPERATION_MUL, int32_shift_right(builder, a, 16), b_low, 0);
    Array second = int32_compute(builder, OPERATION_MUL, int32_shift_right(builder, b, 16), a_low, 0);
    Array cross = int32_shift_left(builder, int32_add(builder, first, second), 16);
    return int32_wrapping_add(builder, cross, int32_compute(builder, OPERATION_MUL, a_low, b_low, 0));
}

// Without MIN and MAX for 32 bits, `a` moves towards `b` if it is on the wrong side. The distance may take two steps,
// since one saturates.
Array int32_extreme(Builder *builder, Array a, Array b, bool is_maximum) {
    if (has_operation(builder, OPERATION_MAX, TYPE_INT32))
        return int32_compute(builder, is_maximum ? OPERATION_MAX : OPERATION_MIN, a, b, 0);
    for (int step = 0; step < 2; step++) {
        Array gap = int32_negative_part(builder, is_maximum ? int32_sub(builder, a, b) : int32_sub(builder, b, a));
        a = is_maximum ? int32_sub(builder, a, gap) : int32_add(builder, a, gap);
    }
    return a;
}

void int32_store_as_int64(Builder *builder, Array from, Array to) {
    to.type = TYPE_INT32;
    add_copy(builder, from, to);
    to.offset += type_bytes(TYPE_INT32);
    add_copy(builder, int32_floor_shift(builder, from, 31), to);
}
