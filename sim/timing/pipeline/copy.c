// The DMA channel that DMA_START uses. A transfer is a train of reads and, unless it goes to SHRAM, one of writes.
#include "sim/timing/pipeline/units.h"

static Traffic side_traffic(Bus bus, const Transfer *transfer, int64_t offset) {
    Traffic row = bursts_of_run(bus, offset, transfer->source.length);
    int64_t rows = 1;
    for (int i = 0; i < transfer->dimensions - 1; i++)
        rows *= max64(transfer->sizes[i], 1);
    rows = min64(rows, LARGEST_COUNT / max64(row.beats, 1));
    return (Traffic){row.beats * rows, row.bursts * rows};
}

// Bytes stay in the read buffer until their write is answered, so reads have only a share of it.
static void fit_read_buffer(const TimingMachine *machine, double reading, double writing, Request *read,
                            Request *write) {
    double bytes = parameter(machine, PARAMETER_COPY_BUFFER);
    double share = writing > 0 ? larger(reading, 1) / (larger(reading, 1) + writing) : 1;
    read->open_bursts = bursts_within(machine, read->traffic, bytes * share);
    write->open_bursts = bursts_within(machine, write->traffic, bytes);
}

void copy_requests(const TimingMachine *machine, const Port *ports, const Transfer *transfer, Request *read,
                   Request *write) {
    const Span *source = &transfer->source, *destination = &transfer->destination;
    double open_bursts = parameter(machine, PARAMETER_COPY_BURSTS), write_latency = 0;
    *read = (Request){side_traffic(bus_of(machine, source->region), transfer, source->offset), open_bursts, 0};
    *write = (Request){.open_bursts = open_bursts};
    if (destination->region != REGION_INTERNAL) {
        write->traffic = side_traffic(bus_of(machine, destination->region), transfer, destination->offset);
        write_latency = ports[machine->region_port[destination->region]].directions[true].latency;
    }
    if (machine->dma.has_read_buffers)
        fit_read_buffer(machine, ports[machine->region_port[source->region]].directions[false].latency, write_latency,
                        read, write);
}

static void finish(Pipeline *timing, QueuedCopy *queued, int64_t done) {
    CopyUnit *copy = &timing->copy;
    queued->done = copy->landed = max64(copy->landed, done);
    queued->record.output = (Period){queued->record.input.start, queued->done};
    copy->started++;
    wake(&timing->core, ACTOR_CONTROL, queued->done);
    wake(&timing->core, ACTOR_COPY, timing->core.now);
}

void copy_step(Pipeline *timing) {
    CopyUnit *copy = &timing->copy;
    if (copy->trains_open > 0 || copy->started == copy->issued)
        return;
    QueuedCopy *queued = &copy->queue[copy->started % COPY_QUEUE];
    set_state(&timing->core, UNIT_COPY, CAUSE_COPY, queued->index, 0);
    if (!has_come(&timing->core, ACTOR_COPY, queued->ready))
        return;
    const Transfer *transfer = &timing->core.operations[queued->index].dma;
    Request read, write;
    copy_requests(&timing->core.machine, timing->core.ports, transfer, &read, &write);
    if (read.traffic.bursts == 0) {
        queued->record.input = (Period){timing->core.now, timing->core.now};
        finish(timing, queued, timing->core.now);
        return;
    }
    int from = timing->core.machine.region_port[transfer->source.region];
    if (write.traffic.bursts > 0) {
        // The buffer between the two sides is small, so the slower one sets the pace of both, once its first round
        // of bursts is under way.
        int to = timing->core.machine.region_port[transfer->destination.region];
        double reading = port_open_cycles(&timing->core.ports[from], false, &read);
        read.min_cycles = port_open_cycles(&timing->core.ports[to], true, &write) - timing->core.latencies[to][true];
        write.min_cycles = reading - timing->core.latencies[from][false];
        dma_send(&timing->core, CHANNEL_COPY_WRITE, to, &write, queued->index, 0);
        copy->trains_open++;
    }
    dma_send(&timing->core, CHANNEL_COPY_READ, from, &read, queued->index, 0);
    copy->trains_open++;
}

// A piece is written only once all of it has been read, so the faster side's time for one comes on top.
static int64_t handover_cycles(const TimingCore *core) {
    const TimingMachine *machine = &core->machine;
    double bytes = machine->dma.has_read_buffers ? parameter(machine, PARAMETER_COPY_BUFFER) : BANK_BYTES;
    return cycles_rounded_down(
        smaller(cycles_of_piece(core, CHANNEL_COPY_READ, bytes), cycles_of_piece(core, CHANNEL_COPY_WRITE, bytes)));
}

void copy_sent(Pipeline *timing, Channel channel, int64_t arrival) {
    CopyUnit *copy = &timing->copy;
    QueuedCopy *queued = &copy->queue[copy->started % COPY_QUEUE];
    if (channel == CHANNEL_COPY_READ)
        copy->read_end = arrival;
    if (--copy->trains_open > 0)
        return;
    count_busy(&timing->core, &queued->record, UNIT_COPY, timing->core.now - timing->core.sending[channel].start);
    // The last write follows the last read.
    int64_t done = copy->read_end;
    if (timing->core.operations[queued->index].dma.destination.region != REGION_INTERNAL)
        done = max64(done + timing->core.latencies[timing->core.sending[CHANNEL_COPY_WRITE].port][true], arrival) +
               handover_cycles(&timing->core);
    finish(timing, queued, done);
}

void copy_issue(Pipeline *timing, int index, const OperationTiming *record) {
    QueuedCopy *queued = &timing->copy.queue[timing->copy.issued++ % COPY_QUEUE];
    queued->index = index;
    queued->ready = timing->core.now + delay(&timing->core, PARAMETER_COPY_SETUP);
    queued->done = TIMING_FOREVER;
    if (keeps_records(&timing->core))
        queued->record = *record;
    queued->record.issue = timing->core.now;
    wake(&timing->core, ACTOR_COPY, timing->core.now);
}

void copy_retire(Pipeline *timing) {
    CopyUnit *copy = &timing->copy;
    while (copy->finished < copy->issued) {
        QueuedCopy *queued = &copy->queue[copy->finished % COPY_QUEUE];
        if (!has_come(&timing->core, ACTOR_CONTROL, queued->done))
            break;
        accounts_finish(&timing->core, queued->index, &queued->record);
        if (++copy->finished == copy->issued)
            set_idle(&timing->core, UNIT_COPY);
    }
}
