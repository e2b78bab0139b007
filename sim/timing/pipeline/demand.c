// What one operation asks of each unit, summed over the few shapes that its jobs come in.
#include "sim/timing/pipeline/units.h"

typedef struct {
    TimingMachine machine;
    Port ports[PORT_COUNT];
    KernelPlan plan;
    PatternCache ifm_patterns, operand_patterns[MAX_OPERANDS], ofm_patterns;

    double mac, decoder, mac_and_decoder, output, filling;
    double channel_cycles[CHANNEL_COUNT];
    double port_cycles[PORT_COUNT][2], port_beats[PORT_COUNT];
} DemandTally;

static void add_trains(DemandTally *tally, Channel channel, int port, Request request, double count) {
    bool writes = channel_writes(channel);
    tally->channel_cycles[channel] += count * port_open_cycles(&tally->ports[port], writes, &request);
    Request unhindered = {request.traffic, tally->ports[port].directions[writes].open_bursts, 0};
    tally->port_cycles[port][writes] += count * port_open_cycles(&tally->ports[port], writes, &unhindered);
    tally->port_beats[port] += count * request.traffic.beats;
}

static void add_reads(DemandTally *tally, const FeatureMap *map, Box box, PatternCache *cache, double count) {
    add_trains(tally, CHANNEL_IFM, tally->machine.region_port[map->region],
               input_request(&tally->machine, &tally->plan, map, &box, cache), count);
    tally->filling += count * input_fill_cycles(&tally->machine, &tally->plan, map, &box);
}

static void add_operands(DemandTally *tally, const Job *job, bool weights, double count) {
    for (int i = 0; i < tally->plan.operand_count; i++) {
        const MemoryOperand *operand = &tally->plan.operands[i];
        if (operand->is_weights == weights)
            add_reads(tally, operand->map, operand_box(operand, job), &tally->operand_patterns[i], count);
    }
}

static void add_input(DemandTally *tally, Job job, double count) {
    const KernelPlan *plan = &tally->plan;
    if (plan->keeps_rows) { // a column of sub-kernels reads its rows once
        job.taps_y = (Range){0, plan->operation->arithmetic.y.taps};
        count /= plan->grid.sub_rows;
    }
    Box box = job_input(plan->operation, &job);
    double kept = (double)input_kept_jobs(plan, box) / plan->grid.jobs_per_block * (1 - 1.0 / plan->grid.blocks.depth);
    add_reads(tally, &plan->operation->ifm, box, &tally->ifm_patterns, count * (1 - kept));
}

static void add_jobs(DemandTally *tally, const Job *job, double count) {
    const KernelPlan *plan = &tally->plan;
    if (plan->reads_ifm)
        add_input(tally, *job, count);
    add_operands(tally, job, true, count);
    if (!plan->uses_array)
        return;
    JobWork work = job_work(plan, job);
    double mac = (double)(work.cycles + whole_cycles(parameter(&tally->machine, PARAMETER_MAC_JOB_CYCLES)));
    double decoder = (double)work.weights * plan->cycles_per_weight;
    tally->mac += count * mac;
    tally->decoder += count * decoder;
    tally->mac_and_decoder += count * larger(mac, decoder);
}

static void add_blocks(DemandTally *tally, Box block, double count) {
    const KernelPlan *plan = &tally->plan;
    const Operation *operation = plan->operation;
    Request writes = output_request(&tally->machine, plan, &block, &tally->ofm_patterns);
    if (plan->writes_ofm)
        add_trains(tally, CHANNEL_OFM, tally->machine.region_port[operation->ofm.region], writes, count);
    add_operands(tally, &(Job){.block = block}, false, count);
    tally->output += count * writes.min_cycles;

    Cut slices = {1, {{block.c, block.extent.depth}}, {1}};
    if (reads_all_channels(operation->kind))
        slices = cut(operation->ifm.extent.depth, plan->grid.slice_depth);
    Cut rows = cut(operation->arithmetic.y.taps, plan->grid.sub_taps_y);
    Cut columns = cut(operation->arithmetic.x.taps, plan->grid.sub_taps_x);
    for (int s = 0; s < slices.kinds; s++)
        for (int r = 0; r < rows.kinds; r++)
            for (int c = 0; c < columns.kinds; c++) {
                Job job = {.block = block,
                           .channels = slices.ranges[s],
                           .taps_y = rows.ranges[r],
                           .taps_x = columns.ranges[c]};
                add_jobs(tally, &job, count * slices.counts[s] * rows.counts[r] * columns.counts[c]);
            }
}

static void add_stretch(DemandTally *tally, Channel channel, const Stretch *stretch) {
    int64_t bytes = stretch->end - stretch->start;
    Request request = {
        {bytes / tally->machine.npu->beat_bytes, (int64_t)(bytes * stretch->bursts_per_byte)},
        larger(prefetch_buffer_bytes(&tally->machine, &tally->plan, channel) * stretch->bursts_per_byte, 1),
        0};
    add_trains(tally, channel, stretch->port, request, 1);
}

static void add_kernel(DemandTally *tally, const TimingModel *model, const Operation *operation) {
    plan_kernel(&tally->machine, model, operation, operation + 1, &tally->plan);
    add_stretch(tally, CHANNEL_WEIGHTS, &tally->plan.weights);
    add_stretch(tally, CHANNEL_SCALES, &tally->plan.scales);
    Cut ys = cut(operation->ofm.extent.height, operation->block.height);
    Cut xs = cut(operation->ofm.extent.width, operation->block.width);
    Cut cs = cut(operation->ofm.extent.depth, operation->block.depth);
    for (int y = 0; y < ys.kinds; y++)
        for (int x = 0; x < xs.kinds; x++)
            for (int c = 0; c < cs.kinds; c++) {
                Extent extent = {ys.ranges[y].count, xs.ranges[x].count, cs.ranges[c].count};
                Box block = {ys.ranges[y].first, xs.ranges[x].first, cs.ranges[c].first, extent};
                add_blocks(tally, block, (double)ys.counts[y] * xs.counts[x] * cs.counts[c]);
            }
}

static void add_copy(DemandTally *tally, const Transfer *transfer) {
    Request read, write;
    copy_requests(&tally->machine, tally->ports, transfer, &read, &write);
    add_trains(tally, CHANNEL_COPY_READ, tally->machine.region_port[transfer->source.region], read, 1);
    if (write.traffic.bursts > 0)
        add_trains(tally, CHANNEL_COPY_WRITE, tally->machine.region_port[transfer->destination.region], write, 1);
}

static int64_t to_cycles(double cycles) {
    return (int64_t)smaller(cycles, 0x1p60);
}

OperationDemand pipeline_demand(const TimingModel *model, const NpuConfig *npu, const Platform *platform,
                                const Operation *operation) {
    DemandTally tally = {0};
    machine_init(&tally.machine, tally.ports, model->dma, npu, platform);
    if (is_kernel_operation(operation->kind))
        add_kernel(&tally, model, operation);
    else if (operation->kind == OPERATION_DMA)
        add_copy(&tally, &operation->dma);

    OperationDemand demand = {to_cycles(tally.mac), to_cycles(tally.decoder), to_cycles(tally.output),
                              .bound = to_cycles(larger(tally.mac_and_decoder, tally.filling))};
    for (int port = 0; port < PORT_COUNT; port++) {
        double open_cycles = larger(tally.port_cycles[port][false], tally.port_cycles[port][true]);
        demand.ports[port] = to_cycles(port_gated_cycles(&tally.ports[port], open_cycles, tally.port_beats[port]));
        demand.bound = max64(demand.bound, demand.ports[port]);
    }
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        demand.bound = max64(demand.bound, to_cycles(tally.channel_cycles[channel]));
    return demand;
}
