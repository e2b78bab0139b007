// The DMA channel that DMA_START uses. A transfer is a train of reads and, unless it goes to SHRAM, one of writes.
#include "sim/timing/units.h"

static Traffic side_traffic(Bus bus, const Transfer *transfer, int64_t offset) {
    Traffic row = bursts_of_run(bus, offset, transfer->source.length);
    int64_t rows = 1;
    for (int i = 0; i < transfer->dimensions - 1; i++)
        rows *= max64(transfer->sizes[i], 1);
    rows = min64(rows, LARGEST_COUNT / max64(row.beats, 1));
    return (Traffic){row.beats * rows, row.bursts * rows};
}

void copy_requests(const TimingMachine *machine, const Transfer *transfer, Request *read, Request *write) {
    double open_bursts = parameter(machine, PARAMETER_COPY_BURSTS);
    *read = (Request){side_traffic(machine->bus, transfer, transfer->source.offset), open_bursts, 0};
    *write = (Request){.open_bursts = open_bursts};
    if (transfer->destination.region != REGION_INTERNAL)
        write->traffic = side_traffic(machine->bus, transfer, transfer->destination.offset);
}

static void finish(Timing *timing, QueuedCopy *queued, int64_t done) {
    CopyUnit *copy = &timing->copy;
    queued->done = copy->landed = max64(copy->landed, done);
    queued->record.output = (Period){queued->record.input.start, queued->done};
    copy->started++;
    wake(timing, ACTOR_CONTROL, queued->done);
    wake(timing, ACTOR_COPY, timing->now);
}

void copy_step(Timing *timing) {
    CopyUnit *copy = &timing->copy;
    if (copy->trains_open > 0 || copy->started == copy->issued)
        return;
    QueuedCopy *queued = &copy->queue[copy->started % PAIR];
    set_state(timing, UNIT_COPY, CAUSE_COPY, queued->index, 0);
    if (!has_come(timing, ACTOR_COPY, queued->ready))
        return;
    const Transfer *transfer = &timing->operations[queued->index].dma;
    Request read, write;
    copy_requests(&timing->machine, transfer, &read, &write);
    if (read.traffic.bursts == 0) {
        queued->record.input = (Period){timing->now, timing->now};
        finish(timing, queued, timing->now);
        return;
    }
    int from = timing->machine.region_port[transfer->source.region];
    if (write.traffic.bursts > 0) {
        // The buffer between the two sides is small, so the slower one sets the pace of both, once its first round
        // of bursts is under way.
        int to = timing->machine.region_port[transfer->destination.region];
        double reading = port_open_cycles(&timing->ports[from], false, &read);
        read.min_cycles = port_open_cycles(&timing->ports[to], true, &write) - timing->latencies[to][true];
        write.min_cycles = reading - timing->latencies[from][false];
        dma_send(timing, CHANNEL_COPY_WRITE, to, &write, queued->index, 0);
        copy->trains_open++;
    }
    dma_send(timing, CHANNEL_COPY_READ, from, &read, queued->index, 0);
    copy->trains_open++;
}

void copy_sent(Timing *timing, Channel channel, int64_t arrival) {
    CopyUnit *copy = &timing->copy;
    QueuedCopy *queued = &copy->queue[copy->started % PAIR];
    accounts_add_train(timing, channel, &queued->record, arrival);
    if (--copy->trains_open > 0)
        return;
    count_busy(timing, &queued->record, UNIT_COPY, timing->now - timing->sending[channel].start);
    // The last write follows the last read.
    int64_t done = queued->record.input.end;
    if (timing->operations[queued->index].dma.destination.region != REGION_INTERNAL)
        done = max64(done + timing->latencies[timing->sending[CHANNEL_COPY_WRITE].port][true], arrival);
    finish(timing, queued, done);
}
