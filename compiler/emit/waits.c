#include "compiler/emit/waits.h"

#include "common/base/integers.h"
#include "common/isa/caution.h"
#include "common/isa/limits.h"

// The compiler's links follow each other directly. What any of them needs is settled before the first.
static const Operation *next_link(const Operation *link) {
    return link->ofm.is_chained ? link + 1 : NULL;
}

static uint8_t chain_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *first) {
    int64_t blockdep = MAX_BLOCKDEP;
    for (const Operation *link = first; link; link = next_link(link))
        blockdep = min64(blockdep, cautious_blockdep(npu, previous, link));
    return (uint8_t)blockdep;
}

// The parameter of the wait that `next` needs on this queue, or -1. Each queue finishes in order, so the newest
// conflict decides.
static int wait_needed(const NpuConfig *npu, const InFlight *flight, int queue, const Operation *next) {
    int count = in_flight_beside(npu, flight, queue, next);
    for (int age = 0; age < count; age++)
        for (const Operation *link = next; link; link = next_link(link))
            if (needs_wait(npu, flight->operations[queue][age], link, NULL) ||
                loads_beside_table(npu, flight->operations[queue][age], link))
                return age;
    // A DMA that finds the queue full would push the oldest one out. Waiting for that costs nothing, and then no later
    // operation depends on how deep the queue really is.
    return queue == QUEUE_DMAS && count < flight->count[queue] ? count : -1;
}

static void append_waits(Arena *arena, const NpuConfig *npu, InFlight *flight, const Operation *next,
                         OperationList *result) {
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        int allowed = wait_needed(npu, flight, queue, next);
        if (allowed < 0)
            continue;
        OperationKind kind = queue == QUEUE_KERNELS ? OPERATION_KERNEL_WAIT : OPERATION_DMA_WAIT;
        PUSH(arena, result, (Operation){.kind = kind, .parameter = allowed});
        in_flight_issue(npu, flight, &result->items[result->count - 1]);
    }
}

OperationList insert_waits(Arena *arena, const NpuConfig *npu, const OperationList *operations) {
    // A DMA rarely brings more than two waits with it, so the list seldom has to move.
    OperationList result = {.capacity = operations->count + 1};
    FOR_EACH (operation, operations)
        result.capacity += operation->kind == OPERATION_DMA ? 2 : 0;
    result.items = NEW_ARRAY(arena, Operation, result.capacity);

    InFlight flight = {0};
    uint8_t blockdep = 0; // after a wait for all kernel operations any will do, so the last one stays
    FOR_EACH (operation, operations) {
        if (is_queued(operation->kind) && !continues_chain(operation))
            append_waits(arena, npu, &flight, operation, &result);
        PUSH(arena, &result, *operation);
        if (is_kernel_operation(operation->kind)) {
            if (flight.count[QUEUE_KERNELS] > 0 && !continues_chain(operation))
                blockdep = chain_blockdep(npu, flight.operations[QUEUE_KERNELS][0], operation);
            result.items[result.count - 1].blockdep = blockdep;
        }
        in_flight_issue(npu, &flight, operation);
    }
    return result;
}
