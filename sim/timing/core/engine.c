// Sets a run up.
#include "sim/timing/core/engine.h"

void machine_init(TimingMachine *machine, Port *ports, DmaDesign dma, const NpuConfig *npu, const Platform *platform) {
    machine->npu = npu;
    machine->dma = dma;
    machine->command_port = platform->command_port;
    for (int i = 0; i < REGION_COUNT; i++)
        machine->region_port[i] = platform->region_port[i];
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        double scale = platform->parameter_scales[i];
        machine->parameters[i] = npu->parameters[i] * (scale > 0 ? scale : 1);
    }
    machine->fill_cycles_per_byte = 1 / parameter(machine, PARAMETER_INPUT_FILL_RATE);
    for (int port = 0; port < PORT_COUNT; port++) {
        int burst_bytes = at_most(platform->burst_bytes, port == 0 ? dma.stripe_bytes : 0);
        machine->buses[port] = (Bus){npu->beat_bytes, burst_bytes, BRICK_DEPTH * npu->cores};
        PortLimits limits = {burst_bytes / npu->beat_bytes, npu->open_reads, npu->open_writes,
                             parameter(machine, PARAMETER_BUS_LATENCY), dma.has_read_buffers};
        port_init(&ports[port], &platform->ports[port], &limits);
    }
}

void engine_start(TimingCore *core, DmaDesign dma, const NpuConfig *npu, const Platform *platform) {
    machine_init(&core->machine, core->ports, dma, npu, platform);
    for (int port = 0; port < PORT_COUNT; port++)
        for (int writes = 0; writes < 2; writes++)
            core->latencies[port][writes] =
                whole_cycles(core->ports[port].directions[writes].latency +
                             parameter(&core->machine, writes ? PARAMETER_WRITE_PIPELINE : PARAMETER_READ_PIPELINE));
    for (int actor = 0; actor < MAX_ACTORS; actor++)
        core->wake[actor] = TIMING_FOREVER;
}
