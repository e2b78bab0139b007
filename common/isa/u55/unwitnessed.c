// What no stream from Vela does on the U55 and U65. docs/internals/simulator.md gives the evidence.
#include "common/isa/u55/rules.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/u55/shram.h"

static bool has_unusual_shram_layout(const StreamPoint *point) {
    const Operation *operation = point->next;
    const NpuConfig *npu = point->npu;
    if (is_elementwise(operation->kind))
        return min64(operation->u55.ib_end, operation->u55.ab_start) < shram_top(npu, operation);
    ShramLayout least = shram_layout(npu, operation);
    int spare_input = operation->u55.ib_end - least.ib_end, spare_sums = least.ab_start - operation->u55.ab_start;
    int input_granule = operation->ifm.element_bytes == 4 ? npu->input32_granule : npu->input_granule;
    int sums_granule = operation->arithmetic.accumulator == ACCUMULATOR_INT40 ? npu->accumulator40_granule
                                                                              : npu->accumulator32_granule;
    if (spare_input > 0 && (has_weights(operation->kind) || spare_input % input_granule))
        return true;
    return operation->kind != OPERATION_CONV && spare_sums > 0 && spare_sums % sums_granule;
}

static bool has_large_multiplier(const StreamPoint *point) {
    uint32_t largest = (uint32_t)limits_of(point->npu)->operand_multiplier;
    const Arithmetic *arithmetic = &point->next->arithmetic;
    return (point->next->kind == OPERATION_ADD || point->next->kind == OPERATION_SUB) &&
           arithmetic->operand_scaling == SCALE_BOTH_16 &&
           (arithmetic->a_scale.multiplier > largest || arithmetic->b_scale.multiplier > largest);
}

static bool trusts_dma_queue(const StreamPoint *point) {
    Conflict conflict;
    for (int age = point->flight.count[QUEUE_DMAS]; age < point->unawaited_count; age++)
        if (needs_wait(point->npu, point->unawaited[age], point->next, &conflict) && !access_writes(conflict.later))
            return true;
    return false;
}

static bool has_stale_register(const StreamPoint *point) {
    return point->next->u55.has_stale_register;
}

static bool overlaps_broadcast(const StreamPoint *point) {
    const Operation *previous = previous_kernel(point);
    return previous && point->next->blockdep > 0 && broadcasts_output_of(previous, point->next);
}

static bool converts_in_pool(const StreamPoint *point) {
    const Operation *pool = point->next;
    return pool->kind == OPERATION_AVERAGE_POOL && (pool->arithmetic.y.taps > 1 || pool->arithmetic.x.taps > 1) &&
           pool->ofm.element_bytes < 4 &&
           (pool->ofm.element_bytes != pool->ifm.element_bytes || pool->ofm.is_signed != pool->ifm.is_signed);
}

static bool loads_table_early(const StreamPoint *point) {
    for (int age = 0; age < point->flight.count[QUEUE_KERNELS]; age++)
        if (loads_beside_table(point->npu, point->flight.operations[QUEUE_KERNELS][age], point->next))
            return true;
    return false;
}

const Construct u55_unwitnessed[] = {
    {QUEUE_KERNELS, has_unusual_shram_layout, "divides the SHRAM in an unusual way",
     "give a MAC operation the least areas, and an elementwise one all banks"},
    {QUEUE_KERNELS, has_large_multiplier, "has an operand multiplier above 32768", "scale one operand in 32 bits"},
    {QUEUE_KERNELS, trusts_dma_queue, "reads what a DMA wrote with no DMA_WAIT, trusting the depth of the queue",
     "wait for that DMA"},
    {QUEUE_KERNELS, has_stale_register, "leaves a base, tile size or stride unwritten or stale",
     "write every register of its feature maps"},
    {QUEUE_KERNELS, starts_with_blockdep, "is the first kernel operation and has a BLOCKDEP above 0", "use 0"},
    {QUEUE_KERNELS, overlaps_broadcast, "broadcasts the last OFM with a BLOCKDEP above 0", "use 0"},
    {QUEUE_KERNELS, converts_in_pool, "changes the type in an average pool with a window",
     "use a depthwise convolution"},
    {QUEUE_KERNELS, reads_backwards, "reads with a negative stride", "reverse the output of a copy instead"},
    {QUEUE_DMAS, loads_table_early, "loads a table while another is in use, with 16 banks of SHRAM",
     "put KERNEL_WAIT 0 before it"},
    {0},
};

_Static_assert(COUNT_OF(u55_unwitnessed) <= MAX_CONSTRUCTS, "the checker has a count for each");
