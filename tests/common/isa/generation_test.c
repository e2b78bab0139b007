// What the shared code promises to any generation, beyond what the U55 and U65 ask of it.
#include "common/isa/decoder.h"
#include "common/isa/generation.h"
#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>
#include <string.h>

#define U55 npu_config_named("ethos-u55-256")

static Operation small(OperationKind kind) {
    return sample_kernel(U55, kind, (Extent){4, 4, 16}, 16, 1, (Extent){2, 2, 16});
}

Test(generation, each_kind_has_a_name_and_traits_that_agree) {
    for (OperationKind kind = 0; kind < (int)OPERATION_KIND_COUNT; kind++) {
        cr_assert_not_null(operation_name(kind));
        int families = has_weights(kind) + has_trait(kind, TRAIT_POOL) + is_elementwise(kind) + is_resize(kind) +
                       (reads_all_channels(kind) && !has_weights(kind));
        cr_assert_eq(families, is_kernel_operation(kind), "%s", operation_name(kind));
        cr_assert_eq(limits_of(npu_config_named("ethos-u85-256"))->sizes[kind].inputs != 0, is_kernel_operation(kind),
                     "%s", operation_name(kind));
    }
}

Test(generation, arrays_have_room_for_each_npu) {
    for (const NpuConfig *npu = npu_configs; npu < npu_configs + NPUS_BEFORE_U85; npu++) {
        cr_assert_leq(limits_of(npu)->blockdep, MAX_BLOCKDEP);
        cr_assert_leq(limits_of(npu)->kernels_in_flight, QUEUE_DEPTH);
        cr_assert_leq(npu->dmas_in_flight, QUEUE_DEPTH);
        cr_assert_leq(table_area(npu).offset + TABLE_AREA_BYTES, internal_memory(npu).bytes);
    }
}

Test(generation, limits_are_data) {
    Operation pool = small(OPERATION_MAX_POOL);
    Computation computation = computation_of(&pool);
    Limits limits = *limits_of(U55);
    Error error;
    cr_assert(is_within_limits(&limits, &computation, &error), "%s", error.message);

    pool.arithmetic.y.pad_before = 100;
    cr_assert_not(is_within_limits(&limits, &computation, &error));
    cr_assert(strstr(error.message, "top padding is 100"), "%s", error.message);
    limits.pad_before = 127;
    cr_assert(is_within_limits(&limits, &computation, &error), "%s", error.message);

    computation.ifm.element_bytes = 4;
    computation.ifm.zero_point = 0;
    cr_assert_not(is_within_limits(&limits, &computation, &error));
    limits.sizes[OPERATION_MAX_POOL].known_inputs = SIZES_ANY;
    cr_assert(is_within_limits(&limits, &computation, &error), "%s", error.message);
}

Test(generation, only_operands_in_memory_are_accessed) {
    const unsigned maps = 1 << ACCESS_IFM | 1 << ACCESS_IFM2 | 1 << ACCESS_OFM;
    Operation add = small(OPERATION_ADD);
    cr_assert_eq(accesses_of(&add) & maps, maps);
    add.ifm2.is_chained = add.ofm.is_chained = true;
    cr_assert_eq(ifm2_storage(&add), STORAGE_CHAIN);
    cr_assert_eq(accesses_of(&add) & maps, 1 << ACCESS_IFM);
    add.arithmetic.uses_scalar = true;
    cr_assert_eq(ifm2_storage(&add), STORAGE_SCALAR);
}

Test(generation, a_queue_is_as_deep_as_the_npu_says) {
    NpuConfig npu = *U55;
    npu.dmas_in_flight = 4;
    Operation dmas[6] = {0};
    InFlight flight = {0};
    for (int i = 0; i < COUNT_OF(dmas); i++) {
        dmas[i].kind = OPERATION_DMA;
        in_flight_issue(&npu, &flight, &dmas[i]);
    }
    cr_assert_eq(flight.count[QUEUE_DMAS], 4);
    for (int age = 0; age < 4; age++)
        cr_assert_eq(flight.operations[QUEUE_DMAS][age], &dmas[5 - age]);
}

Test(generation, decoding_goes_on_from_any_word) {
    const uint32_t words[] = {0x00010001, 0x00020001, 0xFFFF0000}; // IRQ 1, IRQ 2, STOP
    StreamReader reader = {U55, words, .word_count = COUNT_OF(words), .position = 1};
    Operation second = {0}, first = {0};
    Error error;
    cr_assert(decode_next(&reader, &second, &error));
    cr_assert(second.kind == OPERATION_IRQ && second.parameter == 2 && reader.position == 2);
    reader.position = 0;
    cr_assert(decode_next(&reader, &first, &error));
    cr_assert(first.parameter == 1 && first.first_word == 0 && first.end_word == 1);
}
