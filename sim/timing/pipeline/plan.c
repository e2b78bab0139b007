// What can be worked out before time starts to run: for each operation, or chain of them.
#include "sim/timing/pipeline/laps.h"
#include "sim/timing/pipeline/units.h"

static inline void plan_stretch(const TimingMachine *machine, Channel channel, const Span spans[MAX_STREAMS],
                                const JobGrid *grid, int64_t start, Stretch *stretch) {
    int64_t bytes = 0;
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        bytes += whole_pieces(spans[stream].length, ADDRESS_ALIGNMENT);
    int64_t positions = (int64_t)grid->blocks.height * grid->blocks.width;
    *stretch = machine_stretch(machine, channel, machine->region_port[spans[0].region], start, bytes, positions);
}

// Only register writes and DMA_WAIT come between the links of a chain.
static void find_links(KernelPlan *plan, const Operation *end) {
    plan->links[plan->link_count++] = plan->last = plan->operation;
    for (const Operation *next = plan->last + 1; plan->last->ofm.is_chained && next < end; next++) {
        if (next->kind == OPERATION_DMA_WAIT)
            continue;
        if (!is_kernel_operation(next->kind) || !continues_chain(next) || plan->link_count == MAX_CHAIN_LINKS)
            return;
        plan->links[plan->link_count++] = plan->last = next;
    }
}

static void add_operand(KernelPlan *plan, const Operation *link, const FeatureMap *map) {
    if (plan->operand_count < MAX_OPERANDS)
        plan->operands[plan->operand_count++] = (MemoryOperand){link, map, link->kind == OPERATION_MATMUL};
}

static void find_operands(KernelPlan *plan) {
    plan->reads_ifm = reads_ifm(plan->operation);
    plan->writes_ofm = writes_ofm(plan->last);
    for (int i = 0; i < plan->link_count; i++) {
        const Operation *link = plan->links[i];
        if (i > 0 && reads_ifm(link))
            add_operand(plan, link, &link->ifm);
        if (reads_ifm2(link))
            add_operand(plan, link, &link->ifm2);
    }
}

void plan_kernel(const TimingMachine *machine, const TimingModel *model, const Operation *operation,
                 const Operation *end, KernelPlan *plan) {
    static const Span none[MAX_STREAMS];
    int64_t weights_start = plan->weights.end, scales_start = plan->scales.end;
    *plan = (KernelPlan){operation, .grid = job_grid(operation), .uses_array = uses_accumulators(operation->kind)};
    find_links(plan, end);
    find_operands(plan);
    plan_stretch(machine, CHANNEL_WEIGHTS, has_weights(operation->kind) ? operation->weights : none, &plan->grid,
                 weights_start, &plan->weights);
    plan_stretch(machine, CHANNEL_SCALES, operation->scales, &plan->grid, scales_start, &plan->scales);
    plan->may_have_laps = (int64_t)plan->grid.blocks.height * plan->grid.blocks.width > FEWEST_POSITIONS_TO_WATCH + 2 &&
                          !is_resize(operation->kind); // whose boxes follow its ratio
    model->plan(machine, plan);
    plan->has_plain_jobs = plan->grid.jobs_per_slice == 1 && operation->arithmetic.operand_scaling != SCALE_EACH &&
                           plan->strip_rows >= min64(operation->block.height, operation->ofm.extent.height);
}
