#include "compiler/schedule/partition.h"

#include "common/base/integers.h"
#include "common/isa/jobs.h"

typedef struct {
    int ib_end, ab_start;
} Partition;

// The least input space and the most accumulator space that will do.
static Partition loosest(const NpuConfig *npu, const Operation *operation) {
    ShramLayout layout = shram_layout(npu, operation);
    return (Partition){layout.ib2_start + (reads_ifm2(operation) ? layout.input_banks : 0), layout.ab_start};
}

void share_shram_partitions(const NpuConfig *npu, Operation *operations, int count) {
    for (int first = 0, end; first < count; first = end) {
        Partition shared = {0, npu->banks};
        for (end = first; end < count; end++) {
            if (!is_kernel_operation(operations[end].kind))
                continue;
            Partition own = loosest(npu, &operations[end]);
            Partition both = {(int)max64(shared.ib_end, own.ib_end), (int)min64(shared.ab_start, own.ab_start)};
            if (both.ib_end > both.ab_start && shared.ib_end)
                break;
            shared = both;
        }
        for (int i = first; i < end; i++) {
            operations[i].ib_end = (uint8_t)shared.ib_end;
            operations[i].ab_start = (uint8_t)shared.ab_start;
        }
    }
}
