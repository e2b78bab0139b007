// What can be worked out before time starts to run: for the NPU and its platform, and for each operation.
#include "sim/timing/units.h"

void machine_init(TimingMachine *machine, Port ports[PORT_COUNT], const NpuConfig *npu, const Platform *platform) {
    machine->npu = npu;
    machine->bus = (Bus){npu->beat_bytes, platform->burst_bytes, BRICK_DEPTH * npu->cores};
    machine->command_port = platform->command_port;
    for (int i = 0; i < REGION_COUNT; i++)
        machine->region_port[i] = platform->region_port[i];
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        double scale = platform->parameter_scales[i];
        machine->parameters[i] = npu->parameters[i] * (scale > 0 ? scale : 1);
    }
    PortLimits limits = {platform->burst_bytes / npu->beat_bytes, npu->open_reads, npu->open_writes,
                         parameter(machine, PARAMETER_BUS_LATENCY)};
    for (int i = 0; i < PORT_COUNT; i++)
        port_init(&ports[i], &platform->ports[i], &limits);
}

Stretch machine_stretch(const TimingMachine *machine, int port, int64_t start, int64_t pass_bytes, int64_t passes) {
    double bursts_per_byte = pass_bytes ? (double)pieces_of(pass_bytes, machine->bus.burst_bytes) / pass_bytes : 0;
    int64_t bytes = (int64_t)smaller((double)pass_bytes * passes, LARGEST_COUNT);
    return (Stretch){start, start + bytes, pass_bytes, bursts_per_byte, port};
}

static Stretch stretch_of_spans(const TimingMachine *machine, const Span spans[MAX_STREAMS], const JobGrid *grid,
                                int64_t start) {
    int64_t bytes = 0;
    for (int core = 0; core < MAX_STREAMS; core++)
        bytes += round_up(spans[core].length, ADDRESS_ALIGNMENT);
    int64_t positions = (int64_t)grid->blocks.height * grid->blocks.width;
    return machine_stretch(machine, machine->region_port[spans[0].region], start, bytes, positions);
}

KernelPlan machine_plan(const TimingMachine *machine, const Operation *operation, int64_t weights_start,
                        int64_t scales_start) {
    static const Span none[MAX_STREAMS];
    KernelPlan plan = {operation, job_grid(operation), .cores = clamp64(operation->u55.cores, 1, machine->npu->cores)};
    plan.weights =
        stretch_of_spans(machine, has_weights(operation->kind) ? operation->weights : none, &plan.grid, weights_start);
    plan.scales = stretch_of_spans(machine, operation->scales, &plan.grid, scales_start);
    if (has_weights(operation->kind)) {
        plan.bytes_per_weight = (double)plan.weights.pass_bytes / weight_decoder_pass_weights(machine, &plan);
        plan.cycles_per_weight = weight_decoder_cycles_per_weight(machine, &plan);
    }
    plan.output_cycles_per_element = output_cycles_per_element(machine, operation, plan.cores);
    return plan;
}
